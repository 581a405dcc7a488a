"""The work of idle time: what a task is, and which comes next."""

from collections.abc import Hashable, Iterator, Sequence
from typing import Any, NamedTuple, Protocol, TypeAlias, TypeVar

from wearbuddy.records.subjects import Merge
from wearbuddy.store.bank_rows import Grown
from wearbuddy.store.frames import FrameRef
from wearbuddy.store.keyframe_rows import NewRow
from wearbuddy.store.meanings import NewMeaning
from wearbuddy.store.notes import NewNote
from wearbuddy.store.rewriting import Reindexed
from wearbuddy.store.sensed import Reached, Undescribed
from wearbuddy.store.stay_rows import NewStay
from wearbuddy.store.thing_rows import Whereabouts
from wearbuddy.store.watch_rows import NewAlert
from wearbuddy.telemetry.timing import Timer
from wearbuddy_models.cancellation import Cancellation

# What a task gives the store.
Row: TypeAlias = (
    NewNote | NewRow | NewStay | NewMeaning | Reached | Merge | NewAlert | Whereabouts | Grown | Undescribed
)
Product: TypeAlias = Sequence[Row | Reindexed]

_Target = TypeVar("_Target", bound=Hashable)


class IdleTask(NamedTuple):
    """One piece of a producer's work, such as summarising one window. It is equal for as long as it is due."""

    producer: str
    target: Hashable


class Progress(NamedTuple):
    """How far the stream has come. By default there is no stream, so only the bank and the notes have work."""

    now: FrameRef | None = None
    recording: int | None = None  # the one that is open
    until_t: float = 0.0  # no frame of it is to come before this stream time
    earlier: int | None = 0  # how many of the recordings before it to finish off; None for all
    reindexes: bool = False  # there is time to re-index what another encoder indexed, which can take hours
    only: str | None = None  # the one producer whose tasks are wanted, for measuring it apart


class Postponed(NamedTuple):
    """Tasks that failed and are not to be tried yet. Those `given_up` no longer hold up the ones behind them."""

    resting: frozenset[IdleTask] = frozenset()
    given_up: frozenset[IdleTask] = frozenset()


class Producer(Protocol[_Target]):
    """One kind of work for idle time."""

    name: str  # as a problem names it: "... failed"
    module: str  # as a profile names it
    in_order: bool  # doing a later task passes over an earlier one for good

    def due(self, progress: Progress) -> Iterator[_Target]:
        """What there is to do, most urgent first."""

    def do(self, target: _Target, cancel: Cancellation) -> Product: ...

    def reset(self) -> None:
        """Drops what it holds between tasks, since something has been forgotten."""


class Background:
    """`producers` are in order of urgency."""

    def __init__(self, producers: Sequence[Producer[Any]], timer: Timer) -> None:
        self._producers = {producer.name: producer for producer in producers}
        self._timer = timer
        self._unlisted: dict[IdleTask, Exception] = {}

    def next_task(self, progress: Progress, postponed: Postponed) -> IdleTask | None:
        for producer in self._producers.values():
            if progress.only not in (None, producer.name):
                continue
            for task in self._tasks_of(producer, progress):
                if task not in postponed.resting:
                    return task
                if producer.in_order and task not in postponed.given_up:
                    break
        return None

    def do(self, task: IdleTask, cancel: Cancellation) -> Product:
        if task in self._unlisted:
            raise self._unlisted.pop(task)
        producer = self._producers[task.producer]
        with self._timer.span(producer.module):
            return producer.do(task.target, cancel)

    def reset(self) -> None:
        self._unlisted.clear()
        for producer in self._producers.values():
            producer.reset()

    def _tasks_of(self, producer: Producer[Any], progress: Progress) -> Iterator[IdleTask]:
        """A producer that cannot even list its work has one task, which fails, so that it too backs off alone."""
        try:
            for target in producer.due(progress):
                yield IdleTask(producer.name, target)
        except Exception as error:
            listing = IdleTask(producer.name, None)
            self._unlisted[listing] = error
            yield listing
