"""Stage II's question and its result, whichever form answers it."""

from typing import Literal, Protocol, TypeAlias

from wearbuddy.bank.entries import Entry, Subject
from wearbuddy.records import Record
from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.prompt import Box

Task: TypeAlias = Literal[
    "person_id", "person_relation", "object_id", "object_box", "routine_error", "routine_qa", "wearer_id"
]
YES_OR_NO = ("person_id", "object_id", "routine_error", "wearer_id")


class BankQuery(Record):
    """`frames` are what the question is about. `evidence` other than "requested" is for the paper's ablations."""

    task: Task
    question: str
    subjects: tuple[Subject, ...]
    frames: tuple[int, ...]
    choices: tuple[str, ...] = ()
    evidence: Literal["requested", "none", "all"] = "requested"

    @property
    def entries(self) -> list[Entry]:
        return [entry for subject in self.subjects for entry in subject.active]


class Judgement(Record):
    """For `routine_error`, yes means a mistake. `requested` are the entries whose evidence was looked at."""

    answer: str
    verdict: Literal["yes", "no"] | None = None
    frame: int | None = None
    box: Box | None = None
    decisive: tuple[str, ...] = ()
    requested: tuple[str, ...] = ()


class Judge(Protocol):
    def judge(self, query: BankQuery, cancel: Cancellation) -> Judgement: ...


def in_words(box: Box) -> str:
    x, y = (box.x0 + box.x1) / 2, (box.y0 + box.y1) / 2
    place = [("top", "", "bottom")[int(3 * y)], ("left", "", "right")[int(3 * x)]]
    return f"at the {' '.join(filter(None, place))}" if any(place) else "in the middle"
