"""The sense that finds things: it keeps each keyframe's likeliest boxes, before anyone says what to look for."""

from collections.abc import Iterator

import numpy as np

from wearbuddy.perception.perception import Detecting
from wearbuddy.store.box_rows import NewBoxes, pack, room_in
from wearbuddy.store.sensed import Reached
from wearbuddy.store.spans import StreamSpan
from wearbuddy.store.tables import Tables
from wearbuddy_models.arrays import unit
from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.detector import Boxes
from wearbuddy_models.prompt import Picture

_KEPT = 64
_SHARE_OF_QUOTA = 0.01  # about a day's keyframes, by default


class Spotter:
    """`identity` is the detector's."""

    name = "finding"
    cost = 0.7
    can_wait = True

    def __init__(self, store: Tables, detector: Detecting, identity: str, quota_gb: float) -> None:
        self._store = store
        self._detector = detector
        self._identity = identity
        self._size = _SHARE_OF_QUOTA * quota_gb * 1e9

    def due(self, recording: int, until_t: float) -> Iterator[StreamSpan]:
        for frame in self._store.sensed.keyframes_ahead(self.name, recording):
            if self._store.boxes.is_full_after(recording, self._identity, self._size):
                return
            yield frame.moment

    def notice(self, span: StreamSpan, cancel: Cancellation) -> list[NewBoxes | Reached]:
        done = Reached(self.name, span.recording, span.end_t)
        frame = self._store.frames.at(span)
        if frame is None or not self._store.segments.is_whole(frame.id):
            return [done]
        packed = pack(_likeliest(self._detector.detect(Picture(frame.id), cancel)))
        return [NewBoxes(frame.id, self._identity, packed, room_in(self._size, len(packed))), done]

    def reset(self) -> None:
        """It holds nothing between steps."""


def _likeliest(boxes: Boxes) -> Boxes:
    """Most boxes hold nothing, and their vectors are all alike. So those furthest from the mean hold things."""
    directions = unit(boxes.vectors)
    kept = np.argsort(directions @ directions.mean(axis=0))[:_KEPT]
    return Boxes(boxes.vectors[kept], boxes.offsets[kept], boxes.edges[kept])
