"""Making room under the quota by giving up old frames."""

from wearbuddy.store.compaction import keep_only
from wearbuddy.store.tables import Tables

_OLDEST_FIRST = "ORDER BY last_t + (SELECT started FROM recordings WHERE id = recording)"
_KEYFRAMES_AND_EVIDENCE = """
    SELECT id FROM frames f WHERE segment = ? AND (keyframe OR EXISTS (
        SELECT 1 FROM provenance p
        WHERE p.recording = f.recording AND p.end_t = f.t AND p.start_t = f.t AND p.owner = 'exchanges'))
"""


def thin_frames(tables: Tables) -> int:
    """Takes one step, and returns the number of frames that it cost.

    Old segments lose all but their keyframes and evidence. When none is left to thin, the oldest goes.
    """
    database = tables.database
    segments = tables.segments.select(_OLDEST_FIRST)
    if not segments:
        return 0
    if len(segments) == 1:
        (only,) = segments
        newer_half = database.column("SELECT id FROM frames WHERE segment = ? AND row >= ?", only.id, only.rows // 2)
        return keep_only(tables, only, set(newer_half))
    oldest_whole = next(iter(tables.segments.select(f"WHERE NOT thinned {_OLDEST_FIRST}")), None)
    if oldest_whole is None or oldest_whole == segments[-1]:
        return keep_only(tables, segments[0], set())
    database.rows("UPDATE segments SET thinned = 1 WHERE id = ?", oldest_whole.id)
    return keep_only(tables, oldest_whole, set(database.column(_KEYFRAMES_AND_EVIDENCE, oldest_whole.id)))
