"""Which questions are the bank's, and which of its tasks each one is."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from wearbuddy.bank.entries import Kind
from wearbuddy.bank.queries import Task
from wearbuddy.english import words as w
from wearbuddy.english.sentence import Sentence

_LESSON = re.compile(
    r"(?i)^\W*(?:please )?remember (?:this|that|these|it)(?: \w+)?(?: as| is| are|[:,] (?:it|this) is) (.+?)[.!\s]*$"
)
_RELATIVES = frozenset(
    "wife husband partner mother mum mom father dad son daughter sister brother colleague boss neighbour".split()
)
_WEARER = r"\b((me|i) (who is |the one )?|who is )wear(ing|s) (it|you|th(is|e) camera)\b|\b(the|camera) wearer\b"
_MISTAKE = r"\b(mistakes?|wrong|errors?|miss(ed)?|skip(ped)?|forg[eo]t|leave out)\b"
_CORRECT = r"\b(right|correctly|properly|as usual) \W*$"
_HERE = r"\b(in (this|the) (picture|photo|image|frame|view|clip|video)|here|in view|in front of me)\b"


class Route(NamedTuple):
    """Without a `task`, the question is an ordinary one about something that the bank knows."""

    task: Task | None
    names: list[str]


def read_lesson(question: str) -> tuple[str, bool] | None:
    """The name in "remember this as my backpack", and whether it may be a person's."""
    if not (match := _LESSON.match(w.expand(question))):
        return None
    owned = re.match(r"(?i)(my|our|the) ", match[1])
    words = set(Sentence(question).words)
    return match[1], not owned or bool(words & (w.PEOPLE | _RELATIVES))


def _mentions(sentence: Sentence, name: str, kind: Kind) -> bool:
    """A common noun counts only as the wearer's: "the red backpack" may be anyone's."""
    words = " ".join(map(w.singular, Sentence(name).words))
    owner = r"(my|our) (\w+ )?" if kind == "object" and not name[0].isupper() and "mine" not in sentence.words else ""
    return bool(re.search(rf"(?<!\w){owner}{re.escape(words)}(?!\w)", " ".join(map(w.singular, sentence.words))))


def route(question: str, known: Mapping[str, Kind]) -> Route | None:
    sentence = Sentence(question)
    named = [name for name, kind in known.items() if kind != "wearer" and _mentions(sentence, name, kind)]
    named = [
        name for name in named if not any(name != other and name.casefold() in other.casefold() for other in named)
    ]

    def of_kind(kind: Kind, *, or_all: bool = False) -> list[str]:
        return [name for name in named if known[name] == kind] or [
            name for name in known if or_all and known[name] == kind
        ]

    closed = sentence[0] in w.AUXILIARIES
    if sentence.matches(_WEARER):
        return Route("wearer_id", of_kind("wearer", or_all=True))
    if closed and sentence.matches(r"\b(mine|belongs? to me)\b"):
        return Route("object_id", of_kind("object", or_all=True))
    routines = of_kind("routine", or_all=sentence.matches(r"\b(mistakes?|steps?|routine|usual(ly)?)\b"))
    if routines and (len(routines) == 1 or of_kind("routine")):
        return Route(
            "routine_error" if closed and sentence.matches(f"{_MISTAKE}|{_CORRECT}") else "routine_qa", routines[:1]
        )
    if sentence.matches(r"^who is (this|that)( person| man| woman)? \W*$") and of_kind("person", or_all=True):
        return Route("person_id", of_kind("person", or_all=True))
    if len(of_kind("person")) > 1:
        return Route("person_relation", of_kind("person"))
    if not named:
        return None
    last = re.escape(Sentence(named[0]).words[-1])
    names_it = rf"^(is|are) (this|that|these|those|it|he|she|the)\b.*\b{last}s? \W*$"
    if sentence.matches(rf"{names_it}|^(is|are) .*\b{last}s? {_HERE}|^(can|do) you see\b"):
        return Route("person_id" if known[named[0]] == "person" else "object_id", named[:1])
    boxed = sentence.matches(r"^(locate|point)\b") or (sentence.matches(r"^(where|find)\b") and sentence.matches(_HERE))
    return Route("object_box" if boxed else None, named[:1])


def asks_if_correct(question: str) -> bool:
    """ "Did I do it right?" wants the opposite word from "did I make a mistake?"."""
    sentence = Sentence(question)
    return sentence.matches(_CORRECT) and not sentence.matches(_MISTAKE)
