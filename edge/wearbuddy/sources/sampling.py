"""Which of a video's packets hold a frame that will not be sampled. Those that no other needs are not decoded."""

from collections import deque
from collections.abc import Iterable
from fractions import Fraction
from typing import Any

import av

_REORDERED = 16  # packets, within which a decoder puts frames in order


class Sampling:
    """`origin` is the file's own time at stream time 0, which the first decoded frame shows."""

    def __init__(self, rate: Fraction, moments: Iterable[float]) -> None:
        self.origin: Fraction | None = None
        self._rate = rate
        self._moments = list(moments)
        self._recent: deque[Fraction] = deque(maxlen=_REORDERED)

    def passes_over(self, packet: "av.Packet[Any]") -> bool:
        """Only if other frames are known on both sides of it: an earlier one in its interval, and any later one."""
        if packet.pts is None or not packet.time_base:
            return False
        stamp = packet.pts * packet.time_base
        before = max((each for each in self._recent if each < stamp), default=None)
        after = min((each for each in self._recent if each > stamp), default=None)
        self._recent.append(stamp)
        if self.origin is None or before is None or after is None:
            return False
        earlier, t, later = (each - self.origin for each in (before, stamp, after))
        may_be_asked_about = any(float(t) <= moment < float(later) for moment in self._moments)
        return earlier * self._rate // 1 == t * self._rate // 1 and not may_be_asked_about
