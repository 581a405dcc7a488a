"""The store's tables, and opening its database.

Times in rows are stream seconds. A row's wall time is its recording's `started` plus its own, so
that correcting the clock is one update. A live recording also notes its boot and the uptime at which it began,
from which `started` can be worked out again. A frame's id carries its recording in the upper 32 bits.
"""

import sqlite3
from pathlib import Path

from wearbuddy.errors import StoreError

FORMAT = 1
DATABASE = "memory.sqlite3"
WORD_INDEXED = ("summaries", "exchanges")

_TABLES = """
CREATE TABLE recordings (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    source TEXT NOT NULL,
    started REAL NOT NULL,
    encoder TEXT NOT NULL,
    boot TEXT,
    uptime REAL
);
CREATE TABLE gaps (
    recording INTEGER NOT NULL REFERENCES recordings,
    start_t REAL NOT NULL,
    end_t REAL NOT NULL,
    reason TEXT NOT NULL
);
CREATE TABLE flags (name TEXT PRIMARY KEY);
CREATE TABLE segments (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    recording INTEGER NOT NULL REFERENCES recordings,
    views INTEGER NOT NULL,
    dimensions INTEGER NOT NULL,
    rows INTEGER NOT NULL DEFAULT 0,
    jpeg_bytes INTEGER NOT NULL DEFAULT 0,
    thinned INTEGER NOT NULL DEFAULT 0,
    first_t REAL NOT NULL,
    last_t REAL NOT NULL
);
CREATE TABLE frames (
    id INTEGER PRIMARY KEY,
    recording INTEGER NOT NULL REFERENCES recordings,
    t REAL NOT NULL,
    keyframe INTEGER NOT NULL,
    gaze_x REAL,
    gaze_y REAL,
    segment INTEGER NOT NULL REFERENCES segments,
    row INTEGER NOT NULL,
    jpeg_offset INTEGER NOT NULL,
    jpeg_size INTEGER NOT NULL
);
CREATE INDEX frames_by_time ON frames (recording, t);
CREATE INDEX segments_by_time ON segments (recording, last_t);
CREATE UNIQUE INDEX frames_by_place ON frames (segment, row);

CREATE TABLE summaries (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    recording INTEGER NOT NULL REFERENCES recordings,
    level TEXT NOT NULL,
    start_t REAL NOT NULL,
    end_t REAL NOT NULL,
    text TEXT NOT NULL
);
CREATE INDEX summaries_by_time ON summaries (recording, level, end_t);
CREATE TABLE summary_sources (
    summary INTEGER NOT NULL REFERENCES summaries ON DELETE CASCADE,
    frame INTEGER NOT NULL,
    PRIMARY KEY (summary, frame)
) WITHOUT ROWID;

CREATE TABLE exchanges (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    recording INTEGER NOT NULL REFERENCES recordings,
    t REAL NOT NULL,
    question_id TEXT NOT NULL,
    record TEXT NOT NULL,
    text TEXT NOT NULL
);
CREATE INDEX exchanges_by_question ON exchanges (question_id);
CREATE TABLE exchange_sources (
    exchange INTEGER NOT NULL REFERENCES exchanges ON DELETE CASCADE,
    frame INTEGER NOT NULL,
    t REAL NOT NULL,
    PRIMARY KEY (exchange, frame)
) WITHOUT ROWID;

CREATE TABLE bank_subjects (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    key TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL,
    kind TEXT NOT NULL
);
CREATE TABLE bank_clips (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    subject INTEGER NOT NULL REFERENCES bank_subjects ON DELETE CASCADE,
    digest TEXT NOT NULL,
    seconds REAL NOT NULL,
    recording INTEGER,
    start_t REAL,
    end_t REAL,
    merged INTEGER NOT NULL DEFAULT 0,
    cues INTEGER NOT NULL DEFAULT 0,
    dropped INTEGER NOT NULL DEFAULT 0,
    UNIQUE (subject, digest)
);
CREATE TABLE bank_pictures (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    clip INTEGER NOT NULL REFERENCES bank_clips ON DELETE CASCADE,
    jpeg BLOB NOT NULL
);
CREATE INDEX bank_pictures_by_clip ON bank_pictures (clip);
CREATE TABLE bank_entries (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    subject INTEGER NOT NULL REFERENCES bank_subjects ON DELETE CASCADE,
    record TEXT NOT NULL
);
"""

_WORD_INDEX = """
CREATE VIRTUAL TABLE {table}_words USING fts5 (text, content={table}, content_rowid=id, tokenize=porter);
CREATE TRIGGER {table}_added AFTER INSERT ON {table} BEGIN
    INSERT INTO {table}_words (rowid, text) VALUES (new.id, new.text);
END;
CREATE TRIGGER {table}_removed AFTER DELETE ON {table} BEGIN
    INSERT INTO {table}_words ({table}_words, rowid, text) VALUES ('delete', old.id, old.text);
END;
CREATE TRIGGER {table}_changed AFTER UPDATE OF text ON {table} BEGIN
    INSERT INTO {table}_words ({table}_words, rowid, text) VALUES ('delete', old.id, old.text);
    INSERT INTO {table}_words (rowid, text) VALUES (new.id, new.text);
END;
"""


def frame_id(recording: int, number: int) -> int:
    return recording << 32 | number


def recording_of(frame: int) -> int:
    return frame >> 32


def connect(folder: Path, *, writable: bool) -> sqlite3.Connection:
    path = folder / DATABASE
    uri = f"{path.resolve().as_uri()}?mode={'rwc' if writable else 'ro'}"
    if not writable and not path.exists():
        raise StoreError(f"There is no memory in {folder} yet. Start one with `wearbuddy run` or `memory import`.")
    try:
        if writable and not path.exists():
            path.touch(0o600)
        database = sqlite3.connect(uri, uri=True, timeout=10, check_same_thread=False)
        try:
            _prepare(database, path, writable)
        except BaseException:
            database.close()
            raise
    except (sqlite3.Error, OSError) as error:
        raise StoreError(f"Cannot open the memory {path}: {error}. Check the file, or set WEARBUDDY_HOME.") from error
    return database


def _prepare(database: sqlite3.Connection, path: Path, writable: bool) -> None:
    (version,) = database.execute("PRAGMA user_version").fetchone()
    if version > FORMAT:
        raise StoreError(f"{path} has format {version}, and this wearbuddy reads up to {FORMAT}. Upgrade wearbuddy.")
    if not writable:
        return
    for pragma in ("journal_mode = WAL", "foreign_keys = ON", "secure_delete = ON", "temp_store = MEMORY"):
        database.execute(f"PRAGMA {pragma}")
    if not version:
        indexes = "".join(_WORD_INDEX.format(table=table) for table in WORD_INDEXED)
        database.executescript(f"BEGIN; {_TABLES} {indexes} PRAGMA user_version = {FORMAT}; COMMIT;")
