"""The detector's boxes for the newest keyframes."""

import json
from collections.abc import Iterator, Sequence

import numpy as np

from wearbuddy.store.keyframe_rows import KeyframeRows, NewRow
from wearbuddy.store.spans import Span
from wearbuddy_models.arrays import to_int8
from wearbuddy_models.detector import Boxes

_AT_A_TIME = 256


class NewBoxes(NewRow):
    pass


def pack(boxes: Boxes) -> bytes:
    """The vectors become int8, each with its own step."""
    rows = np.empty(len(boxes.vectors), _row(boxes.vectors.shape[1]))
    rows["vector"], rows["step"] = to_int8(boxes.vectors)
    rows["offset"] = boxes.offsets
    rows["edges"] = boxes.edges
    return rows.tobytes()


class BoxRows(KeyframeRows):
    table = "boxes"
    maker_column = "detector"
    share_of_quota = 0.01  # about a day's keyframes, by default

    def within(self, span: Span, detector: str, dimensions: int) -> Iterator[tuple[int, Boxes]]:
        """Each frame in `span` that has boxes, with them. They are read a few at a time."""
        after = 0
        while page := self._database.rows(
            """SELECT b.id, b.boxes FROM boxes b CROSS JOIN frames f USING (id) JOIN recordings r ON r.id = f.recording
               WHERE b.detector = ? AND b.id > ? AND r.started + f.t BETWEEN ? AND ? ORDER BY b.id LIMIT ?""",
            detector,
            after,
            *span.widened(),
            _AT_A_TIME,
        ):
            for frame, packed in page:
                yield frame, _unpack(packed, dimensions)
            after = page[-1][0]

    def of(self, frames: Sequence[int], detector: str, dimensions: int) -> Iterator[tuple[int, Boxes]]:
        """Each of `frames` that has boxes, with them."""
        query = "SELECT b.id, b.boxes FROM json_each(?) f CROSS JOIN boxes b ON b.id = f.value WHERE b.detector = ?"
        for frame, packed in self._database.rows(query, json.dumps(frames), detector):
            yield frame, _unpack(packed, dimensions)


def _unpack(packed: bytes, dimensions: int) -> Boxes:
    rows = np.frombuffer(packed, _row(dimensions))
    return Boxes(rows["vector"] * rows["step"][:, None], rows["offset"], rows["edges"].astype("f4"))


def _row(dimensions: int) -> np.dtype[np.void]:
    return np.dtype([("step", "<f4"), ("offset", "<f4"), ("edges", "<f2", 4), ("vector", "i1", dimensions)])
