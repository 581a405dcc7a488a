"""The sense that finds things: it keeps each keyframe's likeliest boxes, before anyone says what to look for."""

import numpy as np

from wearbuddy.perception.perception import Detecting
from wearbuddy.perception.senses.keyframe_sense import KeyframeSense
from wearbuddy.store.box_rows import NewBoxes, pack
from wearbuddy.store.tables import Tables
from wearbuddy_models.arrays import unit
from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.detector import Boxes
from wearbuddy_models.prompt import Picture

_KEPT = 64


class Spotter(KeyframeSense):
    name = "finding"
    cost = 0.7
    row = NewBoxes

    def __init__(self, store: Tables, detector: Detecting, identity: str, quota_gb: float) -> None:
        super().__init__(store, store.boxes, identity, quota_gb)
        self._detector = detector

    def packed(self, picture: Picture, cancel: Cancellation) -> bytes:
        return pack(_likeliest(self._detector.detect(picture, cancel)))


def _likeliest(boxes: Boxes) -> Boxes:
    """Most boxes hold nothing, and their vectors are all alike. So those furthest from the mean hold things."""
    directions = unit(boxes.vectors)
    kept = np.argsort(directions @ directions.mean(axis=0))[:_KEPT]
    return Boxes(boxes.vectors[kept], boxes.offsets[kept], boxes.edges[kept])
