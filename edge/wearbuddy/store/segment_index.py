"""A segment's description of itself, from which its frames can be found again without the database.

    | header: JSON, padded to 1,024 bytes | a record for row 0 | row 1 | ...

The record of a frame that has been forgotten is all zeros.
"""

import math
import struct
import zlib
from typing import NamedTuple

from pydantic import ValidationError

from wearbuddy.records.record import Record

HEADER_BYTES = 1024
_FIELDS = struct.Struct("<qd?ddqqq")
_CHECKSUM = struct.Struct("<I")
RECORD_BYTES = _FIELDS.size + _CHECKSUM.size
SOURCE_CHARACTERS = 100  # of a source's name, so that the header always fits


class Header(Record):
    recording: int
    source: str
    started: float
    encoder: str
    views: int
    dimensions: int
    age: int

    def packed(self) -> bytes:
        return self.model_dump_json().encode().ljust(HEADER_BYTES)


class Slot(NamedTuple):
    """A frame, and where it lies in its segment: a row of the `frames` table."""

    id: int
    t: float
    keyframe: bool
    gaze_x: float | None
    gaze_y: float | None
    row: int
    jpeg_offset: int
    jpeg_size: int
    crc: int | None

    def packed(self) -> bytes:
        gaze = [math.nan if each is None else each for each in (self.gaze_x, self.gaze_y)]
        crc = -1 if self.crc is None else self.crc
        fields = _FIELDS.pack(self.id, self.t, self.keyframe, *gaze, self.jpeg_offset, self.jpeg_size, crc)
        return fields + _CHECKSUM.pack(zlib.crc32(fields))


def parse_index(data: bytes) -> tuple[Header | None, list[Slot | None]]:
    """The header, and a slot for each row. Whatever is damaged or forgotten is None."""
    try:
        header = Header.model_validate_json(data[:HEADER_BYTES])
    except ValidationError:
        header = None
    starts = range(HEADER_BYTES, len(data) - RECORD_BYTES + 1, RECORD_BYTES)
    return header, [_slot(row, data[start : start + RECORD_BYTES]) for row, start in enumerate(starts)]


def _slot(row: int, record: bytes) -> Slot | None:
    fields = record[: _FIELDS.size]
    if record[_FIELDS.size :] != _CHECKSUM.pack(zlib.crc32(fields)):
        return None
    id_, t, keyframe, gaze_x, gaze_y, jpeg_offset, jpeg_size, crc = _FIELDS.unpack(fields)
    if math.isnan(gaze_x):
        gaze_x = gaze_y = None
    return Slot(id_, t, keyframe, gaze_x, gaze_y, row, jpeg_offset, jpeg_size, None if crc < 0 else crc)
