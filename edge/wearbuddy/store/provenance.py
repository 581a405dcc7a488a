"""What each derived row came from. Forgetting a span removes every row that names a part of it here."""

from collections.abc import Iterable

from wearbuddy.store.database import Database
from wearbuddy.store.spans import Span, StreamSpan, overlaps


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
        """The rows that drew on `span`. All time includes rows that belong to none, such as taught photos."""
        if span == Span():
            return set(self._database.column(f"SELECT id FROM {table}"))
        query = f"SELECT row FROM provenance WHERE {overlaps('start_t', 'end_t')} AND owner = ?3"
        return set(self._database.column(query, *span.widened(), table))
