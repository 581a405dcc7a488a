"""A frame in which something was found."""

from collections.abc import Iterable
from dataclasses import dataclass

from wearbuddy.records.answers import Evidence, Tier
from wearbuddy.store.frames import FrameRef
from wearbuddy_models.prompt import WHOLE, Box

APART_SECONDS = 1.5  # neighbours show the same thing, so they make poor second guesses


@dataclass(frozen=True)
class Sighting:
    """`box` is the region that matched best. `match` is its score, for the thing alone once that is known.

    If it `is_boxed`, the detector drew `box` around the thing itself.
    """

    frame: FrameRef
    tier: Tier
    score: float = 0.0
    box: Box = WHOLE
    match: float = 0.0
    is_boxed: bool = False

    def as_evidence(self, box: Box = WHOLE) -> Evidence:
        return Evidence(t=self.frame.t, tier=self.tier, frame=self.frame.id, wall=self.frame.wall, box=box)


def near(first: FrameRef, second: FrameRef, seconds: float = APART_SECONDS) -> bool:
    return abs(first.wall - second.wall) <= seconds


def distinct(found: Iterable[Sighting], limit: int) -> list[Sighting]:
    """The first `limit` sightings that are not neighbours of one before them."""
    chosen: list[Sighting] = []
    for each in found:
        if not any(near(each.frame, other.frame) for other in chosen):
            chosen.append(each)
        if len(chosen) == limit:
            break
    return chosen
