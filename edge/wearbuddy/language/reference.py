"""Words that point back at an earlier exchange, and what that exchange offers them."""

from dataclasses import dataclass

from wearbuddy.language import words
from wearbuddy.language.sentence import Phrase, Sentence
from wearbuddy.language.when import NUMBERS

_PLURAL = frozenset(("they", "them", "their", "those", "ones"))
_PERSONAL = frozenset(("he", "she", "him", "her", "his"))
_PRONOUNS = frozenset(("it", "its", "they", "them", "their")) | _PERSONAL
_JOINS = words.CONJUNCTIONS | {",", "?", ".", "when", "where"}  # between two clauses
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
    """The words of a question that point back at an earlier exchange, such as "it" or "that room".

    They are words `start` to `end`. `word` is empty if the question only carries on, as "what else" does.
    A `noun` is the head of "that room", which the earlier exchange must mention.
    """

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
    """The words by which a question leans on an earlier exchange. None if it stands alone."""
    # Exchanges are mostly about things, so "it" and "them" come before "he".
    others = [place for place, word in enumerate(question.words) if word not in _PERSONAL]
    personal = [place for place, word in enumerate(question.words) if word in _PERSONAL]
    for place in others + personal:
        if _is_pronoun(question, place) and not _bound_in_sentence(question, place):
            return Anaphor(place, place + 1, question[place])
    for phrase in question.things:
        if phrase.determiner in ("that", "those") and not _identifies(question):
            return Anaphor(phrase.start - 1, phrase.end, phrase.determiner, phrase.head)
    continues = _counts_nothing(question) or question.matches(_CONTINUES)
    if continues and not points_at_view(question):
        return Anaphor(0, 0, "")
    return None


def points_at_view(question: Sentence) -> bool:
    """Whether the question has words for what the wearer sees or does now, such as "this" or "here"."""
    return question.matches(r"\b(this|these|here|in front of me|right now|am i|i am)\b")


def _counts_nothing(question: Sentence) -> bool:
    """Whether the question asks for an amount without saying of what, as "how many are there" does."""
    no_noun_follows = question.matches(r"^how (many|much)\b") and question[2] in words.AUXILIARIES
    return no_noun_follows and all(_is_number(thing) for thing in question.things)


def _identifies(question: Sentence) -> bool:
    """Whether the question asks what something in view is, as "what is that" does."""
    return question.matches(r"^(what|who) (is|are) (that|those|this|these)\b(?! (in|for|made|used) (?!the|my|front))")


def _is_pronoun(question: Sentence, place: int) -> bool:
    """Whether the word at `place` stands for a thing, a place or a time."""
    word = question[place]
    before = question[place - 1]
    after = question[place + 1]
    if word == "it":
        return question.words.count("it") > 1 or not question.matches(_EMPTY_IT)
    if word in _PRONOUNS:
        return True
    if word in ("that", "those"):
        return not (_opens_clause(question, place) or _determines_noun(question, place) or _identifies(question))
    if word == "there":  # but not "is there", "there is" or "over there"
        return before not in words.COPULAS | words.MODALS | {"over"} and after not in words.COPULAS
    if word == "then":
        return before in ("before", "by", "until", "since")
    if word in ("one", "ones"):  # but not "this one", "one cup" or "one of"
        return before not in ("this", "these") and not words.is_content(after) and after != "of"
    return False


def _opens_clause(question: Sentence, place: int) -> bool:
    """Whether the "that" at `place` opens a relative clause, as in "the cup that I used"."""
    after = question[place + 1]
    follows_noun = any(phrase.end == place and not phrase.asked_for for phrase in question.phrases)
    clause_follows = after in words.PRONOUNS | words.AUXILIARIES or words.is_participle(after)
    return follows_noun and clause_follows


def _determines_noun(question: Sentence, place: int) -> bool:
    """Whether the "that" at `place` belongs to a noun: "that cup", but not "is that safe" or "that one"."""
    if question[place + 1] == "one" or question[place + 2] == "than":
        return False
    return any(phrase.start == place + 1 and not _is_predicate(phrase) for phrase in question.phrases)


def _is_predicate(phrase: Phrase) -> bool:
    return all(words.is_adjective(word) or words.is_participle(word) for word in phrase.words)


def _bound_in_sentence(question: Sentence, place: int) -> bool:
    """Whether a pronoun points at an earlier clause of its own question: "what is this, and does it need water"."""
    joins = [at for at in range(1, place) if question[at] in _JOINS]
    if not joins or question[place] == "then":
        return False
    last_join = joins[-1]
    named_earlier = any(thing.end <= last_join for thing in question.things)
    shown_earlier = any(word in ("this", "these") for word in question.words[:last_join])
    return named_earlier or shown_earlier


def referents(question: str, answer: str, anaphor: Anaphor | None = None) -> list[str]:
    """What an exchange was about, likeliest first, each as a phrase that can stand in a sentence.

    The noun of "that person" wins over the exchange's topic, and "there" means the place that an answer gave.
    """
    asked = Sentence(question)
    answered = Sentence(answer)
    if anaphor and anaphor.noun and not _asks_for_a_thing(asked):
        for thing in asked.things:
            if thing.head == anaphor.noun:
                return [_standing(thing, asked.with_complement(thing))]

    topic, news = _topic_and_news(asked, answered)
    found = []
    if topic:
        found.append(_standing(topic, asked.with_complement(topic)))
    if news:
        found.append(_standing(news, answered.with_complement(news, frozenset(["of"]))))
    wants_place = anaphor is not None and anaphor.word == "there"
    gives_place = answered[0] in words.PREPOSITIONS
    if _asks_for_a_thing(asked) or (wants_place and gives_place):
        found.reverse()  # the answer's thing comes first
    if found:
        return found

    # Neither names a thing, so a description such as "the red one" has to do.
    for phrase in asked.phrases:
        if not phrase.asked_for:
            return [_standing(phrase, asked.slice(phrase.start, phrase.end))]
    return []


def _topic_and_news(asked: Sentence, answered: Sentence) -> tuple[Phrase | None, Phrase | None]:
    """The thing that a question names, and the thing that its answer brings in. Either may be missing."""
    news = _first_new_thing(asked, answered)
    named = [phrase for phrase in asked.phrases if phrase.concrete]
    if not named:
        return None, news
    topic = named[0]
    if not topic.asked_for:
        return topic, news
    if news and (news.determiner or news.head.endswith(topic.head)):
        return topic, news

    # The answer names no thing of its own: "which locker" and "number 118".
    if len(named) > 1 and asked[topic.end] in words.DO:  # "which stop does the bus use" is about the bus
        return named[1], None
    return topic, None


def _first_new_thing(asked: Sentence, answered: Sentence) -> Phrase | None:
    """The first thing in an answer that the question did not name. A person counts only if there is nothing else."""
    known = {phrase.head for phrase in asked.things} | words.PICTURE_WORDS
    new = [thing for thing in answered.things if thing.head not in known and not _is_number(thing)]
    for thing in new:
        if thing.head not in words.PEOPLE:
            return thing
    return new[0] if new else None


def _is_number(phrase: Phrase) -> bool:
    return all(word[0].isdigit() or word in NUMBERS for word in phrase.words)


def _asks_for_a_thing(question: Sentence) -> bool:
    """Whether the answer will name a thing, and not a property of one that the question names."""
    opening = question[1] if question[0] in words.PREPOSITIONS else question[0]  # "in which drawer"
    if opening not in ("what", "who", "which") or question.matches(r"\b(say|mean|cost|for|of) \W*$"):
        return False
    if not question.phrases:
        return True
    first = question.phrases[0]
    if first.asked_for:
        return first.concrete or first.head in ("kind", "type", "sort")
    # "What is the date on the cream" is about the cream; "what is this plant" and "what is on the stove" are not.
    follows_what_is_the = question[1] in words.COPULAS and first.start == 3
    says_what_it_wants = first.determiner not in words.DEMONSTRATIVES and first.head not in words.STAND_INS
    return not (follows_what_is_the and says_what_it_wants)


def _standing(phrase: Phrase, text: str) -> str:
    """A phrase's `text`, made fit to stand in another sentence: "Red mug" becomes "the red mug"."""
    text = " ".join("the" if word in words.DEMONSTRATIVES else word for word in text.split())
    opened_sentence = phrase.start == 0
    has_later_capital = any(word[:1].isupper() for word in text.split()[1:])
    if opened_sentence and not has_later_capital:
        text = text[0].lower() + text[1:]
    is_name = not phrase.determiner and all(word[:1].isupper() for word in text.split())
    if is_name:
        return text
    determiner = "my" if phrase.determiner in ("my", "your") else "the"
    return f"{determiner} {text}"


def agrees(anaphor: Anaphor, referent: str) -> bool:
    """Whether grammar lets the anaphor mean the referent: "he" needs a person, and "they" a plural."""
    phrases = Sentence(referent).phrases
    if not phrases:
        return True
    if anaphor.personal:
        is_name = referent.split()[-1][:1].isupper()
        return phrases[0].head in words.PEOPLE or is_name
    if anaphor.word not in _PRONOUNS | _PLURAL:  # "there" and the like have no number
        return True
    return words.is_plural(phrases[0].words[-1]) == anaphor.plural


def substitute(question: Sentence, anaphor: Anaphor, referent: str) -> str:
    """The question with the referent named."""
    if anaphor.word in ("", "one", "ones"):
        return f"{question.text.rstrip('?.! ')} (about {referent})?"
    possessive = anaphor.word in words.POSSESSIVES and words.is_content(question[anaphor.end])
    if possessive:
        referent += "'" if referent.endswith("s") else "'s"
    elif anaphor.word == "there" and question[anaphor.start - 1] not in words.PREPOSITIONS:
        referent = f"at {referent}"
    text = question.replace(anaphor.start, anaphor.end, referent)
    return text[0].upper() + text[1:]
