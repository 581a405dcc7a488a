"""Words that point back at an earlier exchange, and what that exchange offers them."""

from dataclasses import dataclass

from wearbuddy.english import words as w
from wearbuddy.english.sentence import Phrase, Sentence
from wearbuddy.english.when import NUMBERS

_PLURAL = frozenset(("they", "them", "their", "those", "ones"))
_PERSONAL = frozenset(("he", "she", "him", "her", "his"))
_PRONOUNS = frozenset(("it", "its", "they", "them", "their")) | _PERSONAL
# "It" that stands for nothing: the time, the weather, or a clause that follows.
_EMPTY_IT = (
    r"\bwhat (time|day|date|month|year) is it\b(?! (due|on|at|for|\w+ing))"
    r"|\bit (still |going to |about to |likely to )?"
    r"(rain|snow|(sunny|cloudy|windy|foggy)\b|getting (dark|late)\b|\w+ (outside|out \W|in here))"
    r"|\b(is|was|would) it (be )?(too |very |really )?(?!going|about|meant|supposed|next|close|\w+ed )\w+ (for \w+ )?"
    r"to (?!the |a |my |\w+s \W)(?!(\w+ )?(on|in|with|\w+) \W*$)"
    r"|\b(is|was|would) it (be )?(ok|okay|fine|possible|legal|normal|better|best|wise|rude)"
    r" to \w+ (?!(in|on|with) \W)\w"
    r"|\bit (usually |normally )?takes? (\w+ )?to \w+ \w+|\bit (true|time) (that|to|for)\b"
)
_CONTINUES = r"^(and|but|so|what about|how about|why \W*$)\b|\b(else|instead|the other|the same|the rest)\b"


@dataclass(frozen=True)
class Anaphor:
    """Words `start` to `end`. A `noun` is the head of "that room", which the earlier exchange must mention."""

    start: int
    end: int
    word: str
    noun: str | None = None

    @property
    def plural(self) -> bool:
        return self.word in _PLURAL

    @property
    def personal(self) -> bool:
        return self.word in _PERSONAL


def find_anaphor(question: Sentence) -> Anaphor | None:
    # Exchanges are mostly about things, so "it" and "them" come before "he".
    for place, word in sorted(enumerate(question.words), key=lambda entry: entry[1] in _PERSONAL):
        if _is_pronoun(question, place) and not _bound_in_sentence(question, place):
            return Anaphor(place, place + 1, word)
    for phrase in question.things:
        if phrase.determiner in ("that", "those") and not _identifies(question):
            return Anaphor(phrase.start - 1, phrase.end, phrase.determiner, phrase.head)
    counts_nothing = question.matches(r"^how (many|much)\b") and question[2] in w.AUXILIARIES
    counts_nothing &= all(map(_is_number, question.things))
    continues = counts_nothing or question.matches(_CONTINUES)
    return Anaphor(0, 0, "") if continues and not points_at_view(question) else None


def points_at_view(question: Sentence) -> bool:
    return question.matches(r"\b(this|these|here|in front of me|right now|am i|i am)\b")


def _identifies(question: Sentence) -> bool:
    return question.matches(r"^(what|who) (is|are) (that|those|this|these)\b(?! (in|for|made|used) (?!the|my|front))")


def _is_pronoun(question: Sentence, place: int) -> bool:
    word, before, after = question[place], question[place - 1], question[place + 1]
    if word in _PRONOUNS:
        return word != "it" or question.words.count("it") > 1 or not question.matches(_EMPTY_IT)
    if word in ("that", "those"):
        relative = any(phrase.end == place and not phrase.asked_for for phrase in question.phrases) and (
            after in w.PRONOUNS | w.AUXILIARIES or w.is_participle(after)
        )
        determines = any(p.start == place + 1 and not all(map(_is_predicate, p.words)) for p in question.phrases)
        return not (
            relative or (determines and after != "one" and question[place + 2] != "than") or _identifies(question)
        )
    if word == "there":
        return before not in w.COPULAS | w.MODALS | {"over"} and after not in w.COPULAS
    if word == "then":
        return before in ("before", "by", "until", "since")
    return word in ("one", "ones") and before not in ("this", "these") and not w.is_content(after) and after != "of"


def _is_predicate(word: str) -> bool:
    return w.is_adjective(word) or w.is_participle(word)


def _bound_in_sentence(question: Sentence, place: int) -> bool:
    """As in "what is this plant, and does it need water"."""
    joins = [at for at in range(1, place) if question[at] in w.CONJUNCTIONS | {",", "?", ".", "when", "where"}]
    if not joins or question[place] == "then":
        return False
    return any(thing.end <= joins[-1] for thing in question.things) or bool(
        {"this", "these"} & {*question.words[: joins[-1]]}
    )


def referents(question: str, answer: str, anaphor: Anaphor | None = None) -> list[str]:
    """What an exchange was about, likeliest first, each as a phrase that can stand in a sentence.

    The noun of "that person" wins over the exchange's topic, and "there" means the place that an answer gave.
    """
    asked, answered = Sentence(question), Sentence(answer)
    known = {phrase.head for phrase in asked.things} | w.PICTURE_WORDS
    new = [thing for thing in answered.things if thing.head not in known and not _is_number(thing)]
    noun, wants_place = (anaphor.noun, anaphor.word == "there") if anaphor else (None, False)
    if noun and not _asks_for_a_thing(asked) and (same := [thing for thing in asked.things if thing.head == noun]):
        return [_standing(asked, same[0], asked.with_complement(same[0]))]
    new = [thing for thing in new if thing.head not in w.PEOPLE] or new
    named = [phrase for phrase in asked.phrases if phrase.concrete]
    if (
        named and named[0].asked_for and not (new and (new[0].determiner or new[0].head.endswith(named[0].head)))
    ):  # "which locker" and "number 118"
        new = []
    if named[1:] and named[0].asked_for and not new and asked[named[0].end] in w.DO:  # "which stop does the bus use"
        named = named[1:]
    from_question = [_standing(asked, phrase, asked.with_complement(phrase)) for phrase in named[:1]]
    from_answer = [_standing(answered, thing, answered.with_complement(thing, frozenset(["of"]))) for thing in new[:1]]
    described = [
        _standing(asked, phrase, asked.slice(phrase.start, phrase.end))
        for phrase in asked.phrases
        if not phrase.asked_for
    ]
    answer_first = _asks_for_a_thing(asked) or (wants_place and answered[0] in w.PREPOSITIONS)
    ordered = [*from_answer, *from_question] if answer_first else [*from_question, *from_answer]
    return ordered or described[:1]


def _is_number(phrase: Phrase) -> bool:
    return all(word[0].isdigit() or word in NUMBERS for word in phrase.words)


def _asks_for_a_thing(question: Sentence) -> bool:
    first = next(iter(question.phrases), None)
    if question[question[0] in w.PREPOSITIONS] not in ("what", "who", "which") or question.matches(
        r"\b(say|mean|cost|for|of) \W*$"
    ):
        return False
    if first and first.asked_for:
        return first.concrete or first.head in ("kind", "type", "sort")
    # "What is the date on the cream" is about the cream; "what is this plant" and "what is on the stove" are not.
    described = first and first.start == 3 and first.determiner not in w.DEMONSTRATIVES and question[1] in w.COPULAS
    return not (first and described and first.head not in w.STAND_INS)


def _standing(sentence: Sentence, phrase: Phrase, text: str) -> str:
    text = " ".join("the" if word in w.DEMONSTRATIVES else word for word in text.split())
    if not phrase.start and not any(word[:1].isupper() for word in text.split()[1:]):
        text = text[0].lower() + text[1:]
    if not phrase.determiner and all(word[:1].isupper() for word in text.split()):
        return text  # a name
    return f"{'my' if phrase.determiner in ('my', 'your') else 'the'} {text}"


def agrees(anaphor: Anaphor, referent: str) -> bool:
    things = Sentence(referent).phrases
    if not things:
        return True
    if anaphor.personal:
        return things[0].head in w.PEOPLE or referent.split()[-1][:1].isupper()
    return anaphor.word not in _PRONOUNS | _PLURAL or w.is_plural(things[0].words[-1]) == anaphor.plural


def substitute(question: Sentence, anaphor: Anaphor, referent: str) -> str:
    """The question with the referent named."""
    if anaphor.word in ("", "one", "ones"):
        return f"{question.text.rstrip('?.! ')} (about {referent})?"
    possessive = anaphor.word in w.POSSESSIVES and w.is_content(question[anaphor.end])
    if possessive:
        referent += "'" if referent.endswith("s") else "'s"
    elif anaphor.word == "there" and question[anaphor.start - 1] not in w.PREPOSITIONS:
        referent = f"at {referent}"
    text = question.replace(anaphor.start, anaphor.end, referent)
    return text[0].upper() + text[1:]
