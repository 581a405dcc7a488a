"""Taking things out of the store: forgetting, which must leave no trace, and thinning, which makes room."""

import json
import sqlite3
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from wearbuddy.errors import StoreError
from wearbuddy.memory.bank_tables import BankWriter
from wearbuddy.memory.entries import Span
from wearbuddy.memory.schema import WORD_INDEXED
from wearbuddy.memory.segments import COLUMNS, Segment, SegmentFiles
from wearbuddy.records import Forgotten

_UNSCRUBBED = "unscrubbed"  # a flag: deleted rows may still be in the database's files


def _touches(recording: str, start: str, end: str) -> str:
    started = f"(SELECT started FROM recordings WHERE id = {recording})"
    return f"({started} + {end} >= :start AND {started} + {start} <= :end)"


class Eraser:
    """A segment is replaced, never edited, so that a crash leaves either the old one or the new."""

    def __init__(
        self,
        database: sqlite3.Connection,
        files: SegmentFiles,
        bank: BankWriter,
        transaction: Callable[[], AbstractContextManager[None]],
    ) -> None:
        self._database, self._files, self._bank, self._transaction = database, files, bank, transaction

    def forget(self, span: Span, keep_recording: int | None) -> Forgotten:
        times = span.widened()._asdict()
        with self._erasing():
            overlap = _touches("recording", "start_t", "end_t")
            summaries = self._run(f"DELETE FROM summaries WHERE {overlap}", times).rowcount
            self._run(f"DELETE FROM gaps WHERE {overlap}", times)
            # What was taught from files belongs to no time, so only forgetting everything takes it.
            clips = self._run(
                f"SELECT id FROM bank_clips WHERE :everything OR {overlap}", times | {"everything": span == Span()}
            ).fetchall()
            self._bank.remove_clips({clip for (clip,) in clips})
            answers, frames = self._forget_exchanges(times), 0
            for segment in self._segments(f"WHERE {_touches('recording', 'first_t', 'last_t')}", times):
                outside = f"segment = :segment AND NOT {_touches('recording', 't', 't')}"
                frames += self._keep(segment, self._ids(outside, times | {"segment": segment.id}))
            self._run(
                """DELETE FROM recordings WHERE id IS NOT ? AND id NOT IN (
                       SELECT recording FROM segments UNION SELECT recording FROM summaries
                       UNION SELECT recording FROM gaps UNION SELECT recording FROM exchanges
                       UNION SELECT frame >> 32 FROM exchange_sources
                       UNION SELECT ifnull(recording, 0) FROM bank_clips)""",
                [keep_recording],
            )
        return Forgotten(frames=frames, summaries=summaries, answers=answers, bank_clips=len(clips))

    def forget_clips(self, clips: set[int]) -> None:
        with self._erasing():
            self._bank.remove_clips(clips)

    @contextmanager
    def _erasing(self) -> Iterator[None]:
        try:
            with self._transaction():
                self._run("INSERT OR IGNORE INTO flags VALUES (?)", [_UNSCRUBBED])
                yield
        finally:
            self.finish()

    def thin(self) -> int:
        """Old segments lose all but their keyframes and evidence. When none is left to thin, the oldest goes."""
        by_age = "ORDER BY last_t + (SELECT started FROM recordings WHERE id = recording)"
        segments = self._segments(by_age)
        whole = self._segments(f"WHERE NOT thinned {by_age}")
        if not segments:
            return 0
        if whole and whole[0] != segments[-1]:
            segment = whole[0]
            kept = self._ids("segment = ? AND (keyframe OR id IN (SELECT frame FROM exchange_sources))", [segment.id])
        elif len(segments) > 1:
            segment, kept = segments[0], set()
        else:
            segment = segments[0]
            kept = self._ids("segment = ? AND row >= ?", [segment.id, segment.rows // 2])
        try:
            with self._transaction():
                return self._keep(segment, kept, thinned=len(segments) > 1)
        finally:
            self.finish()

    def finish(self) -> None:
        """Removes what no commit accounts for. It also completes an erasure that a crash interrupted."""
        self._files.keep_only(self._segments(""))
        if not self._run("SELECT 1 FROM flags WHERE name = ?", [_UNSCRUBBED]).fetchall():
            return
        with self._transaction():
            for table in WORD_INDEXED:
                self._run(f"INSERT INTO {table}_words ({table}_words) VALUES ('rebuild')")
            self._database.commit()
            self._run("VACUUM")
            if self._run("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()[0][0]:
                raise StoreError(
                    "Another program is reading the memory, so its log cannot be wiped. Close that and retry."
                )
            self._run("DELETE FROM flags WHERE name = ?", [_UNSCRUBBED])

    def _forget_exchanges(self, times: dict[str, float]) -> int:
        """Those asked in the span or answered from it, and their follow-ups, which repeat their words."""
        rows = self._run(
            f"""SELECT id, question_id, record, {_touches("recording", "t", "t")} OR id IN (
                    SELECT exchange FROM exchange_sources WHERE {_touches("frame >> 32", "t", "t")})
                FROM exchanges ORDER BY id""",
            times,
        ).fetchall()
        gone: dict[str, bool] = {}
        count = 0
        for row, question, record, inside in rows:
            base = json.loads(record)["answer"]["base"]
            gone[question] = bool(inside) or (base is not None and gone.get(str(base), False))
            if gone[question]:
                count += self._run("DELETE FROM exchanges WHERE id = ?", [row]).rowcount
        return count

    def _keep(self, segment: Segment, kept: Collection[int], *, thinned: bool = False) -> int:
        """Returns how many frames were removed."""
        self._run("UPDATE segments SET thinned = max(thinned, ?) WHERE id = ?", [thinned, segment.id])
        if len(kept) == segment.rows:
            return 0
        query = "SELECT id, t, row, jpeg_offset, jpeg_size FROM frames WHERE segment = ? ORDER BY row"
        if rows := [row for row in self._run(query, [segment.id]).fetchall() if row[0] in kept]:
            target = self._run(
                """INSERT INTO segments (recording, views, dimensions, thinned, rows, jpeg_bytes, first_t, last_t)
                   SELECT recording, views, dimensions, thinned, ?, ?, ?, ? FROM segments WHERE id = ?""",
                [len(rows), sum(row[4] for row in rows), rows[0][1], rows[-1][1], segment.id],
            ).lastrowid
            assert target is not None
            self._files.copy(segment, target, [row[2:] for row in rows])
            offset = 0
            for place, (frame, *_, size) in enumerate(rows):
                self._run(
                    "UPDATE frames SET segment = ?, row = ?, jpeg_offset = ? WHERE id = ?",
                    [target, place, offset, frame],
                )
                offset += size
        self._run("DELETE FROM frames WHERE segment = ?", [segment.id])
        self._run("DELETE FROM segments WHERE id = ?", [segment.id])
        return segment.rows - len(rows)

    def _segments(self, clause: str, values: Any = ()) -> list[Segment]:
        return [Segment(*row) for row in self._run(f"SELECT {COLUMNS} FROM segments {clause}", values)]

    def _ids(self, condition: str, values: Any) -> set[int]:
        return {frame for (frame,) in self._run(f"SELECT id FROM frames WHERE {condition}", values)}

    def _run(self, query: str, values: Any = ()) -> sqlite3.Cursor:
        return self._database.execute(query, values)
