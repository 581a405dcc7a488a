"""Taking frames out of a segment. It is replaced, never edited, so that a crash leaves the old one or the new."""

from collections.abc import Collection

from wearbuddy.store.segment_files import Place, Segment
from wearbuddy.store.tables import Tables


def keep_only(tables: Tables, segment: Segment, kept: Collection[int]) -> int:
    """Removes a segment's other frames, and returns how many. Its old files stay until `sweep`, after the commit."""
    if len(kept) == segment.rows:
        return 0
    if kept:
        _move_to_new_segment(tables, segment, kept)
    tables.database.rows("DELETE FROM frames WHERE segment = ?", segment.id)
    tables.database.rows("DELETE FROM segments WHERE id = ?", segment.id)
    return segment.rows - len(kept)


def sweep(tables: Tables) -> None:
    """Removes from the segment files what no commit accounts for."""
    tables.segments.files.keep_only(tables.segments.select())


def _move_to_new_segment(tables: Tables, segment: Segment, kept: Collection[int]) -> None:
    database = tables.database
    query = "SELECT id, t, row, jpeg_offset, jpeg_size FROM frames WHERE segment = ? ORDER BY row"
    places: dict[int, Place] = {}
    times = []
    for frame, t, *place in database.rows(query, segment.id):
        if frame in kept:
            places[frame] = Place(*place)
            times.append(t)
    target = database.value(
        """INSERT INTO segments (recording, views, dimensions, thinned, rows, jpeg_bytes, first_t, last_t)
           SELECT recording, views, dimensions, thinned, ?, ?, ?, ? FROM segments WHERE id = ? RETURNING id""",
        len(places),
        sum(place.jpeg_size for place in places.values()),
        times[0],
        times[-1],
        segment.id,
    )
    tables.segments.files.copy(segment, target, list(places.values()))
    offset = 0
    for row, (frame, place) in enumerate(places.items()):
        database.rows(
            "UPDATE frames SET segment = ?, row = ?, jpeg_offset = ? WHERE id = ?", target, row, offset, frame
        )
        offset += place.jpeg_size
