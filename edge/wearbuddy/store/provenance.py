"""What each derived row came from. Forgetting a span removes every row that names a part of it here."""

from collections.abc import Iterable

from wearbuddy.store.database import Database
from wearbuddy.store.spans import Span, StreamSpan


class Provenance:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, table: str, row: int, spans: Iterable[StreamSpan]) -> None:
        """Records that a row drew on `spans`. Call it in the transaction that adds the row."""
        for span in spans:
            self._database.rows("INSERT OR IGNORE INTO provenance VALUES (?, ?, ?, ?, ?)", table, row, *span)

    def of(self, table: str, row: int) -> frozenset[StreamSpan]:
        query = "SELECT recording, start_t, end_t FROM provenance WHERE owner = ? AND row = ?"
        return frozenset(StreamSpan(*fields) for fields in self._database.rows(query, table, row))

    def rows_from(self, table: str, span: Span) -> set[int]:
        """The rows that drew on `span`."""
        query = """SELECT row FROM recordings r CROSS JOIN provenance p INDEXED BY provenance_by_time
                   WHERE p.recording = r.id AND end_t >= ?1 - r.started AND start_t <= ?2 - r.started AND owner = ?3"""
        return set(self._database.column(query, *span.widened(), table))

    def detach(self, table: str, rows: Iterable[int]) -> None:
        """Lets rows outlive all that they drew on."""
        for row in rows:
            self._database.rows("DELETE FROM provenance WHERE owner = ? AND row = ?", table, row)

    def newest(self) -> float:
        """The last wall time that any row drew on, or 0."""
        query = "SELECT max(started + (SELECT max(end_t) FROM provenance WHERE recording = id)) FROM recordings"
        return float(self._database.value(query) or 0)
