"""Reading the store, from any process, while its one writer works."""

import io
import json
import re
import threading
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import numpy as np
from PIL import Image

from wearbuddy.capture.frame import crop
from wearbuddy.errors import NotFound, StoreError
from wearbuddy.memory.bank_tables import BankReader
from wearbuddy.memory.entries import Exchange, FrameRef, Span, Summary
from wearbuddy.memory.schema import connect, recording_of
from wearbuddy.memory.segments import Segment, SegmentFiles
from wearbuddy.records import Stretch
from wearbuddy_models.arrays import Array, Floats
from wearbuddy_models.prompt import Picture

_FRAME_COLUMNS = "f.id, f.t, r.started + f.t, f.keyframe, f.gaze_x, f.gaze_y"
_FRAME = f"SELECT {_FRAME_COLUMNS} FROM recordings r CROSS JOIN frames f ON f.recording = r.id"
_SUMMARY = """
    SELECT s.recording, s.level, s.start_t, s.end_t, s.text,
           (SELECT group_concat(frame) FROM summary_sources WHERE summary = s.id)
    FROM summaries s JOIN recordings r ON r.id = s.recording
"""
_SEGMENT = "s.id, s.views, s.dimensions, s.rows, s.jpeg_bytes"
HIT = np.dtype([("segment", "i4"), ("row", "i4"), ("score", "f4")])
_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


def _rereading(read: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """The writer may replace a segment between the look-up of a row and the reading of its file."""

    @wraps(read)
    def twice(*arguments: _Arguments.args, **named: _Arguments.kwargs) -> _Result:
        with suppress(FileNotFoundError):
            return read(*arguments, **named)
        try:
            return read(*arguments, **named)
        except FileNotFoundError as error:
            raise StoreError(f"{error.filename} is missing. Restore it, or forget its frames.") from error

    return twice


class StoreReader:
    """Any thread may use it."""

    def __init__(self, folder: Path, *, writable: bool = False) -> None:
        self.folder = folder
        self._database = connect(folder, writable=writable)
        self._files = SegmentFiles(folder)
        self._lock = threading.RLock()
        self.bank = BankReader(self._all)

    def close(self) -> None:
        with self._lock:
            self._database.close()

    def flag(self, name: str) -> bool:
        return bool(self._all("SELECT 1 FROM flags WHERE name = ?", name))

    def starts(self) -> dict[int, float]:
        """The wall time at which each recording began."""
        return dict(self._all("SELECT id, started FROM recordings"))

    def require_encoder(self, encoder: str) -> None:
        query = "SELECT 1 FROM segments s JOIN recordings r ON r.id = s.recording WHERE r.encoder != ? LIMIT 1"
        if self._all(query, encoder):
            raise StoreError(
                f"The memory in {self.folder} was indexed by another encoder, whose vectors cannot be compared with "
                "this one's. Use the earlier bundle, another WEARBUDDY_HOME, or `wearbuddy forget --all`."
            )

    def gaps(self, span: Span) -> list[Stretch]:
        return [
            Stretch(kind="gap", start=start, end=end, t=t, text=reason)
            for start, end, t, reason in self._all(
                """SELECT r.started + start_t, r.started + end_t, start_t, reason
                   FROM gaps JOIN recordings r ON r.id = recording
                   WHERE r.started + end_t >= ? AND r.started + start_t <= ? ORDER BY 1""",
                *span,
            )
        ]

    def newest_frame(self) -> FrameRef | None:
        newest = self._all(
            """SELECT (SELECT id FROM frames WHERE segment = s.id ORDER BY row DESC LIMIT 1)
               FROM segments s JOIN recordings r ON r.id = s.recording ORDER BY r.started + s.last_t DESC LIMIT 1"""
        )
        return self.frame(newest[0][0]) if newest else None

    def first_frame_after(self, recording: int, t: float) -> FrameRef | None:
        return next(iter(self._frames("WHERE r.id = ? AND f.t > ? ORDER BY f.t LIMIT 1", recording, t)), None)

    def nearest_frame(self, wall: float, span: Span) -> FrameRef | None:
        wall = min(max(wall, span.start, 0.0), span.end)
        on_each_side = [
            frame
            for (recording,) in self._all("SELECT id FROM recordings")
            for side in ("<= ?4 - r.started ORDER BY f.t DESC", ">= ?4 - r.started ORDER BY f.t")
            for frame in self._frames(
                f"WHERE r.id = ?1 AND f.t BETWEEN ?2 - r.started AND ?3 - r.started AND f.t {side} LIMIT 1",
                recording,
                *span.widened(),
                wall,
            )
        ]
        return min(on_each_side, key=lambda frame: abs(frame.wall - wall), default=None)

    def frame(self, frame: int) -> FrameRef | None:
        return next(iter(self._frames("WHERE f.id = ?1 AND r.id = ?1 >> 32", frame)), None)

    def frames(self, span: Span, *, keyframes_only: bool = False, recording: int | None = None) -> list[FrameRef]:
        return self._frames(
            """WHERE r.id = coalesce(?, r.id) AND f.t BETWEEN ? - r.started AND ? - r.started AND f.keyframe >= ?
               ORDER BY 3""",
            recording,
            *span.widened(),
            keyframes_only,
        )

    @_rereading
    def jpeg(self, frame: int) -> bytes:
        if frame < 0:
            return self.bank.jpeg(frame)
        ((segment, _, offset, size),) = self._places([frame])
        return self._files.read(segment.id, "jpegs", offset, size)

    def image(self, picture: Picture) -> Image.Image:
        return crop(Image.open(io.BytesIO(self.jpeg(picture.frame))), picture.box)

    def vectors(self, frame: int) -> Array:
        """[views, dimensions]"""
        return self.vectors_of([frame])[0]

    @_rereading
    def vectors_of(self, frames: Sequence[int]) -> list[Array]:
        return [self._files.views(segment, row) for segment, row, _, _ in self._places(frames)]

    @_rereading
    def scan(self, query: Floats, encoder: str, span: Span) -> Array:
        """A `HIT` for every frame in `span`, oldest first. `frames_of` says which frames they are."""
        from wearbuddy_kernels.similarity import similarities  # numba is slow to load, and few readers search

        parts = [np.empty(0, HIT)]
        for *fields, start_t, end_t, whole in self._all(
            f"""SELECT {_SEGMENT}, ?1 - r.started, ?2 - r.started,
                       r.started + s.first_t >= ?1 AND r.started + s.last_t <= ?2
                FROM segments s JOIN recordings r ON r.id = s.recording
                WHERE r.started + s.last_t >= ?1 AND r.started + s.first_t <= ?2 AND r.encoder = ?3
                ORDER BY r.started + s.first_t""",
            *span.widened(),
            encoder,
        ):
            segment = Segment(*fields)
            first, count = (0, segment.rows) if whole else self._rows_between(segment, start_t, end_t)
            hits = np.empty(count, HIT)
            hits["segment"], hits["row"] = segment.id, np.arange(first, first + count)
            hits["score"] = similarities(self._files.wholes(segment, first, count), query)
            parts.append(hits)
        return np.concatenate(parts)

    def frames_of(self, hits: Array) -> list[FrameRef]:
        """Without those that have gone since the scan."""
        rows = self._all(
            f"""SELECT {_FRAME_COLUMNS} FROM json_each(?) hit
                CROSS JOIN frames f ON f.segment = hit.value >> 32 AND f.row = hit.value & 0xFFFFFFFF
                JOIN recordings r ON r.id = f.recording""",
            json.dumps((hits["segment"].astype(np.int64) << 32 | hits["row"]).tolist()),
        )
        return [_frame_ref(*row) for row in rows]

    def summaries(self, span: Span, level: str = "window", *, inside: bool = False) -> list[Summary]:
        """Those that overlap `span`, or lie `inside` it, oldest first."""
        after_start, before_end = ("start_t", "end_t") if inside else ("end_t", "start_t")
        return self._summaries(
            f"""WHERE s.level = ? AND r.started + s.{after_start} >= ? AND r.started + s.{before_end} <= ?
                ORDER BY r.started + s.end_t""",
            level,
            *span.widened(),
        )

    def summarised_until(self, recording: int, level: str) -> float | None:
        end: float | None = self._all(
            "SELECT max(end_t) FROM summaries WHERE recording = ? AND level = ?", recording, level
        )[0][0]
        return end

    def search_summaries(self, words: Iterable[str], span: Span, limit: int) -> list[Summary]:
        return self._summaries(
            """JOIN summaries_words w ON w.rowid = s.id
               WHERE summaries_words MATCH ? AND s.level = 'window'
                 AND r.started + s.end_t >= ? AND r.started + s.start_t <= ?
               ORDER BY w.rank, s.id DESC LIMIT ?""",
            _any_of(words),
            *span,
            limit,
        )

    def history(self, limit: int = -1) -> list[Exchange]:
        """The newest exchanges, oldest first."""
        return self._exchanges("ORDER BY id DESC LIMIT ?", limit)

    def older_history(self, words: Iterable[str], skip: int, limit: int) -> list[Exchange]:
        """Behind the newest `skip` exchanges: the next `limit`, and the newest `limit` that mention one of `words`."""
        return self._exchanges(
            """WHERE id IN (SELECT id FROM exchanges ORDER BY id DESC LIMIT ?3 OFFSET ?2)
                  OR id IN (SELECT rowid FROM exchanges_words WHERE exchanges_words MATCH ?1
                            AND rowid <= (SELECT id FROM exchanges ORDER BY id DESC LIMIT 1 OFFSET ?2)
                            ORDER BY rowid DESC LIMIT ?3)
               ORDER BY id DESC""",
            _any_of(words),
            skip,
            limit,
        )

    def _exchanges(self, clause: str, *values: object) -> list[Exchange]:
        rows = self._all(f"SELECT record FROM exchanges {clause}", *values)
        starts = self.starts()
        exchanges = [json.loads(record) for (record,) in reversed(rows)]
        for evidence in (each for exchange in exchanges for each in exchange["answer"]["evidence"]):
            evidence["wall"] = starts[recording_of(evidence["frame"])] + evidence["t"]  # the clock may have stepped
        return [*map(Exchange.model_validate, exchanges)]

    def _all(self, query: str, *values: object) -> list[Any]:
        with self._lock:
            return self._database.execute(query, values).fetchall()

    def _frames(self, clause: str, *values: object) -> list[FrameRef]:
        return [_frame_ref(*row) for row in self._all(f"{_FRAME} {clause}", *values)]

    def _summaries(self, clause: str, *values: object) -> list[Summary]:
        return [
            Summary(recording, level, start, end, text, tuple(map(int, frames.split(","))) if frames else ())
            for recording, level, start, end, text, frames in self._all(f"{_SUMMARY} {clause}", *values)
        ]

    def _places(self, frames: Sequence[int]) -> list[tuple[Segment, int, int, int]]:
        """Each frame's segment and row, and its JPEG's offset and size."""
        found = {
            frame: (Segment(*fields), row, offset, size)
            for frame, *fields, row, offset, size in self._all(
                f"""SELECT f.id, {_SEGMENT}, f.row, f.jpeg_offset, f.jpeg_size
                    FROM frames f JOIN segments s ON s.id = f.segment WHERE f.id IN (SELECT value FROM json_each(?))""",
                json.dumps(frames),
            )
        }
        if missing := [frame for frame in frames if frame not in found]:
            raise NotFound(
                f"Frame {missing[0]} is not in the memory: it was forgotten, or thinned out to fit the quota."
            )
        return [found[frame] for frame in frames]

    def _rows_between(self, segment: Segment, start_t: float, end_t: float) -> tuple[int, int]:
        first, count = self._all(
            "SELECT min(row), count(*) FROM frames WHERE segment = ? AND t BETWEEN ? AND ?", segment.id, start_t, end_t
        )[0]
        return first or 0, count


def _frame_ref(id_: int, t: float, wall: float, keyframe: int, gaze_x: float | None, gaze_y: float) -> FrameRef:
    return FrameRef(id_, t, wall, bool(keyframe), None if gaze_x is None else (gaze_x, gaze_y))


def _any_of(words: Iterable[str]) -> str:
    """An FTS5 query in which no word can be read as an operator."""
    return " OR ".join(f'"{word}"' for word in re.findall(r"\w+", " ".join(words))) or '""'
