"""Spans of time: by the wall clock, as people name them, and within a recording, as rows hold them."""

import math
from typing import NamedTuple

_ROUNDING = 1e-4  # wall times are large, so a stream time does not survive the round trip exactly


class Span(NamedTuple):
    """Wall times, both ends included. The default is all time."""

    start: float = -math.inf
    end: float = math.inf

    def widened(self) -> "Span":
        """The same span, safe to compare with wall times that were worked out from stream times."""
        return Span(self.start - _ROUNDING, self.end + _ROUNDING)


class StreamSpan(NamedTuple):
    """Stream times of one recording, both ends included. It stays true when the wall clock is corrected."""

    recording: int
    start_t: float
    end_t: float


def overlaps(start: str, end: str) -> str:
    """SQL for "the row's stream times, in these two columns, touch the wall times ?1 to ?2"."""
    started = "(SELECT started FROM recordings WHERE recordings.id = recording)"
    return f"({started} + {end} >= ?1 AND {started} + {start} <= ?2)"
