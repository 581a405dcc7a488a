"""Sightings, grouped into the occasions on which a thing was in view."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import groupby

from wearbuddy.search.sighting import Sighting
from wearbuddy.store.frames import FrameRef
from wearbuddy.store.spans import StreamSpan

_GLANCE_SECONDS = 5.0  # looking away for no longer than this does not end a visit
_THINNED_SECONDS = 120.0  # nor do frames that ageing has left this far apart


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
