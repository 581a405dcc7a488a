"""Append-only files of JPEGs and vectors. The database says how much of each counts.

7.jpegs     JPEGs, end to end
7.frames    a float16 vector for each whole frame: what a search of the day scans
7.regions   the vectors of each frame's other views
"""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO, Literal, NamedTuple, get_args

import numpy as np

from wearbuddy_models.arrays import Array

_Suffix = Literal["jpegs", "frames", "regions"]
_SUFFIXES: tuple[_Suffix, ...] = get_args(_Suffix)


class Segment(NamedTuple):
    id: int
    views: int
    dimensions: int
    rows: int
    jpeg_bytes: int

    def size(self, suffix: _Suffix) -> int:
        return self.jpeg_bytes if suffix == "jpegs" else self.rows * self.row_bytes(suffix)

    def row_bytes(self, suffix: _Suffix) -> int:
        vectors = 1 if suffix == "frames" else self.views - 1
        return 2 * self.dimensions * vectors


class Place(NamedTuple):
    """Where a frame lies in its segment."""

    row: int
    jpeg_offset: int
    jpeg_size: int


class SegmentFiles:
    """Reads copy instead of mapping, so that resident memory does not grow with the store."""

    def __init__(self, store: Path) -> None:
        self.folder = store / "segments"

    def jpeg(self, segment: Segment, place: Place) -> bytes:
        return self._read(segment.id, "jpegs", place.jpeg_offset, place.jpeg_size)

    def wholes(self, segment: Segment, first: int, count: int) -> Array:
        """The whole-frame vectors of some rows: [rows, dimensions]"""
        return _as_vectors(segment, self._rows(segment, "frames", first, count))

    def views(self, segment: Segment, row: int) -> Array:
        """All of one frame's vectors: [views, dimensions]"""
        return _as_vectors(segment, self._rows(segment, "frames", row) + self._rows(segment, "regions", row))

    def append(self, segment: Segment, jpeg: bytes, vectors: Array) -> None:
        """Writes a frame at the committed end, over whatever an interrupted append left."""
        halves = vectors.astype(np.float16)
        for suffix, data in zip(_SUFFIXES, (jpeg, halves[0].tobytes(), halves[1:].tobytes()), strict=True):
            with self._open_to_write(segment.id, suffix) as file:
                file.seek(segment.size(suffix))
                file.write(data)

    def copy(self, source: Segment, target: int, places: Sequence[Place]) -> None:
        """Fills a new segment with the frames at `places`."""
        for suffix in _SUFFIXES:
            with self._open_to_write(target, suffix, os.O_TRUNC) as file:
                for place in places:
                    file.write(self.jpeg(source, place) if suffix == "jpegs" else self._rows(source, suffix, place.row))
        self.sync(target)

    def sync(self, segment: int) -> None:
        paths = [self._path(segment, suffix) for suffix in _SUFFIXES]
        for path in [*paths, str(self.folder)]:
            descriptor = os.open(path, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)

    def keep_only(self, segments: list[Segment]) -> None:
        """Removes the files, and the tails of files, that no commit accounts for."""
        sizes = {f"{segment.id}.{suffix}": segment.size(suffix) for segment in segments for suffix in _SUFFIXES}
        for path in self.folder.iterdir():
            if path.name not in sizes:
                path.unlink()
            elif path.stat().st_size > sizes[path.name]:
                os.truncate(path, sizes[path.name])

    def _path(self, segment: int, suffix: _Suffix) -> str:
        return f"{self.folder}/{segment}.{suffix}"

    def _open_to_write(self, segment: int, suffix: _Suffix, flags: int = 0) -> BinaryIO:
        return os.fdopen(os.open(self._path(segment, suffix), os.O_WRONLY | os.O_CREAT | flags, 0o600), "wb")

    def _rows(self, segment: Segment, suffix: _Suffix, first: int, count: int = 1) -> bytes:
        width = segment.row_bytes(suffix)
        return self._read(segment.id, suffix, first * width, count * width)

    def _read(self, segment: int, suffix: _Suffix, offset: int, size: int) -> bytes:
        descriptor = os.open(self._path(segment, suffix), os.O_RDONLY)
        try:
            data = os.pread(descriptor, size, offset)
        finally:
            os.close(descriptor)
        if len(data) < size:
            raise OSError(f"{self._path(segment, suffix)} is shorter than the database says")
        return data


def _as_vectors(segment: Segment, data: bytes) -> Array:
    return np.frombuffer(data, np.float16).reshape(-1, segment.dimensions)
