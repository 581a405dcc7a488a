"""What forgetting, an export and the quota do with each table. A test fails for a table that has no rule.

Each step of forgetting returns the number of rows that it removed.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from wearbuddy.files.archive import Member
from wearbuddy.store import exporting
from wearbuddy.store.ageing import Room, age_frames
from wearbuddy.store.spans import Span, overlaps
from wearbuddy.store.tables import Tables


def by_provenance(table: str) -> Callable[[Tables, Span], int]:
    """The step for a table of derived rows: each goes if any span that it drew on is touched."""

    def forget(tables: Tables, span: Span) -> int:
        rows = tables.provenance.rows_from(table, span)
        for row in rows:
            tables.database.rows(f"DELETE FROM {table} WHERE id = ?", row)
        return len(rows)

    return forget


def forget_notes(tables: Tables, span: Span) -> int:
    """A summary or a reading may cover frames beside the span too. Those are to be described again."""
    for note in tables.notes.with_ids(tables.provenance.rows_from("notes", span), private_too=True):
        if note.source in ("summary", "read"):
            tables.undescribed.add_beside(span, note)
    return by_provenance("notes")(tables, span)


def forget_clips(tables: Tables, span: Span) -> int:
    clips = tables.provenance.rows_from("bank_clips", span)
    if clips:
        tables.bank.remove_clips(clips)
    return len(clips)


def forget_gaps(tables: Tables, span: Span) -> int:
    query = f"DELETE FROM gaps WHERE {overlaps('start_t', 'end_t')} RETURNING 1"
    return len(tables.database.rows(query, *span.widened()))


def forget_frames(tables: Tables, span: Span) -> int:
    touched = tables.segments.select(f"WHERE {overlaps('first_t', 'last_t')}", *span.widened())
    return sum(tables.segments.remove_frames(segment.id, overlaps("t", "t"), *span.widened()) for segment in touched)


def forget_empty_recordings(tables: Tables, _span: Span) -> int:
    """A recording's source and start are themselves a memory, so it goes with the last row that needs it."""
    users = tables.database.rows(
        """SELECT m.name, k."from" FROM sqlite_master m, pragma_foreign_key_list(m.name) k
           WHERE m.type = 'table' AND k."table" = 'recordings' AND k.on_delete != 'CASCADE'"""
    )
    unused = [f"NOT EXISTS (SELECT 1 FROM {table} WHERE {column} = recordings.id)" for table, column in users]
    query = f"DELETE FROM recordings WHERE id IS NOT ? AND {' AND '.join(unused)} RETURNING 1"
    return len(tables.database.rows(query, tables.recordings.open))


class NoStep(NamedTuple):
    """The table needs no step of its own."""

    because: str


class Rule(NamedTuple):
    forget: Callable[[Tables, Span], int] | NoStep
    export: Callable[[Tables], Iterator[Member]] | NoStep
    quota: Callable[[Tables, Room], int | None] | NoStep


def _part_of(table: str) -> Rule:
    follows = NoStep(f"its rows come and go with those of {table}")
    return Rule(forget=follows, export=follows, quota=follows)


_SMALL = NoStep("it is small beside the frames: it counts towards the quota, and is never given up")
_CACHE = _part_of("frames")._replace(quota=NoStep("ageing gives its rows up before any frame"))
_NOTHING_SEEN = NoStep("it holds work that is under way, and nothing that was seen or said")
_BOOKKEEPING = Rule(_NOTHING_SEEN, _NOTHING_SEEN, _NOTHING_SEEN)

# Forgetting goes through them in this order, so a table comes before those that its rows refer to.
RULES = {
    "notes": Rule(forget_notes, exporting.export_notes, _SMALL),
    "meanings": _part_of("notes"),
    "exchanges": Rule(by_provenance("exchanges"), exporting.export_history, _SMALL),
    "exchange_subjects": _part_of("exchanges"),
    "explanations": Rule(
        by_provenance("explanations"),
        exporting.export_explanations,
        NoStep("ageing gives old ones up before any frame"),
    ),
    "alerts": Rule(by_provenance("alerts"), exporting.export_alerts, _SMALL),
    "watches": Rule(by_provenance("watches"), exporting.export_watches, _SMALL),
    "whereabouts": Rule(by_provenance("whereabouts"), exporting.export_whereabouts, _SMALL),
    "stays": Rule(by_provenance("stays"), exporting.export_stays, _SMALL),
    "handled": Rule(by_provenance("handled"), exporting.export_handled, _SMALL),
    "bank_clips": Rule(forget_clips, exporting.export_bank, NoStep("only the wearer removes a lesson")),
    "bank_entries": _part_of("bank_clips"),
    "bank_pictures": _part_of("bank_clips"),
    "bank_subjects": _part_of("bank_clips"),
    "provenance": Rule(NoStep("a trigger removes a row's provenance with it"), exporting.export_provenance, _SMALL),
    "gaps": Rule(forget_gaps, exporting.export_gaps, _SMALL),
    "frames": Rule(forget_frames, exporting.export_frames, age_frames),
    "segments": _part_of("frames"),
    "boxes": _CACHE,
    "tokens": _CACHE,
    "recordings": Rule(forget_empty_recordings, exporting.export_recordings, _SMALL),
    "imports": _part_of("recordings"),
    "sensed": _part_of("recordings"),
    "undescribed": _BOOKKEEPING,
    "erasures": _BOOKKEEPING,
    "holes": _BOOKKEEPING,
    "loose_segments": _BOOKKEEPING,
    "flags": _BOOKKEEPING,
}
