"""Where a thing lies in a frame: on what, and beside what. It goes by what is stored, so no model sees the picture."""

from functools import cache
from typing import NamedTuple

import numpy as np

from wearbuddy.language.words import content_words, singular
from wearbuddy.perception.perception import Encoder
from wearbuddy.search.finder import Finder
from wearbuddy.search.sighting import Sighting
from wearbuddy.store.tables import Tables
from wearbuddy_models.arrays import Floats, unit
from wearbuddy_models.manifest import IndexManifest
from wearbuddy_models.prompt import Box

# What the encoder is asked, and how the wearer is told.
SURFACES = {
    "a kitchen counter": "on the counter",
    "a table": "on the table",
    "a desk": "on the desk",
    "a shelf": "on a shelf",
    "the floor": "on the floor",
    "a sofa": "on the sofa",
    "a chair": "on a chair",
    "a bed": "on the bed",
    "a sink": "at the sink",
    "a stove top": "on the stove",
    "a windowsill": "on the windowsill",
    "a chopping board": "on the chopping board",
    "a dish rack": "in the dish rack",
    "the inside of a fridge": "in the fridge",
    "the inside of a cupboard": "in a cupboard",
    "the inside of a drawer": "in a drawer",
    "the inside of a dishwasher": "in the dishwasher",
}
LANDMARKS = (
    "sofa", "armchair", "bed", "shelf", "cupboard", "window", "door", "stairs", "television", "computer", "lamp",
    "plant", "sink", "tap", "stove", "oven", "fridge", "microwave", "kettle", "toaster", "coffee maker",
    "washing machine", "toilet",
)  # fmt: skip
# The encoder takes any white basin for a toilet, and any heap of cloth for a bed.
_ONLY_IN = {"toilet": "in the bathroom", "bed": "in the bedroom"}

# In multiples of the threshold for "seen".
_A_SURFACE = 0.45
_A_LANDMARK = 1.0
_PART_OF_THE_THING = 0.2  # a region that matches it so much less than the best one has 1/e of the say
_BESIDE = 0.1  # of the frame, between two boxes
_OVERLAPS = 0.5  # of the larger box: the two are one thing under two names


def landmarks_for(room: str) -> list[str]:
    """Those that may be named in a room of that kind. One whose kind is unclear has no toilet and no bed."""
    return [each for each in LANDMARKS if _ONLY_IN.get(each, room) == room]


class Resting(NamedTuple):
    """Such as "on the counter" and "left of the kettle"; either may be "". `lead` is the surface's over the next."""

    surface: str = ""
    neighbour: str = ""
    match: float = 0.0
    lead: float = 0.0


class RestingPlaces:
    def __init__(self, encoder: Encoder, index: IndexManifest, store: Tables, finder: Finder | None) -> None:
        self._encoder = encoder
        self._index = index
        self._store = store
        self._finder = finder
        self._fixed_phrase = cache(encoder.embed_phrase)  # none of the wearer's words, so nothing to forget

    def of(self, name: str, sighting: Sighting, room: str) -> Resting:
        """From the regions of the frame that show the thing. `room` is such as "in the kitchen", or ""."""
        indexed = self._store.segments.vectors_of([sighting.frame.id]).get(sighting.frame.id)
        if indexed is None or indexed.encoder != self._index.identity:
            return Resting()
        views = unit(indexed.vectors) / self._index.calibration.seen
        matches = views @ self._encoder.embed_phrase(name)
        weights = np.exp((matches - matches.max()) / _PART_OF_THE_THING)
        around = weights @ views / weights.sum()
        surfaces = {said: self._match(phrase, around) for phrase, said in SURFACES.items() if not _names(said, name)}
        (surface, best), (_, runner_up), *_ = sorted(surfaces.items(), key=lambda each: -each[1])
        surface = surface if best >= _A_SURFACE else ""
        landmarks = [each for each in landmarks_for(room) if not _names(each, f"{name} {surface}")]
        in_view = [each for each in landmarks if self._match(each, views) >= _A_LANDMARK]
        near = [each for each in in_view if self._match(each, around) >= _A_LANDMARK]
        closest = max(near, key=lambda each: self._match(each, around), default=None)
        neighbour = self._boxed_beside(sighting, in_view) or (f"by the {closest}" if closest else "")
        return Resting(surface, neighbour, best, best - runner_up)

    def _boxed_beside(self, sighting: Sighting, landmarks: list[str]) -> str:
        """The plainest of them whose kept box is next to the thing's, with the side that the thing is on."""
        if not (self._finder and sighting.is_boxed):
            return ""
        box = sighting.box
        for name, other in self._finder.kept_boxes(landmarks, sighting.frame):
            if _is_beside(box, other):
                middle = (box.x0 + box.x1) / 2
                return f"{'left of' if middle < other.x0 else 'right of' if middle > other.x1 else 'by'} the {name}"
        return ""

    def _match(self, phrase: str, vectors: Floats) -> float:
        return float(np.max(vectors @ self._fixed_phrase(phrase)))


def _names(phrase: str, text: str) -> bool:
    """A word in common is enough, since the encoder finds a coffee maker wherever there is coffee."""
    return not set(map(singular, content_words(phrase))).isdisjoint(map(singular, content_words(text)))


def _is_beside(first: Box, second: Box) -> bool:
    gap = max(first.x0 - second.x1, second.x0 - first.x1, first.y0 - second.y1, second.y0 - first.y1)
    return gap <= _BESIDE and first.common_area(second) < _OVERLAPS * max(first.area, second.area)
