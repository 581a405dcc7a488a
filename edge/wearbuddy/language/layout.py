"""Questions about how things lie in a view, which boxes answer better than a model does."""

import re
from dataclasses import dataclass
from typing import Literal, TypeAlias

from wearbuddy.language import words
from wearbuddy.language.alternatives import alternatives_in, core_of
from wearbuddy.language.sentence import Sentence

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
