"""The shape of a sense."""

from collections.abc import Iterator, Sequence
from typing import Protocol

from wearbuddy.store.keyframe_rows import NewRow
from wearbuddy.store.notes import NewNote
from wearbuddy.store.sensed import Reached
from wearbuddy.store.spans import StreamSpan
from wearbuddy.store.stay_rows import NewStay
from wearbuddy_models.cancellation import Cancellation


class Sense(Protocol):
    """`name` is its module in a profile. `cost` is its rough seconds a step on a CPU: cheaper senses go first.

    What is left of an earlier recording, if it `can_wait`, is done only by the service, where no caller waits for it.
    """

    name: str
    cost: float
    can_wait: bool

    def due(self, recording: int, until_t: float) -> Iterator[StreamSpan]:
        """The parts of a recording that it has yet to work on, oldest first. No frame before `until_t` is to come."""

    def notice(self, span: StreamSpan, cancel: Cancellation) -> Sequence[NewNote | NewRow | NewStay | Reached]:
        """The notes or rows for one such part, and how far it has come if they do not show that.

        Long work raises `Unfinished` after each step.
        """

    def reset(self) -> None:
        """Drops what it holds between steps, since something has been forgotten."""
