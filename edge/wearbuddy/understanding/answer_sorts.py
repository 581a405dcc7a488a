"""What the sort of answer that the parser gives leaves open: a question's alternatives, its side, its rewording."""

import re
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from wearbuddy.language import words
from wearbuddy.language.sentence import Sentence
from wearbuddy.records.requests import AnswerSort, Parse

Want: TypeAlias = Literal[AnswerSort, "choice"]

_SEEING = r"\b(did|have) I (last |first |just )?(see|seen|leave|left|put|spot|notice)\b(?! (down|away|back|out)\b)"
_PRESENT = {"was": "is", "were": "are", "Was": "Is", "Were": "Are"}
_OPENING_WORDS = 5  # a question word among these makes "can you tell me what ..." an open question
_THE_HELD_THING = (
    r"(?i)\b(?:the|this|that|these) (?:thing|object|item)s? (?:that )?"
    r"(?:(?:I am |I'm )?(?:holding|held|carrying)(?: (?:in|with) my (?:\w+ )?hands?)?|in my (?:\w+ )?hands?)\b"
)
_OF_NAMING = frozenset(
    "what is are was were the name of called can could do you tell me know identify right now currently please".split()
)
_ITS_USE = r"(?i)^what (is|are) the (\w+ )?(use|purpose|function)s? of\b"

_MOST = 5
_NO_ALTERNATIVE = r"\bor (not\b|(no|so|what|something|whatever|somewhere|two|more|less) ([,.?!]|like))"
# In these, "or" joins things of which any will do.
_ANY_OF_THEM = (
    r"^((is|are|was|were) there|(do|did|can|have) (i|you|we) (see|seen|have|got))\b(?! (more|less|fewer))"
    r"|\b(any\w*|contains?)\b|^(where|when|how|why|what colou?r)\b[^,?]* or "
    r"|^(what|which)( is the)? \w+ or \w+ (of|is|are|was|were|do|does|did)\b"
)
_IT_HAS = r"^(do|does|did) (this|that|it|these|those)( \w+)? have\b"
_OPENS_A_CLAUSE = words.AUXILIARIES | words.QUESTION_WORDS
_AFTERTHOUGHTS = frozenset("now today here then please currently earlier".split())
_LEADING = words.PREPOSITIONS | words.DETERMINERS

Side: TypeAlias = Literal["left", "right"]

ON_ONE_SIDE = r"\b(?:on|to|at) (?:my|the) (left|right)(?: side| hand side)?(?: of me)?\b"
_WHICH_SIDE = r"\b(which|what) side\b(?! up)"
_NOT_OF_THE_VIEW = r"\b(which hand|handed|shoe|sock|glove|ear\w*|turn|should|his|her|their)\b"
_WHERE_IT_IS = r"\b(is|are|was|were|see|have)\b"  # and not, say, which way it opens
_WHICH_WAY = r"\w+ing( to| towards?)?( the| my)? (left|right)\b"
_NEARER = r"\b(near|clos)(er|est)\b"
_FARTHER = r"\b(f[au]rth(er|est))\b"
_WHICH_IS_NEARER = rf"\b(which|what|who)\b.*({_NEARER}|{_FARTHER})"
_NEARER_TO_ANOTHER = rf"({_NEARER}|{_FARTHER}) ((away )?(to|from) (?!me\b|us\b)|(the|my) \w+ ,)"


def wanted_by(question: Parse) -> Want:
    """The parser's sort, unless grammar settles it: "red or blue?" offers a choice, and "any nuts or milk?" none."""
    asked = question.timeless
    if alternatives_in(asked):
        return "choice"
    without_or, count = re.subn(r"\bor\b", "and", asked)
    if count and is_yes_or_no(without_or):
        return "verdict"
    if re.search(_ITS_USE, words.expand(asked)):
        return "use"
    if question.wants == "held" and _asks_more_than_its_name(asked):
        return "verdict" if is_yes_or_no(asked) else "phrase"
    return question.wants


def _asks_more_than_its_name(question: str) -> bool:
    """ "What is the thing in my hand made of?" does, and "what is the thing in my hand called?" does not."""
    rest = words.sounds_of(words.expand(re.sub(_THE_HELD_THING, "", question)))
    return speaks_of_the_held_thing(question) and not _OF_NAMING.issuperset(rest)


def speaks_of_the_held_thing(question: str) -> bool:
    """Whether it has, once, words such as "the thing in my hand", which leave a model to work out what that is."""
    return len(re.findall(_THE_HELD_THING, question)) == 1 and question.lower().count("hand") <= 1


def naming_the_held_thing(question: str, name: str) -> str:
    return re.sub(_THE_HELD_THING, lambda _: f"the {name}", question)


class _Part(NamedTuple):
    start: int
    end: int


def alternatives_in(question: str) -> tuple[str, ...]:
    """In the question's words. Empty if it offers no choice: "is there a pen or a pencil?" wants a yes or a no."""
    sentence = Sentence(question)
    if "or" not in sentence.words or sentence.matches(_NO_ALTERNATIVE) or _takes_any(sentence):
        return ()
    joins = [place for place, word in enumerate(sentence.words) if word == "or"]
    later = [_after(sentence, join) for join in joins]
    if any(part.start >= part.end for part in later):
        return ()
    first = _before(sentence, joins[0], later[0])
    parts = [*_listed_before(sentence, first), first, *later]
    if first.start >= first.end or len(parts) > _MOST:
        return ()
    options = tuple(sentence.slice(*part) for part in parts)
    return options if len({option.lower() for option in options}) == len(options) else ()


def core_of(option: str) -> str:
    """An alternative without the little words that lead to it: "library" for "in the library"."""
    said = option.split()
    while len(said) > 1 and said[0].lower() in _LEADING:
        del said[0]
    return " ".join(said)


def _takes_any(sentence: Sentence) -> bool:
    """ "Does it have nuts or eggs?" does. "Does it have long or short sleeves?" and "two or three?" do not."""
    join = sentence.words.index("or")
    before = sentence[join - 1]
    after = sentence[join + 1]
    if words.is_number(before) and words.is_number(after):
        return False
    return sentence.matches(_ANY_OF_THEM) or (sentence.matches(_IT_HAS) and not words.is_adjective(before))


def _after(sentence: Sentence, join: int) -> _Part:
    start = join + 1
    if sentence[start] in words.AUXILIARIES and sentence[start + 1] in words.PRONOUNS:  # "or is it blue"
        start += 2
    end = start
    while sentence[end][:1].isalnum() and sentence[end] != "or":
        end += 1
    if sentence.words[end - 2 : end] == ["right", "now"] and end - start > 2:
        end -= 2
    while end - start > 1 and sentence[end - 1] in _AFTERTHOUGHTS:
        end -= 1
    return _Part(start, end)


def _before(sentence: Sentence, join: int, second: _Part) -> _Part:
    """The first alternative, which is taken to begin as the second does."""
    end = join - 1 if sentence[join - 1] == "," else join
    clause = _clause_start(sentence, end)
    if clause and _OPENS_A_CLAUSE.isdisjoint(sentence.words[clause:end]):  # "which is it, this or that?"
        return _Part(clause, end)
    opening = sentence[second.start]
    if second.end - second.start > 1:
        for kind in ({opening} & _LEADING, words.PREPOSITIONS - {"of"}, words.DETERMINERS):
            alike = [place for place in range(clause + 1, end - 1) if sentence[place] in kind]
            if opening in kind and alike:
                return _Part(alike[-1], end)
    start = end - 1
    while start > clause + 1 and words.is_content(sentence[start - 1]):
        start -= 1
    if _is_one_name(sentence, _Part(start, end)):
        return _Part(start, end)
    has_the_subject = sentence[start - 1] in words.DETERMINERS - {"a", "an"}  # "is the mug red or blue?"
    longest = 1 if has_the_subject else second.end - second.start
    return _Part(max(start, end - longest, clause + 1), end)


def _is_one_name(sentence: Sentence, run: _Part) -> bool:
    """It is in "is it oat milk or ..." and "is this green tea or ...". In "is this shirt wool or ..." it is not."""
    if run.start < 2 or sentence[run.start - 2] not in words.COPULAS:
        return False
    *qualities, last = sentence.words[run.start : run.end]
    if words.is_adjective(last) or not words.content_words(last):
        return False
    subject = sentence[run.start - 1]
    if subject in words.DEMONSTRATIVES:
        return all(map(words.is_adjective, qualities))
    return subject in ("it", "they")


def _listed_before(sentence: Sentence, first: _Part) -> list[_Part]:
    """The "pen" of "which is nearer, the pen, the cup or the key?"."""
    listed: list[_Part] = []
    start = first.start
    while sentence[start - 1] == ",":
        end = start - 1
        start = _clause_start(sentence, end)
        opens_the_question = start == 0 or not _OPENS_A_CLAUSE.isdisjoint(sentence.words[start:end])
        if opens_the_question:
            if sentence[start] in words.COPULAS and first.end - first.start == 1 and end - start > 2:
                listed.insert(0, _Part(end - 1, end))  # "is it red, green or blue?"
            break
        if start < end:
            listed.insert(0, _Part(start, end))
    return listed


def _clause_start(sentence: Sentence, end: int) -> int:
    marks = [place for place in range(end) if sentence[place] in (",", "?", ".", ":", ";")]
    return marks[-1] + 1 if marks else 0


@dataclass(frozen=True)
class WhichSide:
    """Of the wearer, or `of` another thing. It may ask where there are `more`."""

    of: str = ""
    more: bool = False


@dataclass(frozen=True)
class WhichIsNearer:
    """`names` are what the detector is to look for, and `options` the question's words for them."""

    options: tuple[str, ...]
    names: tuple[str, ...]
    farther: bool


Layout: TypeAlias = WhichSide | WhichIsNearer


def layout_asked(question: str, thing: str) -> Layout | None:
    sentence = Sentence(question)
    options = alternatives_in(question)
    sides = [re.findall(r"\b(?:left|right)\b", option.lower()) for option in options]
    if sorted(sides) == [["left"], ["right"]] or (not options and sentence.matches(_WHICH_SIDE)):
        return _which_side(sentence, thing)
    are_things = options and not any(words.is_adjective(option.split()[-1].lower()) for option in options)
    if are_things and sentence.matches(_WHICH_IS_NEARER) and not sentence.matches(_NEARER_TO_ANOTHER):
        names = tuple(re.sub(r"\bone$", lambda _: thing or "thing", core_of(option)) for option in options)
        return WhichIsNearer(options, names, farther=sentence.matches(_FARTHER))
    return None


def side_meant(question: str) -> Side | None:
    """The side to which a question limits itself, as "how many cups are on my left?" does."""
    match = re.search(ON_ONE_SIDE, question.lower())
    if match is None:
        return None
    return "left" if match[1] == "left" else "right"


def _which_side(sentence: Sentence, thing: str) -> WhichSide | None:
    if not thing or words.is_vague(thing) or sentence.matches(_NOT_OF_THE_VIEW):
        return None
    if not sentence.matches(_WHERE_IT_IS) or sentence.matches(_WHICH_WAY):
        return None
    beside = [
        " ".join(phrase.words)
        for phrase in sentence.things
        if sentence[phrase.start - 2] == "of" and sentence[phrase.start - 3] in ("left", "right", "side")
    ]
    if thing.lower() in beside:  # the thing that is to be placed was not marked
        return None
    return WhichSide(next(iter(beside), ""), more=sentence.matches(r"\b(more|most)\b(?! likely)"))


def about_the_picture(question: str) -> str:
    """Rewords a question about the past as one about the picture that was found for it.

    A picture has no past: shown one, a small model answers "where is it" better than "where did I see it".
    """
    text = words.expand(question)
    if not is_yes_or_no(text):
        text = re.sub(_SEEING, "is", text, flags=re.IGNORECASE)
    if re.search(r"\bis( first| last)?\W*$", text):
        return "What is the main thing in this picture?"
    return re.sub(r"\b(was|were)\b(?! I\b)", lambda match: _PRESENT.get(match[0], match[0]), text, flags=re.IGNORECASE)


def is_yes_or_no(question: str) -> bool:
    """Whether "yes" or "no" would answer the question."""
    sentence = Sentence(question)
    opens_with_verb = sentence[0] in words.AUXILIARIES
    offers_choice = "or" in sentence.words
    has_question_word = any(word in words.QUESTION_WORDS for word in sentence.words[:_OPENING_WORDS])
    return opens_with_verb and not offers_choice and not has_question_word
