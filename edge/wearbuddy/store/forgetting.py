"""How each kind of row is forgotten, and how its traces are scrubbed. Each step returns the rows that it removed."""

from collections.abc import Callable

from wearbuddy.errors import StoreError
from wearbuddy.store.compaction import keep_only
from wearbuddy.store.database import Database
from wearbuddy.store.spans import Span, overlaps
from wearbuddy.store.tables import Tables

UNSCRUBBED = "unscrubbed"  # a flag: deleted rows may still be in the database's files


def by_provenance(table: str) -> Callable[[Tables, Span], int]:
    """The step for a table of derived rows: each goes if any span that it drew on is touched."""

    def forget(tables: Tables, span: Span) -> int:
        rows = tables.provenance.rows_from(table, span)
        for row in rows:
            tables.database.rows(f"DELETE FROM {table} WHERE id = ?", row)
        return len(rows)

    return forget


def forget_clips(tables: Tables, span: Span) -> int:
    clips = tables.provenance.rows_from("bank_clips", span)
    tables.bank.remove_clips(clips)
    return len(clips)


def forget_gaps(tables: Tables, span: Span) -> int:
    query = f"DELETE FROM gaps WHERE {overlaps('start_t', 'end_t')} RETURNING 1"
    return len(tables.database.rows(query, *span.widened()))


def forget_frames(tables: Tables, span: Span) -> int:
    outside = f"SELECT id FROM frames WHERE segment = ?3 AND NOT {overlaps('t', 't')}"
    removed = 0
    for segment in tables.segments.select(f"WHERE {overlaps('first_t', 'last_t')}", *span.widened()):
        kept = set(tables.database.column(outside, *span.widened(), segment.id))
        removed += keep_only(tables, segment, kept)
    return removed


def forget_empty_recordings(tables: Tables, _span: Span) -> int:
    """A recording's source and start are themselves a memory, so it goes with the last row that names it."""
    users = tables.database.rows(
        """SELECT m.name, k."from" FROM sqlite_master m, pragma_foreign_key_list(m.name) k
           WHERE m.type = 'table' AND k."table" = 'recordings'"""
    )
    unused = [f"NOT EXISTS (SELECT 1 FROM {table} WHERE {column} = recordings.id)" for table, column in users]
    query = f"DELETE FROM recordings WHERE id IS NOT ? AND {' AND '.join(unused)} RETURNING 1"
    return len(tables.database.rows(query, tables.recordings.open))


def scrub(database: Database) -> None:
    """Wipes deleted rows from the word indexes, the free pages and the log, if an erasure has left any."""
    if not database.flag(UNSCRUBBED):
        return
    for index in database.word_indexes():
        database.rows(f"INSERT INTO {index} ({index}) VALUES ('rebuild')")
    database.rows("VACUUM")
    blocked = database.value("PRAGMA wal_checkpoint(TRUNCATE)")
    if blocked:
        raise StoreError("Another program is reading the memory, so its log cannot be wiped. Close that and retry.")
    database.set_flag(UNSCRUBBED, False)
