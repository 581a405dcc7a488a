"""The shape of a sense."""

from collections.abc import Iterator
from typing import Protocol

from wearbuddy.store.notes import NewNote
from wearbuddy.store.spans import StreamSpan
from wearbuddy_models.cancellation import Cancellation


class Sense(Protocol):
    """`name` is its module in a profile. `cost` is its rough seconds a step on a CPU: cheaper senses go first."""

    name: str
    cost: float

    def due(self, recording: int, until_t: float) -> Iterator[StreamSpan]:
        """The parts of a recording that it has yet to work on, oldest first. No frame before `until_t` is to come."""

    def notice(self, span: StreamSpan, cancel: Cancellation) -> list[NewNote]:
        """The notes for one such part. Long work raises `Unfinished` after each step."""

    def reset(self) -> None:
        """Drops what it holds between steps, since something has been forgotten."""
