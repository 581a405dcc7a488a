"""The samples that wait between capture and the store. The queue is as short as the frame ring."""

import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Literal, NamedTuple

from wearbuddy.clock import uptime
from wearbuddy.sources.frame import Point

_IDLE_SECONDS = 0.25


class Sample(NamedTuple):
    """Record `number` of the frame ring. `captured` is an uptime, and `size` is the source's."""

    number: int
    captured: float
    size: tuple[int, int]
    gaze: Point | None = None


class SourceState(NamedTuple):
    name: Literal["connecting", "live", "waiting", "lost", "ended"]
    reason: str = ""


class SampleQueue:
    """What falls out of it, or is not stored, is counted as dropped."""

    def __init__(self, slots: int, fps: float, on_source: Callable[[SourceState], None]) -> None:
        self.dropped = 0
        self.source = SourceState("connecting")
        self._on_source = on_source
        self._interval = 1 / fps
        self._waiting: deque[Sample] = deque(maxlen=slots)
        self._changed = threading.Condition()
        self._taking = threading.Lock()
        self._last_put = -1
        self._last_settled = -1
        self._patience = 0.0  # how long a sample is left waiting

    def put(self, sample: Sample) -> None:
        with self._changed:
            if len(self._waiting) == self._waiting.maxlen:
                self.dropped += 1
            self._waiting.append(sample)
            self._last_put = sample.number
            self._changed.notify_all()

    def source_changed(self, state: SourceState) -> None:
        self.source = state
        self._on_source(state)

    def wait_for_sample(self) -> None:
        """Returns when a sample is due, or after a short while without any."""
        with self._changed:
            if self._changed.wait_for(lambda: self._waiting, _IDLE_SECONDS):
                left = self._waiting[0].captured + self._patience - uptime()
                self._changed.wait_for(lambda: not self._patience, min(left, self._patience))

    def hand_over(self, store: Callable[[Sample], bool]) -> None:
        """Gives the oldest sample, if there is one, to `store`, which says whether it stored it."""
        with self._taking:
            with self._changed:
                if not self._waiting:
                    return
                sample = self._waiting.popleft()
            stored = store(sample)
            with self._changed:
                if not stored:
                    self.dropped += 1
                self._last_settled = sample.number
                self._changed.notify_all()

    def catch_up(self, seconds: float) -> None:
        """Waits until the samples captured so far have been handed over."""
        with self._changed:
            wanted = self._last_put
            self._changed.wait_for(lambda: self._last_settled >= wanted, seconds)

    @contextmanager
    def held(self) -> Iterator[None]:
        """Nothing is stored inside the block, and what was captured before its end never is."""
        with self._taking:
            try:
                yield
            finally:
                with self._changed:
                    self._waiting.clear()
                    self._last_settled = self._last_put
                    self._changed.notify_all()

    @contextmanager
    def giving_way(self) -> Iterator[None]:
        """Inside the block a sample waits up to one interval, so that a question has the cores to itself."""
        self._patience = min(1.0, self._interval)
        try:
            yield
        finally:
            with self._changed:
                self._patience = 0.0
                self._changed.notify_all()
