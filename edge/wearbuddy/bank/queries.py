"""Stage II's question and its result, whichever form answers it."""

from typing import Literal, Protocol

from wearbuddy.records.record import Record
from wearbuddy.records.subjects import Entry, Subject, Task
from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.prompt import Box

YES_OR_NO = ("person_id", "object_id", "routine_error", "wearer_id")


class BankQuery(Record):
    """A question for the bank, with the taught `subjects` to compare and the `frames` that it is about."""

    task: Task
    question: str
    subjects: tuple[Subject, ...]
    frames: tuple[int, ...]
    choices: tuple[str, ...] = ()

    @property
    def entries(self) -> list[Entry]:
        """The active entries of all the subjects."""
        return [entry for subject in self.subjects for entry in subject.active]

    @property
    def entry_ids(self) -> list[str]:
        return [entry.id for entry in self.entries]


class Judgement(Record):
    """The bank's answer to a query. For `routine_error`, a `verdict` of yes means a mistake.

    `decisive` are the entries that it rests on, and `requested` those whose evidence was looked at.
    """

    answer: str
    verdict: Literal["yes", "no"] | None = None
    frame: int | None = None
    box: Box | None = None
    decisive: tuple[str, ...] = ()
    requested: tuple[str, ...] = ()


class Judge(Protocol):
    """Answers the bank's queries, in the prompted form or the scored one."""

    def judge(self, query: BankQuery, cancel: Cancellation) -> Judgement: ...


def in_words(box: Box) -> str:
    """Where a box lies in the view, by the ninth that holds its centre: "at the top left" or "in the middle"."""
    x = (box.x0 + box.x1) / 2
    y = (box.y0 + box.y1) / 2
    row = ("top", "", "bottom")[_third(y)]
    column = ("left", "", "right")[_third(x)]
    place = f"{row} {column}".strip()
    return f"at the {place}" if place else "in the middle"


def _third(fraction: float) -> int:
    """The far edge itself belongs to the last third."""
    return min(int(3 * fraction), 2)
