"""The frames' JPEGs and vectors: adding them, reading them, and scanning the vectors.

Files are written before the rows that point into them.
"""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import wraps
from typing import NamedTuple, ParamSpec, TypeVar

import numpy as np

from wearbuddy.errors import NotFound, StoreError
from wearbuddy.store.database import Database
from wearbuddy.store.frames import recording_of
from wearbuddy.store.segment_files import Place, Segment, SegmentFiles
from wearbuddy.store.spans import Span
from wearbuddy_models.arrays import Array, Floats

ROWS = 512  # in a segment: the most that forgetting one frame has to rewrite
HIT = np.dtype([("segment", "i4"), ("row", "i4"), ("score", "f4")])
_COLUMNS = "s.id, s.views, s.dimensions, s.rows, s.jpeg_bytes"
_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Observation:
    """A frame on its way from perception to the store. `vectors` has a row for each view."""

    frame: int
    t: float
    jpeg: bytes
    vectors: Floats
    keyframe: bool
    gaze: tuple[float, float] | None = None


class _Location(NamedTuple):
    segment: Segment
    place: Place


def _rereading(read: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Tries a read twice, since the writer may replace a segment between the look-up of a row and its file."""

    @wraps(read)
    def twice(*arguments: _Arguments.args, **named: _Arguments.kwargs) -> _Result:
        with suppress(FileNotFoundError):
            return read(*arguments, **named)
        try:
            return read(*arguments, **named)
        except FileNotFoundError as error:
            raise StoreError(f"{error.filename} is missing. Restore it, or forget its frames.") from error

    return twice


class Segments:
    def __init__(self, database: Database, *, durable: bool) -> None:
        self._database = database
        self._durable = durable
        self.files = SegmentFiles(database.path.parent)

    def add(self, seen: Observation) -> None:
        gaze_x, gaze_y = seen.gaze or (None, None)
        with self._database.transaction():
            segment = self._with_room_for(seen)
            self.files.append(segment, seen.jpeg, seen.vectors)
            if self._durable:
                self.files.sync(segment.id)
            self._database.insert(
                "frames",
                id=seen.frame,
                recording=recording_of(seen.frame),
                t=seen.t,
                keyframe=seen.keyframe,
                gaze_x=gaze_x,
                gaze_y=gaze_y,
                segment=segment.id,
                row=segment.rows,
                jpeg_offset=segment.jpeg_bytes,
                jpeg_size=len(seen.jpeg),
            )
            self._database.rows(
                "UPDATE segments SET rows = rows + 1, jpeg_bytes = jpeg_bytes + ?, last_t = ? WHERE id = ?",
                len(seen.jpeg),
                seen.t,
                segment.id,
            )

    def select(self, clause: str = "", *values: object) -> list[Segment]:
        return [Segment(*row) for row in self._database.rows(f"SELECT {_COLUMNS} FROM segments s {clause}", *values)]

    @property
    def bytes_used(self) -> int:
        return int(self._database.value("SELECT total(jpeg_bytes + 2 * rows * views * dimensions) FROM segments"))

    @_rereading
    def jpeg(self, frame: int) -> bytes:
        (location,) = self._locate([frame])
        return self.files.jpeg(location.segment, location.place)

    def vectors(self, frame: int) -> Array:
        """All of one frame's vectors: [views, dimensions]"""
        return self.vectors_of([frame])[0]

    @_rereading
    def vectors_of(self, frames: Sequence[int]) -> list[Array]:
        return [self.files.views(segment, place.row) for segment, place in self._locate(frames)]

    @_rereading
    def scan(self, query: Floats, encoder: str, span: Span) -> Array:
        """Scores every frame in `span` against `query`: a `HIT` each, oldest first. `Frames.behind` names them."""
        from wearbuddy_kernels.similarity import similarities  # numba is slow to load, and few readers search

        touched = self._database.rows(
            f"""SELECT {_COLUMNS}, ?1 - r.started, ?2 - r.started,
                       r.started + s.first_t >= ?1 AND r.started + s.last_t <= ?2
                FROM segments s JOIN recordings r ON r.id = s.recording
                WHERE r.started + s.last_t >= ?1 AND r.started + s.first_t <= ?2 AND r.encoder = ?3
                ORDER BY r.started + s.first_t""",
            *span.widened(),
            encoder,
        )
        parts = [np.empty(0, HIT)]
        for *fields, start_t, end_t, wholly_inside in touched:
            segment = Segment(*fields)
            rows = range(segment.rows) if wholly_inside else self._rows_between(segment, start_t, end_t)
            hits = np.empty(len(rows), HIT)
            hits["segment"] = segment.id
            hits["row"] = np.arange(rows.start, rows.stop)
            hits["score"] = similarities(self.files.wholes(segment, rows.start, len(rows)), query)
            parts.append(hits)
        return np.concatenate(parts)

    def _with_room_for(self, seen: Observation) -> Segment:
        """The recording's last segment, or a new one if that is full or has been thinned."""
        recording = recording_of(seen.frame)
        last = "(SELECT id FROM segments WHERE recording = ? ORDER BY last_t DESC LIMIT 1)"
        for segment in self.select(f"WHERE id = {last} AND rows < ? AND NOT thinned", recording, ROWS):
            return segment
        views, dimensions = seen.vectors.shape
        id_ = self._database.insert(
            "segments", recording=recording, views=views, dimensions=dimensions, first_t=seen.t, last_t=seen.t
        )
        return Segment(id_, views, dimensions, rows=0, jpeg_bytes=0)

    def _locate(self, frames: Sequence[int]) -> list[_Location]:
        rows = self._database.rows(
            f"""SELECT f.id, {_COLUMNS}, f.row, f.jpeg_offset, f.jpeg_size
                FROM frames f JOIN segments s ON s.id = f.segment WHERE f.id IN (SELECT value FROM json_each(?))""",
            json.dumps(frames),
        )
        found = {
            frame: _Location(Segment(*fields), Place(row, offset, size)) for frame, *fields, row, offset, size in rows
        }
        for frame in frames:
            if frame not in found:
                raise NotFound(
                    f"Frame {frame} is not in the memory: it was forgotten, or thinned out to fit the quota."
                )
        return [found[frame] for frame in frames]

    def _rows_between(self, segment: Segment, start_t: float, end_t: float) -> range:
        query = "SELECT ifnull(min(row), 0), count(*) FROM frames WHERE segment = ? AND t BETWEEN ? AND ?"
        ((first, count),) = self._database.rows(query, segment.id, start_t, end_t)
        return range(first, first + count)
