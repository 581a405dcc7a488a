"""What a search looks for, the frames that it finds, and their grouping into visits: the occasions of being in view."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from wearbuddy.records.answers import Evidence, Tier
from wearbuddy.records.requests import Order
from wearbuddy.store.frames import FrameRef
from wearbuddy.store.spans import Span, StreamSpan
from wearbuddy_models.arrays import Floats
from wearbuddy_models.prompt import WHOLE, Box, Picture

APART_SECONDS = 1.5  # neighbours show the same thing, so they make poor second guesses
SAME_SCENE = 3.6  # times the radius of a cluster, between two frames of one stay

Relation: TypeAlias = Literal["before", "after", "during"]

# A vector for each encoder whose frames are in the memory, by its identity. A frame meets only its own encoder's.
Probe: TypeAlias = Mapping[str, Floats]

_CROP = 0.55  # of the frame's side: a guess needs room for error
_GLANCE_SECONDS = 5.0  # looking away for no longer than this does not end a visit
_THINNED_SECONDS = 120.0  # nor do frames that ageing has left this far apart


@dataclass(frozen=True)
class Sighting:
    """`box` is the region that matched best. `match` is its score, for the thing alone once that is known.

    If it `is_boxed`, the detector drew `box` around the thing itself. `support` is the match with the detector's
    opinion added, if the frame's boxes are kept.
    """

    frame: FrameRef
    tier: Tier
    score: float = 0.0
    box: Box = WHOLE
    match: float = 0.0
    is_boxed: bool = False
    support: float | None = None

    @property
    def close_up(self) -> Picture:
        return Picture(self.frame.id, crop_around(self.box))

    def as_evidence(self, box: Box = WHOLE) -> Evidence:
        return Evidence(t=self.frame.t, tier=self.tier, frame=self.frame.id, wall=self.frame.wall, box=box)


def crop_around(box: Box, least_side: float = _CROP) -> Box:
    """A crop of at least `least_side`, centred on `box` as far as the frame allows."""
    side = min(1.0, max(least_side, box.x1 - box.x0, box.y1 - box.y0))

    def start(low: float, high: float) -> float:
        on_grid = round((low + high - side) * 10) / 20  # so that crops repeat, and their tokens are cached
        return min(max(on_grid, 0.0), 1 - side)

    x = start(box.x0, box.x1)
    y = start(box.y0, box.y1)
    return Box(*(round(edge, 3) for edge in (x, y, x + side, y + side)))


def near(first: FrameRef, second: FrameRef, seconds: float = APART_SECONDS) -> bool:
    return abs(first.wall - second.wall) <= seconds


def are_during(frames: Sequence[FrameRef], spans: Sequence[Span]) -> list[bool]:
    starts, ends = np.reshape([span.widened() for span in spans], (-1, 2)).T
    return [bool(((starts <= frame.wall) & (frame.wall <= ends)).any()) for frame in frames]


def distinct(found: Iterable[Sighting], limit: int, seconds: float = APART_SECONDS) -> list[Sighting]:
    """The first `limit` sightings that are not neighbours of one before them."""
    chosen: list[Sighting] = []
    for each in found:
        if not any(near(each.frame, other.frame, seconds) for other in chosen):
            chosen.append(each)
        if len(chosen) == limit:
            break
    return chosen


@dataclass(frozen=True)
class Thing:
    """`name` is the thing itself, `setting` the same with its surroundings, and `words` what notes would call it."""

    name: str = ""
    setting: str = ""
    words: tuple[str, ...] = ()
    is_an_action: bool = False  # no thing was named, so the name is what was done, such as "get home"
    is_in_use: bool = False  # the frames that show it best are not those in which something is taken from it


class Period(NamedTuple):
    """In Unix seconds. `said` tells the wearer what was understood, such as "between 14:00 and 15:00 today"."""

    start: float
    end: float
    said: str


@dataclass(frozen=True)
class Timing:
    """`relation` says where to look from the time at which `event` was seen, or else from `moment`."""

    period: Period | None = None
    order: Order | None = None
    relation: Relation | None = None
    event: Thing | None = None
    moment: float | None = None  # of what an earlier answer told of

    @property
    def bounded(self) -> bool:
        """Only a part of the memory is asked about."""
        return bool(self.period or self.relation)


def between(first: Probe, second: Probe) -> Probe:
    return {encoder: (first[encoder] + second[encoder]) / 2 for encoder in first.keys() & second.keys()}


@dataclass(frozen=True)
class Visit:
    sightings: tuple[Sighting, ...]  # oldest first

    @property
    def first(self) -> Sighting:
        return self.sightings[0]

    @property
    def last(self) -> Sighting:
        return self.sightings[-1]

    @property
    def best(self) -> Sighting:
        return max(self.sightings, key=lambda each: each.score)

    @property
    def seconds(self) -> float:
        """Each frame stands for a second, so even a glimpse has a length."""
        return self.last.frame.wall - self.first.frame.wall + 1

    @property
    def spans(self) -> set[StreamSpan]:
        """What it drew on. It may run from one recording into the next."""
        by_recording = groupby(self.sightings, lambda each: each.frame.recording)
        times = {recording: [each.frame.t for each in sightings] for recording, sightings in by_recording}
        return {StreamSpan(recording, min(seen), max(seen)) for recording, seen in times.items()}

    def covers(self, wall: float) -> bool:
        return self.first.frame.wall - _GLANCE_SECONDS <= wall <= self.last.frame.wall + _GLANCE_SECONDS


def visits_of(sightings: Iterable[Sighting], frame_after: Callable[[FrameRef], FrameRef | None]) -> list[Visit]:
    """Oldest first."""

    def continues(earlier: FrameRef, later: FrameRef) -> bool:
        apart = later.wall - earlier.wall
        return apart <= _GLANCE_SECONDS or (apart <= _THINNED_SECONDS and frame_after(earlier) == later)

    groups: list[list[Sighting]] = []
    for sighting in sorted(sightings, key=lambda each: each.frame.wall):
        if groups and continues(groups[-1][-1].frame, sighting.frame):
            groups[-1].append(sighting)
        else:
            groups.append([sighting])
    return [Visit(tuple(group)) for group in groups]
