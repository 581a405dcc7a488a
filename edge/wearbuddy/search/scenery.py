"""Where the wearer was and what they were doing, from the frames' stored vectors. No language model has a part."""

from collections.abc import Sequence

import numpy as np

from wearbuddy.perception.perception import Encoder
from wearbuddy.store.frames import FrameRef
from wearbuddy.store.tables import Tables
from wearbuddy_models.arrays import Floats, unit
from wearbuddy_models.manifest import IndexManifest

# What the encoder is asked, and how the wearer is told.
PLACES = {
    "a kitchen": "in the kitchen",
    "a living room": "in the living room",
    "a dining room": "in the dining room",
    "a bedroom": "in the bedroom",
    "a bathroom": "in the bathroom",
    "a hallway": "in the hallway",
    "a staircase": "on the stairs",
    "a laundry room": "in the laundry room",
    "a garage workshop": "in the workshop",
    "an office": "in the office",
    "a library": "in a library",
    "a gym": "in a gym",
    "the inside of a store": "in a shop",
    "a restaurant": "in a restaurant",
    "a train station": "at a station",
    "the inside of a car": "in a car",
    "the inside of a bus or train": "on a bus or train",
    "a city street": "in the street",
    "a parking lot": "in a car park",
    "a garden": "in a garden",
    "a park or the countryside": "outdoors",
    # Any bare room looks like these, so they only keep it from being called something else.
    "a classroom": "",
    "a hospital": "",
}
_ACTIVITIES = {
    "hands preparing food": "preparing food",
    "hands washing dishes": "washing up",
    "eating a meal": "eating",
    "hands using a smartphone": "using a phone",
    "typing on a computer": "using a computer",
    "reading a book or papers": "reading",
    "watching television": "watching television",
    "people sitting together and talking": "with other people",
    "cleaning with a mop or cloth": "cleaning",
    "folding or ironing clothes": "doing laundry",
    "shopping from shelves": "shopping",
    "hands working with tools": "working with tools",
    "gardening": "gardening",
    "hands on a steering wheel": "driving",
    "riding a bicycle": "cycling",
    "walking a dog": "walking a dog",
    "playing cards or a board game": "playing a game",
}
# In multiples of the threshold for "seen".
_A_PLACE = 0.55
_AN_ACTIVITY = 1.55
_LEAST_LEAD = 0.4


class Scenery:
    """It names nothing unless one of its list matches, and leads the rest."""

    def __init__(self, encoder: Encoder, index: IndexManifest, store: Tables) -> None:
        self._encoder = encoder
        self._index = index
        self._store = store
        self._phrases: dict[str, Floats] = {}

    def place(self, frames: Sequence[FrameRef]) -> str:
        """Such as "in the kitchen", or ""."""
        return self._best(PLACES, _A_PLACE, frames)

    def activity(self, frames: Sequence[FrameRef]) -> str:
        """Such as "washing up", or ""."""
        return self._best(_ACTIVITIES, _AN_ACTIVITY, frames)

    def _best(self, names: dict[str, str], least: float, frames: Sequence[FrameRef]) -> str:
        indexed = self._store.segments.vectors_of([frame.id for frame in frames]).values()
        wholes = [unit(each.vectors[0]) for each in indexed if each.encoder == self._index.identity]
        if not wholes:
            return ""
        for phrase in names.keys() - self._phrases.keys():
            self._phrases[phrase] = self._encoder.embed_phrase(phrase)
        view = np.mean(wholes, axis=0) / self._index.calibration.seen
        *_, (runner_up, _), (best, name) = sorted((float(self._phrases[each] @ view), names[each]) for each in names)
        return name if best >= least and best - runner_up >= _LEAST_LEAD else ""
