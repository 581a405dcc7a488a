"""Which question the latency benchmark asks when, and with what notice."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import Literal, NamedTuple

from wearbuddy.records.answers import Question
from wearbuddy.understanding.anaphora import may_follow
from wearbuddy.understanding.parser import Parser

APART_SECONDS = 10.3  # no whole number, so that questions come at any time between two frames
NOTICE_SECONDS = 3.0
_STAGGER_SECONDS = 3.3  # from one play of a clip to the next, so that the questions meet other frames
Ahead = Literal["", "notice", "words"]


class Group(NamedTuple):
    """With "notice" the service is told that a question is coming. With "words" it also gets all but its last word."""

    kind: Literal["recall", "where", "present"]  # a question of where a thing is counts as recall too
    ahead: Ahead = ""


# Notice alone prepares nothing that recall uses.
GROUPS = (
    Group("present"),
    Group("recall"),
    Group("where"),
    Group("present", "notice"),
    Group("recall", "words"),
    Group("present", "words"),
)


class Slot(NamedTuple):
    at: float
    question: str
    group: Group


def plays(
    clips: Mapping[Path, Sequence[Question]], seconds: Mapping[Path, float], each: int, parser: Parser
) -> Iterator[tuple[Path, list[Slot]]]:
    """Plays the clips in turn until every group that they have questions for has `each` of them."""
    kinds = {one.question: _kinds_of(one.question, parser) for questions in clips.values() for one in questions}
    filled = Counter[Group]()
    asked = Counter[tuple[Group, str]]()
    for round_ in count():
        before = filled.total()
        for clip, questions in clips.items():
            slots: list[Slot] = []
            for at in _moments(seconds[clip], round_):
                open_groups = sorted((group for group in GROUPS if filled[group] < each), key=filled.__getitem__)
                # A question that is repeated would find our caches warm.
                fresh = [each for each in questions if all(each.question != slot.question for slot in slots)]
                fitting = _fitting(at, open_groups, fresh, kinds, asked)
                if slot := min(fitting, key=lambda slot: asked[slot.group, slot.question], default=None):
                    slots.append(slot)
                    filled[slot.group] += 1
                    asked[slot.group, slot.question] += 1
            if slots:
                yield clip, slots
        if filled.total() == before:
            return


def _moments(seconds: float, round_: int) -> list[float]:
    """Late enough to be given notice. A clip that is too short for any gets one at its end."""
    first = NOTICE_SECONDS + 1 + round_ * _STAGGER_SECONDS % APART_SECONDS
    return [first + step * APART_SECONDS for step in range(int((seconds - first) // APART_SECONDS) + 1)] or [seconds]


def _fitting(
    at: float,
    groups: Sequence[Group],
    questions: Sequence[Question],
    kinds: Mapping[str, set[str]],
    asked: Counter[tuple[Group, str]],
) -> Iterator[Slot]:
    """For each group, the least asked question that is nearest in time. Recall is never asked before its time."""
    for group in groups:
        own = [each for each in questions if group.kind in kinds[each.question]]
        due = [each for each in own if group.kind == "present" or each.at <= at]
        if due:
            chosen = min(due, key=lambda each: (asked[group, each.question], abs(each.at - at)))
            yield Slot(at, chosen.question, group)


def _kinds_of(question: str, parser: Parser) -> set[str]:
    """One about the view that points back may turn out to be of either kind, so it is of neither."""
    parse = parser.parse(question)
    if parse.kind == "look" and not may_follow(parse):
        return {"present"}
    if parse.kind != "recall":
        return set()
    return {"recall", "where"} if parse.wants == "place" and parse.thing else {"recall"}
