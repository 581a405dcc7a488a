"""Finding one's way among the frames by time alone."""

import math
from typing import Literal, TypeAlias

from wearbuddy.records.memories import Recorded, Shot
from wearbuddy.store.frames import Frames
from wearbuddy.store.spans import Span

Side: TypeAlias = Literal["before", "after"]
_APART_SECONDS = 0.005  # more than the rounding of a frame's time
_BREAK_SECONDS = 30.0


def shot_at(frames: Frames, wall: float, side: Side | None, span: Span) -> Shot | None:
    """The frame in `span` that is nearest to a wall time, or nearest on one `side` of it."""
    start = max(span.start, wall + _APART_SECONDS if side == "after" else -math.inf)
    end = min(span.end, wall - _APART_SECONDS if side == "before" else math.inf)
    frame = frames.nearest(wall, Span(start, end)) if start <= end else None
    return Shot(frame=frame.id, wall=frame.wall) if frame else None


def recorded_in(frames: Frames, span: Span) -> list[Recorded]:
    runs: list[Recorded] = []
    for start, end in frames.ends_of_each_minute(span):
        if runs and start - runs[-1].end < _BREAK_SECONDS:
            start = runs.pop().start
        runs.append(Recorded(start=start, end=end))
    return runs
