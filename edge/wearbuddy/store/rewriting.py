"""Replacing a segment by a new one, so that a crash leaves the old or the new, whole.

Re-indexing does that to give a segment's frames the vectors of another encoder. Its pictures stay as they are.
"""

import shutil
import threading
import zlib
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from wearbuddy.errors import StoreError
from wearbuddy.store.frames import recording_of
from wearbuddy.store.segment_files import Segment, Slot
from wearbuddy.store.spans import StreamSpan
from wearbuddy.store.tables import Tables
from wearbuddy_models.arrays import Array


class Written(NamedTuple):
    """A new segment's files, which nothing points into yet."""

    segment: Segment
    recording: int
    slots: Sequence[Slot]


def sealed_slots(tables: Tables, segment: Segment) -> list[Slot]:
    """A segment's frames, to which none can be added from now on."""
    tables.database.rows("UPDATE segments SET sealed = 1 WHERE id = ? AND NOT sealed", segment.id)
    return tables.segments.slots(segment.id)


def write_anew(
    tables: Tables, like: Segment, frames: Iterable[tuple[Slot, bytes, Array]], interrupted: threading.Event
) -> Written | None:
    """Writes frames, each with its JPEG and vectors, to a segment of that shape. None if it was interrupted.

    It holds no lock on the database, so recording and answering go on.
    """
    segments = tables.segments
    with tables.database.lock:
        recording = recording_of(segments.slots(like.id)[0].id)
        new = like._replace(id=segments.reserve(), rows=0, jpeg_bytes=0)
    moved = []
    for slot, jpeg, vectors in frames:
        if interrupted.is_set():
            return None
        moved.append(slot._replace(row=new.rows, jpeg_offset=new.jpeg_bytes, jpeg_size=len(jpeg), crc=zlib.crc32(jpeg)))
        segments.files.append(new, moved[-1], jpeg, vectors)
        new = new._replace(rows=new.rows + 1, jpeg_bytes=new.jpeg_bytes + len(jpeg))
    if moved:
        segments.files.describe(new, segments.header(new, recording))
        segments.sync(new, is_new=True)
    return Written(new, recording, moved)


def swap(tables: Tables, old: Segment, new: Written) -> int:
    """Puts the new segment in the old one's place, and returns how many frames were left behind."""
    with tables.database.transaction():
        tables.segments.register(new.segment, new.recording, sealed=True)
        for slot in new.slots:
            tables.database.rows(
                "UPDATE frames SET segment = ?, row = ?, jpeg_offset = ?, jpeg_size = ?, crc = ? WHERE id = ?",
                new.segment.id,
                slot.row,
                slot.jpeg_offset,
                slot.jpeg_size,
                slot.crc,
                slot.id,
            )
        tables.segments.settle(new.segment.id)
        return tables.segments.remove_frames(old.id, "1")


class Reindexed(NamedTuple):
    """`vectors` has those of each of the segment's frames, by its id."""

    segment: int
    encoder: str
    vectors: dict[int, Array]


def reindex(tables: Tables, made: Reindexed, interrupted: threading.Event) -> None:
    """No frame is ever left behind: a damaged one stops it. A segment that has gone meanwhile needs nothing."""
    for old in tables.segments.select("WHERE id = ?", made.segment):
        if 2 * old.bytes > shutil.disk_usage(tables.folder).free:
            raise StoreError(f"The disk under {tables.folder} has no room for a copy of a segment.")
        slots = sealed_slots(tables, old)
        views, dimensions = made.vectors[slots[0].id].shape
        like = old._replace(views=views, dimensions=dimensions, encoder=made.encoder)
        frames = ((slot, tables.segments.jpeg(slot.id), made.vectors[slot.id]) for slot in slots)
        if new := write_anew(tables, like, frames, interrupted):
            # Their looks were the old encoder's. A crash here costs only surveying them once more.
            tables.stays.remove_within(StreamSpan(new.recording, slots[0].t, slots[-1].t))
            swap(tables, old, new)
