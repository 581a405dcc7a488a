"""Notes: timed text of every source, under one word index."""

import json
from collections.abc import Iterable
from dataclasses import dataclass

from wearbuddy.records.answers import NoteSource
from wearbuddy.records.memories import Level, Note
from wearbuddy.store.database import Database, any_of
from wearbuddy.store.provenance import Provenance
from wearbuddy.store.scrubbing import mark_unscrubbed
from wearbuddy.store.spans import Span, StreamSpan

_SELECT = """
    SELECT n.id, n.recording, n.start_t, n.end_t, r.started + n.start_t, n.source, n.level, n.text, n.frames
    FROM notes n JOIN recordings r ON r.id = n.recording
"""
_OVERLAPS = "r.started + n.end_t >= ? AND r.started + n.start_t <= ?"
_INSIDE = "r.started + n.start_t >= ? AND r.started + n.end_t <= ?"


@dataclass(frozen=True)
class NewNote:
    """A note on its way into the store. It drew on its own `span`, and on any others in `drew_on`."""

    source: NoteSource
    span: StreamSpan
    text: str
    frames: tuple[int, ...] = ()
    level: Level | None = None
    drew_on: frozenset[StreamSpan] = frozenset()


class Notes:
    def __init__(self, database: Database, provenance: Provenance) -> None:
        self._database = database
        self._provenance = provenance

    def add(self, note: NewNote) -> int:
        with self._database.transaction():
            row = self._database.insert(
                "notes",
                **note.span._asdict(),
                source=note.source,
                level=note.level,
                text=note.text,
                frames=json.dumps(sorted(set(note.frames))),
            )
            self._provenance.add("notes", row, {note.span, *note.drew_on})
        return row

    def remove(self, notes: Iterable[int]) -> list[str]:
        """Deletes notes, and returns their words. Their traces go at the next scrubbing."""
        query = "DELETE FROM notes WHERE id IN (SELECT value FROM json_each(?)) RETURNING text"
        with self._database.transaction():
            texts: list[str] = self._database.column(query, json.dumps(list(notes)))
            if texts:
                mark_unscrubbed(self._database, ["notes"])
        return texts

    def within(self, span: Span, source: NoteSource | None = None) -> list[Note]:
        """The notes that overlap `span`, by their start."""
        clause = f"WHERE {_OVERLAPS} AND n.source = coalesce(?, n.source) ORDER BY r.started + n.start_t, n.id"
        return self._select(clause, *span.widened(), source)

    def summaries(self, span: Span, level: Level = "window", *, inside: bool = False) -> list[Note]:
        """The summaries of one level that overlap `span`, or lie `inside` it, oldest first."""
        times = _INSIDE if inside else _OVERLAPS
        clause = f"WHERE n.source = 'summary' AND n.level = ? AND {times} ORDER BY r.started + n.end_t"
        return self._select(clause, level, *span.widened())

    def last_summaries(self, span: Span, before: float, limit: int) -> list[Note]:
        """The last window summaries that overlap `span` and start `before` a wall time, newest first."""
        clause = f"""WHERE n.source = 'summary' AND n.level = 'window' AND {_OVERLAPS} AND r.started + n.start_t < ?
                     ORDER BY r.started + n.start_t DESC LIMIT ?"""
        return self._select(clause, *span.widened(), before, limit)

    def after(self, note: int, limit: int) -> list[Note]:
        """The notes that were added next."""
        return self._select("WHERE n.id > ? ORDER BY n.id LIMIT ?", note, limit)

    def noted_until(self, recording: int, source: NoteSource, level: Level | None = None) -> float | None:
        """The stream time at which a recording's last note of this kind ends."""
        query = "SELECT max(end_t) FROM notes WHERE recording = ? AND source = ? AND level IS ?"
        end: float | None = self._database.value(query, recording, source, level)
        return end

    def search(self, words: Iterable[str], span: Span, limit: int) -> list[Note]:
        """The notes with any of `words`, best first. Roll-ups only repeat other notes, so they are left out."""
        clause = f"""JOIN notes_words w ON w.rowid = n.id
                     WHERE notes_words MATCH ? AND ifnull(n.level, 'window') = 'window' AND {_OVERLAPS}
                     ORDER BY w.rank, n.id DESC LIMIT ?"""
        return self._select(clause, any_of(words), *span, limit)

    def drew_on(self, notes: Iterable[Note]) -> frozenset[StreamSpan]:
        """All that `notes` came from, which whatever is made of them comes from too."""
        return frozenset(span for note in notes for span in self._provenance.of("notes", note.id))

    def _select(self, clause: str, *values: object) -> list[Note]:
        rows = self._database.rows(f"{_SELECT} {clause}", *values)
        return [
            Note(
                id=id_,
                recording=recording,
                t=t,
                end_t=end_t,
                wall=wall,
                source=source,
                level=level,
                text=text,
                frames=json.loads(frames),
            )
            for id_, recording, t, end_t, wall, source, level, text, frames in rows
        ]
