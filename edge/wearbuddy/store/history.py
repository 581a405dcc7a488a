"""The questions asked, with their answers and the wearer's feedback."""

import json
from collections.abc import Iterable

from pydantic import Field

from wearbuddy.errors import NotFound
from wearbuddy.records.answers import Answer, Feedback, PastAnswer, QuestionId
from wearbuddy.records.record import Record
from wearbuddy.store.database import Database, any_of
from wearbuddy.store.frames import recording_of
from wearbuddy.store.provenance import Provenance
from wearbuddy.store.recordings import Recordings
from wearbuddy.store.spans import StreamSpan


class Exchange(Record):
    """An answer as the history keeps it. `reply` is the answer without its words on when the thing was seen."""

    answer: Answer
    reply: str
    recording: int
    feedback: Feedback | None = None
    row: int = Field(0, exclude=True, description="its id in the store, once it is stored")

    def record(self) -> PastAnswer:
        return PastAnswer(**dict(self.answer), feedback=self.feedback)

    @property
    def correction(self) -> str | None:
        return self.feedback.answer if self.feedback else None

    @property
    def trusted_answer(self) -> str:
        """The wearer's correction if there is one, and nothing if the answer was only marked wrong."""
        if self.correction:
            return self.correction
        marked_wrong = self.feedback is not None and not self.feedback.right
        return "" if marked_wrong else self.reply

    @property
    def text(self) -> str:
        """The words by which it is found."""
        return f"{self.answer.rephrased} {self.trusted_answer}"


class History:
    def __init__(self, database: Database, recordings: Recordings, provenance: Provenance) -> None:
        self._database = database
        self._recordings = recordings
        self._provenance = provenance

    def add(self, exchange: Exchange, drew_on: Iterable[StreamSpan], subjects: Iterable[str] = ()) -> None:
        """`subjects` are the names of those in the bank that it speaks of."""
        with self._database.transaction():
            row = self._database.insert(
                "exchanges",
                recording=exchange.recording,
                t=exchange.answer.at,
                question_id=str(exchange.answer.id),
                record=exchange.model_dump_json(),
                text=exchange.text,
            )
            asked = StreamSpan(exchange.recording, exchange.answer.at, exchange.answer.at)
            self._provenance.add("exchanges", row, {asked, *drew_on})
            for name in subjects:
                link = "INSERT OR IGNORE INTO exchange_subjects SELECT ?, id FROM bank_subjects WHERE name = ?"
                self._database.rows(link, row, name)

    def add_feedback(self, question: QuestionId | None, feedback: Feedback) -> Exchange:
        """Marks the latest answer with that id, or the latest of all."""
        wanted = None if question is None else str(question)
        with self._database.transaction():
            found = self._select("WHERE question_id = coalesce(?, question_id) ORDER BY id DESC LIMIT 1", wanted)
            if not found:
                raise NotFound(f"No answer has the id {wanted}." if wanted else "Nothing has been answered yet.")
            exchange = found[0].model_copy(update={"feedback": feedback})
            self._database.rows(
                "UPDATE exchanges SET record = ?, text = ? WHERE id = ?",
                exchange.model_dump_json(),
                exchange.text,
                exchange.row,
            )
        return exchange

    def next_question_id(self) -> str:
        """An id that was never given out before."""
        last = self._database.value("SELECT seq FROM sqlite_sequence WHERE name = 'exchanges'") or 0
        return str(last + 1)

    def newest(self, limit: int | None = None) -> list[Exchange]:
        """The newest exchanges, oldest first."""
        return self._select("ORDER BY id DESC LIMIT ?", limit or -1)

    def after(self, row: int, limit: int) -> list[Exchange]:
        """The exchanges that were added next."""
        following = "SELECT id FROM exchanges WHERE id > ? ORDER BY id LIMIT ?"
        return self._select(f"WHERE id IN ({following}) ORDER BY id DESC", row, limit)

    def older(self, words: Iterable[str], skip: int, limit: int) -> list[Exchange]:
        """Behind the newest `skip` exchanges: the next `limit`, and the newest `limit` that mention one of `words`."""
        return self._select(
            """WHERE id IN (SELECT id FROM exchanges ORDER BY id DESC LIMIT ?3 OFFSET ?2)
                  OR id IN (SELECT rowid FROM exchanges_words WHERE exchanges_words MATCH ?1
                            AND rowid <= (SELECT id FROM exchanges ORDER BY id DESC LIMIT 1 OFFSET ?2)
                            ORDER BY rowid DESC LIMIT ?3)
               ORDER BY id DESC""",
            any_of(words),
            skip,
            limit,
        )

    def drew_on(self, exchange: Exchange) -> frozenset[StreamSpan]:
        return self._provenance.of("exchanges", exchange.row)

    def subjects_of(self, exchange: Exchange) -> frozenset[str]:
        query = "SELECT name FROM exchange_subjects JOIN bank_subjects ON id = subject WHERE exchange = ?"
        return frozenset(self._database.column(query, exchange.row))

    def _select(self, newest_first: str, *values: object) -> list[Exchange]:
        rows = self._database.rows(f"SELECT id, record FROM exchanges {newest_first}", *values)
        starts = self._recordings.starts()
        exchanges = []
        for row, record in reversed(rows):
            fields = json.loads(record)
            for evidence in fields["answer"]["evidence"]:
                # The clock may have stepped since the answer was given.
                evidence["wall"] = starts[recording_of(evidence["frame"])] + evidence["t"]
            exchanges.append(Exchange(**fields, row=row))
        return exchanges
