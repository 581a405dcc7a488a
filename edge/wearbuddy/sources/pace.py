"""The pace at which a camera gives frames, by which a slow one is told from one that has stalled."""

import statistics
from collections import deque

STALL_SECONDS = 5.0  # without a frame, after which a camera of ordinary speed is given up
SLOWEST_SECONDS = 65.0  # between two frames. A longer wait is a gap, whatever the camera.

_REMEMBERED = 5
_LATE_INTERVALS = 2.5
_SECONDS_TO_LEARN = 2.0  # since a slow camera may begin with a burst of frames that it had in store


class Pace:
    def __init__(self) -> None:
        self._intervals: deque[float] = deque(maxlen=_REMEMBERED)
        self._watched = 0.0
        self._last: float | None = None

    def note_frame(self, t: float) -> None:
        if self._last is not None:
            self.add(t - self._last)
        self._last = t

    def add(self, interval: float) -> None:
        """Takes the time from one frame to the next."""
        if interval <= SLOWEST_SECONDS:
            self._intervals.append(interval)
            self._watched += interval

    @property
    def is_known(self) -> bool:
        return len(self._intervals) >= 2

    @property
    def interval(self) -> float:
        """The usual one, or 0 until that is known."""
        return statistics.median_low(self._intervals) if self.is_known else 0.0

    @property
    def late_seconds(self) -> float:
        """After so long, a frame has been missed."""
        return _LATE_INTERVALS * self.interval

    @property
    def patience(self) -> float:
        """How long a connection is kept without a frame."""
        if self._watched < _SECONDS_TO_LEARN:
            return SLOWEST_SECONDS
        return max(STALL_SECONDS, min(SLOWEST_SECONDS, _LATE_INTERVALS * max(self._intervals)))
