"""Append-only files of JPEGs and vectors. The database says how much of each counts.

7.jpegs     JPEGs, end to end
7.frames    a float16 vector for each whole frame: what a search of the day scans
7.regions   the vectors of each frame's other views
"""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple, get_args

import numpy as np

from wearbuddy_models.arrays import Array

ROWS = 512  # the most that forgetting one frame has to rewrite
COLUMNS = "id, views, dimensions, rows, jpeg_bytes"
Kind = Literal["jpegs", "frames", "regions"]


class Segment(NamedTuple):
    id: int
    views: int
    dimensions: int
    rows: int
    jpeg_bytes: int

    def size(self, kind: Kind) -> int:
        return self.jpeg_bytes if kind == "jpegs" else self.rows * self.row_bytes(kind)

    def row_bytes(self, kind: Kind) -> int:
        return 2 * self.dimensions * (1 if kind == "frames" else self.views - 1)


class SegmentFiles:
    """Reads copy instead of mapping, so that resident memory does not grow with the store."""

    def __init__(self, store: Path) -> None:
        self.folder = store / "segments"

    def path(self, segment: int, kind: Kind) -> str:
        return f"{self.folder}/{segment}.{kind}"

    def read(self, segment: int, kind: Kind, offset: int, size: int) -> bytes:
        descriptor = os.open(self.path(segment, kind), os.O_RDONLY)
        try:
            data = os.pread(descriptor, size, offset)
        finally:
            os.close(descriptor)
        if len(data) < size:
            raise OSError(f"{self.path(segment, kind)} is shorter than the database says")
        return data

    def wholes(self, segment: Segment, first: int, count: int) -> Array:
        """The whole-frame vectors of some rows: [rows, dimensions]"""
        return _as_vectors(segment, self._rows(segment, "frames", first, count))

    def views(self, segment: Segment, row: int) -> Array:
        """All of one frame's vectors: [views, dimensions]"""
        return _as_vectors(segment, self._rows(segment, "frames", row) + self._rows(segment, "regions", row))

    def _rows(self, segment: Segment, kind: Kind, first: int, count: int = 1) -> bytes:
        width = segment.row_bytes(kind)
        return self.read(segment.id, kind, first * width, count * width)

    def append(self, segment: Segment, jpeg: bytes, vectors: Array) -> None:
        """Writes at the committed end, over whatever an interrupted append left."""
        halves = vectors.astype(np.float16)
        for kind, data in zip(get_args(Kind), (jpeg, halves[0].tobytes(), halves[1:].tobytes()), strict=True):
            with os.fdopen(os.open(self.path(segment.id, kind), os.O_WRONLY | os.O_CREAT, 0o600), "wb") as file:
                file.seek(segment.size(kind))
                file.write(data)

    def copy(self, source: Segment, target: int, places: Sequence[tuple[int, int, int]]) -> None:
        """Fills a new segment with the frames at `places`: a row, and a JPEG's offset and size."""
        for kind in get_args(Kind):
            with os.fdopen(
                os.open(self.path(target, kind), os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb"
            ) as file:
                for row, offset, size in places:
                    file.write(
                        self.read(source.id, kind, offset, size) if kind == "jpegs" else self._rows(source, kind, row)
                    )
        self.sync(target)

    def sync(self, segment: int) -> None:
        for path in (*(self.path(segment, kind) for kind in get_args(Kind)), str(self.folder)):
            descriptor = os.open(path, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)

    def keep_only(self, segments: list[Segment]) -> None:
        """Removes the files, and the tails of files, that no commit accounts for."""
        sizes = {f"{segment.id}.{kind}": segment.size(kind) for segment in segments for kind in get_args(Kind)}
        for path in self.folder.iterdir():
            if path.name not in sizes:
                path.unlink()
            elif path.stat().st_size > sizes[path.name]:
                os.truncate(path, sizes[path.name])


def _as_vectors(segment: Segment, data: bytes) -> Array:
    return np.frombuffer(data, np.float16).reshape(-1, segment.dimensions)
