"""Recordings and their gaps.

Rows hold stream seconds. A row's wall time is its recording's `started` plus its own, so that correcting the clock is
one update. A live recording also keeps its boot and the uptime at which it began, from which `started` follows.
"""

from wearbuddy.records.memories import Stretch
from wearbuddy.store.database import Database
from wearbuddy.store.spans import Span, StreamSpan


class Recordings:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.open: int | None = None  # the one that frames are being added to
        self._open_row: list[tuple[object, ...]] = []

    def begin(self, source: str, started: float, encoder: str, live: tuple[str, float] | None = None) -> int:
        """Opens a new recording. `live` is the boot's id, and its uptime at stream time 0."""
        self.open = self.add(source, started, encoder, live)
        self._hold_open_row()
        return self.open

    def add(self, source: str, started: float, encoder: str, live: tuple[str, float] | None = None) -> int:
        """Enters a recording, and leaves the open one as it is."""
        boot, uptime = live or (None, None)
        printable = source.encode(errors="replace").decode()  # a file's name need not be UTF-8
        return self._database.insert(
            "recordings", source=printable, started=started, encoder=encoder, boot=boot, uptime=uptime
        )

    def enter_open_again(self) -> None:
        """Lets the open recording go on in a database that has been replaced by an empty one."""
        for row in self._open_row:
            self._database.rows("INSERT INTO recordings VALUES (?, ?, ?, ?, ?, ?)", *row)

    def starts(self) -> dict[int, float]:
        """The wall time at which each recording began."""
        return dict(self._database.rows("SELECT id, started FROM recordings"))

    def wall_span(self, span: StreamSpan) -> Span:
        started: float = self._database.value("SELECT started FROM recordings WHERE id = ?", span.recording)
        return Span(started + span.start_t, started + span.end_t)

    def anchor(self, boot: str, booted: float) -> None:
        """Dates this boot's recordings by when the clock now says that it began, but never before older ones."""
        with self._database.transaction():
            own = self._database.rows("SELECT id, uptime FROM recordings WHERE boot = ? ORDER BY id", boot)
            for recording, uptime in own:
                self._database.rows(
                    """UPDATE recordings SET started = max(?2, coalesce((
                           SELECT max(r.started + s.last_t) + 0.01
                           FROM segments s JOIN recordings r ON r.id = s.recording WHERE r.id < ?1), ?2))
                       WHERE id = ?1""",
                    recording,
                    booted + uptime,
                )
        self._hold_open_row()

    def go_on_with(self, recording: int, encoder: str) -> None:
        """Says which encoder indexes the rest of a recording's frames."""
        self._database.rows("UPDATE recordings SET encoder = ? WHERE id = ?", encoder, recording)

    def add_gap(self, gap: StreamSpan, reason: str) -> None:
        self._database.insert("gaps", **gap._asdict(), reason=reason)

    def gaps(self, span: Span) -> list[Stretch]:
        rows = self._database.rows(
            """SELECT r.started + start_t, r.started + end_t, start_t, reason
               FROM gaps JOIN recordings r ON r.id = recording
               WHERE r.started + end_t >= ? AND r.started + start_t <= ? ORDER BY 1""",
            *span,
        )
        return [Stretch(kind="gap", start=start, end=end, t=t, text=reason) for start, end, t, reason in rows]

    def _hold_open_row(self) -> None:
        """Keeps a copy, since the database may be unreadable by the time that everything is forgotten."""
        self._open_row = self._database.rows("SELECT * FROM recordings WHERE id = ?", self.open)
