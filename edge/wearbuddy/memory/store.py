"""The store's one writer. Files are written before the rows that point into them."""

import fcntl
import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from wearbuddy.bank.entries import Merge
from wearbuddy.errors import NotFound, StoreError, Unavailable
from wearbuddy.memory.bank_tables import BankWriter
from wearbuddy.memory.entries import Exchange, Observation, Span, Summary
from wearbuddy.memory.erasing import Eraser
from wearbuddy.memory.reader import StoreReader
from wearbuddy.memory.schema import DATABASE, recording_of
from wearbuddy.memory.segments import COLUMNS, ROWS, Segment
from wearbuddy.records import Feedback, Forgotten, QuestionId

_OWN_NAMES = (DATABASE, "segments", "token", "service.json", "cores.lock", "keys", "tls", "sent.")


class Store(StoreReader):
    """A store that is not `durable` skips the waits that guard against a power cut."""

    def __init__(self, folder: Path, *, durable: bool = True) -> None:
        self._folder_lock = _lock_folder(folder)
        try:
            super().__init__(folder, writable=True)
        except StoreError:
            os.close(self._folder_lock)
            raise
        self._durable = durable
        self.epoch = 0  # raised by each forgetting
        self._database.execute(f"PRAGMA synchronous = {'FULL' if durable else 'OFF'}")
        self._files.folder.mkdir(mode=0o700, exist_ok=True)
        self.bank: BankWriter = BankWriter(self._all, self._transaction)
        self._eraser = Eraser(self._database, self._files, self.bank, self._transaction)
        self._eraser.finish()

    def close(self) -> None:
        super().close()
        os.close(self._folder_lock)

    def begin_recording(self, source: str, started: float, encoder: str, live: tuple[str, float] | None = None) -> int:
        """`live` is the boot's id, and its uptime at stream time 0."""
        boot, uptime = live or (None, None)
        with self._transaction():
            printable = source.encode(errors="replace").decode()  # a file's name need not be UTF-8
            return self._insert(
                "recordings", source=printable, started=started, encoder=encoder, boot=boot, uptime=uptime
            )

    def anchor(self, boot: str, booted: float) -> None:
        """Dates this boot's recordings by when the clock now says that it began, but never before older ones."""
        with self._transaction():
            for recording, uptime in self._all("SELECT id, uptime FROM recordings WHERE boot = ? ORDER BY id", boot):
                self._database.execute(
                    """UPDATE recordings SET started = max(?2, coalesce((
                           SELECT max(r.started + s.last_t) + 0.01
                           FROM segments s JOIN recordings r ON r.id = s.recording WHERE r.id < ?1), ?2))
                       WHERE id = ?1""",
                    (recording, booted + uptime),
                )

    def set_flag(self, name: str, raised: bool) -> None:
        with self._transaction():
            query = "INSERT OR IGNORE INTO flags VALUES (?)" if raised else "DELETE FROM flags WHERE name = ?"
            self._database.execute(query, (name,))

    def add_gap(self, recording: int, start_t: float, end_t: float, reason: str) -> None:
        with self._transaction():
            self._insert("gaps", recording=recording, start_t=start_t, end_t=end_t, reason=reason)

    @contextmanager
    def still_in(self, epoch: int) -> Iterator[None]:
        """For keeping the result of work that began in `epoch`, and may rest on what has been forgotten since."""
        with self._lock:
            if epoch != self.epoch:
                raise Unavailable("Something was forgotten meanwhile, so the result was dropped. Try again.")
            yield

    def forget(self, span: Span, *, keep_recording: int | None = None) -> Forgotten:
        with self._lock:
            self.epoch += 1
            return self._eraser.forget(span, keep_recording)

    def forget_subject(self, name: str) -> None:
        with self._lock:
            self.epoch += 1
            self._eraser.forget_clips({clip.id for clip in self.bank.subject(name).clips})

    def keep(self, result: Summary | Merge) -> None:
        """What background work gave."""
        if isinstance(result, Merge):
            self.bank.merge(result)
        else:
            self.add_summary(result)

    @property
    def bytes_used(self) -> int:
        (files,) = self._all("SELECT total(jpeg_bytes + 2 * rows * views * dimensions) FROM segments")[0]
        return int(files) + (self.folder / DATABASE).stat().st_size

    def thin(self) -> int:
        """Frees some room, and returns how many frames that cost."""
        with self._lock:
            return self._eraser.thin()

    def add_frame(self, seen: Observation) -> None:
        recording = recording_of(seen.frame)
        with self._transaction():
            segment = self._open_segment(recording, seen)
            self._files.append(segment, seen.jpeg, seen.vectors)
            if self._durable:
                self._files.sync(segment.id)
            self._insert(
                "frames",
                id=seen.frame,
                recording=recording,
                t=seen.t,
                keyframe=seen.keyframe,
                gaze_x=seen.gaze and seen.gaze[0],
                gaze_y=seen.gaze and seen.gaze[1],
                segment=segment.id,
                row=segment.rows,
                jpeg_offset=segment.jpeg_bytes,
                jpeg_size=len(seen.jpeg),
            )
            self._database.execute(
                "UPDATE segments SET rows = rows + 1, jpeg_bytes = jpeg_bytes + ?, last_t = ? WHERE id = ?",
                (len(seen.jpeg), seen.t, segment.id),
            )

    def add_summary(self, summary: Summary) -> None:
        with self._transaction():
            row = self._insert(
                "summaries",
                recording=summary.recording,
                level=summary.level,
                start_t=summary.start_t,
                end_t=summary.end_t,
                text=summary.text,
            )
            for frame in set(summary.frames):
                self._insert("summary_sources", summary=row, frame=frame)

    def add_exchange(self, exchange: Exchange) -> None:
        with self._transaction():
            row = self._insert(
                "exchanges",
                recording=exchange.recording,
                t=exchange.answer.at,
                question_id=str(exchange.answer.id),
                record=exchange.model_dump_json(),
                text=exchange.text,
            )
            for frame, t in {(evidence.frame, evidence.t) for evidence in exchange.answer.evidence}:
                self._insert("exchange_sources", exchange=row, frame=frame, t=t)

    def add_feedback(self, question: QuestionId | None, feedback: Feedback) -> Exchange:
        """On the latest answer with that id, or on the latest of all."""
        clause, values = ("", ()) if question is None else ("WHERE question_id = ?", (str(question),))
        with self._transaction():
            found = self._all(f"SELECT id FROM exchanges {clause} ORDER BY id DESC LIMIT 1", *values)
            if not found:
                raise NotFound(
                    "Nothing has been answered yet." if question is None else f"No answer has the id {question}."
                )
            exchange = self._exchanges("WHERE id = ?", found[0][0])[0].model_copy(update={"feedback": feedback})
            self._database.execute(
                "UPDATE exchanges SET record = ?, text = ? WHERE id = ?",
                (exchange.model_dump_json(), exchange.text, found[0][0]),
            )
        return exchange

    def next_question_id(self) -> str:
        """Never one that was given out before."""
        last = self._all("SELECT seq FROM sqlite_sequence WHERE name = 'exchanges'")
        return str(last[0][0] + 1 if last else 1)

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        try:
            with self._lock, self._database:
                yield
        except (OSError, sqlite3.OperationalError) as error:
            raise StoreError(f"Cannot write to the memory in {self.folder}: {error}. Check the free space.") from error

    def _insert(self, table: str, **values: object) -> int:
        query = f"INSERT INTO {table} ({', '.join(values)}) VALUES ({', '.join('?' * len(values))})"
        return self._database.execute(query, tuple(values.values())).lastrowid or 0

    def _open_segment(self, recording: int, seen: Observation) -> Segment:
        last = self._all(
            f"SELECT {COLUMNS}, thinned FROM segments WHERE recording = ? ORDER BY last_t DESC LIMIT 1", recording
        )
        if last and (segment := Segment(*last[0][:-1])).rows < ROWS and not last[0][-1]:
            return segment
        views, dimensions = seen.vectors.shape
        id_ = self._insert(
            "segments", recording=recording, views=views, dimensions=dimensions, first_t=seen.t, last_t=seen.t
        )
        return Segment(id_, views, dimensions, 0, 0)


def _lock_folder(folder: Path) -> int:
    """The kernel drops the lock with its holder, however that ends."""
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        # A folder that holds other things too is not ours to close. The files in it are private either way.
        if all(path.name.startswith(_OWN_NAMES) for path in folder.iterdir()):
            folder.chmod(0o700)
        descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    except OSError as error:
        raise StoreError(f"Cannot keep a memory in {folder}: {error.strerror}. Choose another folder.") from error
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError as error:
        os.close(descriptor)
        raise StoreError(f"Another wearbuddy is using {folder}. Stop it, or set another WEARBUDDY_HOME.") from error
    return descriptor
