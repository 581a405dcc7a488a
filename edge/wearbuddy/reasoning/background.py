"""Chooses among the duties of idle time."""

from collections.abc import Hashable, Iterator, Sequence
from typing import Any, Protocol, TypeVar

from wearbuddy.reasoning.chores import Chore, Postponed, Product, Progress
from wearbuddy.telemetry.timing import Timer
from wearbuddy_models.cancellation import Cancellation

_Target = TypeVar("_Target", bound=Hashable)


class Duty(Protocol[_Target]):
    """One kind of work for idle time."""

    name: str  # as a problem names it: "... failed"
    module: str  # as a profile names it
    in_order: bool  # doing a later chore passes over an earlier one for good

    def due(self, progress: Progress) -> Iterator[_Target]:
        """What there is to do, most urgent first."""

    def do(self, target: _Target, cancel: Cancellation) -> Product: ...

    def reset(self) -> None:
        """Drops what it holds between chores, since something has been forgotten."""


class Background:
    """`duties` are in order of urgency."""

    def __init__(self, duties: Sequence[Duty[Any]], timer: Timer) -> None:
        self._duties = {duty.name: duty for duty in duties}
        self._timer = timer
        self._unlisted: dict[Chore, Exception] = {}

    def next_chore(self, progress: Progress, postponed: Postponed) -> Chore | None:
        for duty in self._duties.values():
            if progress.only not in (None, duty.name):
                continue
            for chore in self._chores_of(duty, progress):
                if chore not in postponed.resting:
                    return chore
                if duty.in_order and chore not in postponed.given_up:
                    break
        return None

    def do(self, chore: Chore, cancel: Cancellation) -> Product:
        if chore in self._unlisted:
            raise self._unlisted.pop(chore)
        duty = self._duties[chore.duty]
        with self._timer.span(duty.module):
            return duty.do(chore.target, cancel)

    def reset(self) -> None:
        self._unlisted.clear()
        for duty in self._duties.values():
            duty.reset()

    def _chores_of(self, duty: Duty[Any], progress: Progress) -> Iterator[Chore]:
        """A duty that cannot even list its work has one chore, which fails, so that it too backs off alone."""
        try:
            for target in duty.due(progress):
                yield Chore(duty.name, target)
        except Exception as error:
            listing = Chore(duty.name, None)
            self._unlisted[listing] = error
            yield listing
