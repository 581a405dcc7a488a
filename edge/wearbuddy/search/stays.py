"""Cuts the stream into stays, and knows a return to a place. Both go by a stretch's look: the mean of its vectors.

One frame says little about where it was taken, since a sink is more like another sink than like the stove beside it.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from wearbuddy.store.frames import FrameRef
from wearbuddy.store.spans import Span
from wearbuddy.store.stay_rows import Stay
from wearbuddy.store.tables import Tables
from wearbuddy_models.arrays import Floats, unit
from wearbuddy_models.manifest import IndexManifest

SURVEYED_SECONDS = 120.0  # at a time, so a longer stay has several rows
PASSING_SECONDS = 20.0  # a place in which less was spent was only passed through

_GLANCE_SECONDS = 5.0  # it takes two of these elsewhere to end a stay
_CARRIES_ON_SECONDS = 2 * SURVEYED_SECONDS
_LANDMARKS = 3
# In multiples of a cluster's radius, between two looks.
_ELSEWHERE = 2.5
_A_RETURN = 0.4  # two kitchens can be 0.5 apart, and a wrong name is worse than none


class Description(NamedTuple):
    """What most of a place's stays agree on."""

    room: str
    landmarks: tuple[str, ...]


def description_of(stays: Sequence[Stay]) -> Description:
    rooms: Counter[str] = Counter()
    landmarks: Counter[str] = Counter()
    for stay in stays:
        seconds = round(stay.seconds)
        rooms.update({stay.room: seconds} if stay.room else {})
        landmarks.update(dict.fromkeys(stay.landmarks, seconds))
    room = max(rooms, key=rooms.__getitem__, default="")
    return Description(room, tuple(name for name, _ in landmarks.most_common(_LANDMARKS)))


def visits_among(stays: Sequence[Stay]) -> list[Span]:
    """The wall times of one place's stays, oldest first, with those that carry each other on made one."""
    visits: list[Span] = []
    for stay in stays:
        if visits and stay.walls.start - visits[-1].end <= PASSING_SECONDS:
            visits[-1] = Span(visits[-1].start, stay.walls.end)
        else:
            visits.append(stay.walls)
    return visits


class Stays:
    def __init__(self, store: Tables, index: IndexManifest) -> None:
        self._store = store
        self._index = index

    def first_in(self, frames: Sequence[FrameRef]) -> list[FrameRef]:
        """The frames up to where the wearer went elsewhere."""
        wholes = self._wholes(frames)
        glances = [list(each) for _, each in groupby(wholes, lambda frame: (frame.t - frames[0].t) // _GLANCE_SECONDS)]
        totals = [np.sum([wholes[frame] for frame in glance], axis=0) for glance in glances]
        for count, following in enumerate(pairwise(totals[2:]), 2):
            so_far = np.sum(totals[:count], axis=0)
            if all(self._apart(so_far, each) > _ELSEWHERE for each in following):
                # The change may have come during the last glance, or during the next.
                around = [*glances[count - 1], *glances[count]]
                leads = [self._apart(wholes[each], so_far) - self._apart(wholes[each], following[1]) for each in around]
                last = around[int(np.cumsum(leads).argmin())]
                return [frame for frame in frames if frame.t <= last.t]
        return list(frames)

    def look_of(self, frames: Sequence[FrameRef]) -> Floats | None:
        """None if no frame has this encoder's vectors."""
        wholes = list(self._wholes(frames).values())
        return unit(np.mean(wholes, axis=0)) if wholes else None

    def known_place(self, first: FrameRef, look: Floats | None) -> int | None:
        """Where a stretch with that `first` frame was: still in the last place, or back in an earlier one."""
        known = self._store.stays.looks(self._index.identity)
        if look is None or not known:
            return None
        apart = (1 - np.array([each.vector for each in known]) @ look) / self._index.calibration.eps
        before = {
            each.span.end_t: at
            for at, each in enumerate(known)
            if each.span.recording == first.recording and 0 < first.t - each.span.end_t <= _CARRIES_ON_SECONDS
        }
        if before and apart[before[max(before)]] <= _ELSEWHERE:
            return known[before[max(before)]].place
        return known[int(apart.argmin())].place if apart.min() <= _A_RETURN else None

    def at_the_place_of(self, frame: FrameRef) -> list[Stay]:
        """All the stays there, oldest first. A frame that is not yet surveyed goes by the moments before it."""
        store = self._store
        if stay := store.stays.at(frame.moment):
            return store.stays.of_place(stay.place)
        lately = store.frames.within(Span(frame.wall - PASSING_SECONDS, frame.wall), recording=frame.recording)
        place = self.known_place(frame, self.look_of(lately))
        return store.stays.of_place(place) if place else []

    def _wholes(self, frames: Sequence[FrameRef]) -> dict[FrameRef, Floats]:
        indexed = self._store.segments.vectors_of([frame.id for frame in frames])
        own = [frame for frame in frames if frame.id in indexed and indexed[frame.id].encoder == self._index.identity]
        return {frame: unit(indexed[frame.id].vectors[0]) for frame in own}

    def _apart(self, first: Floats, second: Floats) -> float:
        return float(1 - unit(first) @ unit(second)) / self._index.calibration.eps
