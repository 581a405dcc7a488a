-- Recordings with their frames, summaries, the history and the bank.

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

CREATE VIRTUAL TABLE summaries_words USING fts5 (text, content=summaries, content_rowid=id, tokenize=porter);
CREATE TRIGGER summaries_added AFTER INSERT ON summaries BEGIN
    INSERT INTO summaries_words (rowid, text) VALUES (new.id, new.text);
END;
CREATE TRIGGER summaries_removed AFTER DELETE ON summaries BEGIN
    INSERT INTO summaries_words (summaries_words, rowid, text) VALUES ('delete', old.id, old.text);
END;
CREATE TRIGGER summaries_changed AFTER UPDATE OF text ON summaries BEGIN
    INSERT INTO summaries_words (summaries_words, rowid, text) VALUES ('delete', old.id, old.text);
    INSERT INTO summaries_words (rowid, text) VALUES (new.id, new.text);
END;

CREATE VIRTUAL TABLE exchanges_words USING fts5 (text, content=exchanges, content_rowid=id, tokenize=porter);
CREATE TRIGGER exchanges_added AFTER INSERT ON exchanges BEGIN
    INSERT INTO exchanges_words (rowid, text) VALUES (new.id, new.text);
END;
CREATE TRIGGER exchanges_removed AFTER DELETE ON exchanges BEGIN
    INSERT INTO exchanges_words (exchanges_words, rowid, text) VALUES ('delete', old.id, old.text);
END;
CREATE TRIGGER exchanges_changed AFTER UPDATE OF text ON exchanges BEGIN
    INSERT INTO exchanges_words (exchanges_words, rowid, text) VALUES ('delete', old.id, old.text);
    INSERT INTO exchanges_words (rowid, text) VALUES (new.id, new.text);
END;
