"""Making the segment files agree with the database. Only what the database says is ours to remove is removed."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager

from wearbuddy.files.private import sync_path
from wearbuddy.store.segment_files import Segment
from wearbuddy.store.tables import Tables


def sweep(tables: Tables) -> None:
    """Overwrites the holes, and deletes the loose segments. It can be run again after a crash at any point."""
    database = tables.database
    files = tables.segments.files
    with database.lock:
        for segment in tables.segments.select("WHERE id IN (SELECT segment FROM holes)"):
            holes = database.rows("SELECT row, jpeg_offset, jpeg_size FROM holes WHERE segment = ?", segment.id)
            files.zero(segment, holes)
            database.rows("DELETE FROM holes WHERE segment = ?", segment.id)
        for segment_id in list(tables.segments.overlong):
            for segment in tables.segments.select("WHERE id = ?", segment_id):
                if files.has_tails(segment):
                    database.void_unreported_commit()
                    files.cut_tails(segment)
            tables.segments.overlong.discard(segment_id)
        loose = database.column("SELECT id FROM loose_segments")
        if loose:
            database.void_unreported_commit()
            for segment_id in loose:
                files.remove(segment_id)
            sync_path(files.folder)
            database.rows("DELETE FROM loose_segments")


@contextmanager
def files_lock(tables: Tables, operation: int) -> Iterator[bool]:
    """A backup shares this lock while it copies, and ageing deletes no file without it. Yields whether it was had."""
    descriptor = os.open(tables.segments.files.folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        try:
            fcntl.flock(descriptor, operation)
        except BlockingIOError:
            yield False
        else:
            yield True
    finally:
        os.close(descriptor)


def unlisted(tables: Tables) -> list[int]:
    """The segments whose files hold frames that the database has never heard of, as when it is an older copy.

    One frame at the end of a known segment does not count: that is an append which a crash interrupted.
    """
    files = tables.segments.files
    # The files are looked at first, so that whatever a running service adds meanwhile is known by then.
    sizes = {id_: (files.size(id_, "frames"), files.size(id_, "index")) for id_ in files.ids()}
    with tables.database.transaction():
        known = {segment.id: segment for segment in tables.segments.select()}
        loose = set(tables.database.column("SELECT id FROM loose_segments"))
    unknown = (sizes.keys() - known.keys() - loose) & files.ids()
    longer = {id_ for id_ in sizes.keys() & known.keys() if _is_longer(known[id_], *sizes[id_])}
    return sorted(unknown | longer)


def _is_longer(segment: Segment, frames_bytes: int, index_bytes: int) -> bool:
    with_one_more = segment._replace(rows=segment.rows + 1)
    return frames_bytes > with_one_more.size("frames") or index_bytes > with_one_more.size("index")
