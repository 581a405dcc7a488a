"""The detector's boxes for the newest keyframes. They can be made again from the frames, so old ones give way."""

import json
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from wearbuddy.store.database import Database
from wearbuddy.store.frames import recording_of
from wearbuddy.store.spans import Span
from wearbuddy_models.arrays import to_int8
from wearbuddy_models.detector import Boxes

_PADDING = 4096  # the table's definition says why
_AT_A_TIME = 256


class NewBoxes(NamedTuple):
    """Those of one frame. The table then keeps only its newest `room` frames."""

    frame: int
    detector: str
    packed: bytes
    room: int


def pack(boxes: Boxes) -> bytes:
    """The vectors become int8, each with its own step."""
    rows = np.empty(len(boxes.vectors), _row(boxes.vectors.shape[1]))
    rows["vector"], rows["step"] = to_int8(boxes.vectors)
    rows["offset"] = boxes.offsets
    rows["edges"] = boxes.edges
    return rows.tobytes()


def room_in(size: float, packed_size: int) -> int:
    """How many frames' boxes fit into `size` bytes."""
    return int(size // (packed_size + _PADDING))


class BoxRows:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, new: NewBoxes) -> None:
        """Nothing is added for a frame that has gone meanwhile."""
        self._database.rows(
            "INSERT OR REPLACE INTO boxes SELECT id, ?, zeroblob(?), ? FROM frames WHERE id = ?",
            new.detector,
            _PADDING,
            new.packed,
            new.frame,
        )
        self._database.rows("DELETE FROM boxes WHERE detector != ?", new.detector)
        oldest = "SELECT id FROM boxes WHERE detector = ? ORDER BY id DESC LIMIT -1 OFFSET ?"
        self._database.rows(f"DELETE FROM boxes WHERE id IN ({oldest})", new.detector, new.room)

    def is_full_after(self, recording: int, detector: str, size: float) -> bool:
        """Whether later recordings alone fill `size` bytes, so that this one's boxes would not be kept."""
        frames = self._database.column("SELECT id FROM boxes WHERE detector = ?", detector)
        later = [frame for frame in frames if recording_of(frame) > recording]
        if not later:
            return False
        return len(later) >= room_in(
            size, self._database.value("SELECT length(boxes) FROM boxes WHERE id = ?", later[0])
        )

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
