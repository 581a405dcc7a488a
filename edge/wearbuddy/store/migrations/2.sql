-- Summaries become notes, and one table says what every derived row came from.

-- Timed text. `level` is for summaries, and `frames` is a JSON list of the frames that show it.
CREATE TABLE notes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    recording INTEGER NOT NULL REFERENCES recordings,
    start_t REAL NOT NULL,
    end_t REAL NOT NULL,
    source TEXT NOT NULL,
    level TEXT,
    text TEXT NOT NULL,
    frames TEXT NOT NULL
);
CREATE INDEX notes_by_time ON notes (recording, source, level, end_t);
CREATE VIRTUAL TABLE notes_words USING fts5 (text, content=notes, content_rowid=id, tokenize=porter);
CREATE TRIGGER notes_added AFTER INSERT ON notes BEGIN
    INSERT INTO notes_words (rowid, text) VALUES (new.id, new.text);
END;
CREATE TRIGGER notes_removed AFTER DELETE ON notes BEGIN
    INSERT INTO notes_words (notes_words, rowid, text) VALUES ('delete', old.id, old.text);
END;
CREATE TRIGGER notes_changed AFTER UPDATE OF text ON notes BEGIN
    INSERT INTO notes_words (notes_words, rowid, text) VALUES ('delete', old.id, old.text);
    INSERT INTO notes_words (rowid, text) VALUES (new.id, new.text);
END;

-- Row `row` of the table `owner` drew on this span. A span with no length is one frame, or one moment.
CREATE TABLE provenance (
    owner TEXT NOT NULL,
    row INTEGER NOT NULL,
    recording INTEGER NOT NULL REFERENCES recordings,
    start_t REAL NOT NULL,
    end_t REAL NOT NULL,
    PRIMARY KEY (owner, row, recording, start_t, end_t)
) WITHOUT ROWID;
CREATE INDEX provenance_by_time ON provenance (recording, end_t);

INSERT INTO notes
SELECT id, recording, start_t, end_t, 'summary', level, text,
       (SELECT json_group_array(frame) FROM summary_sources WHERE summary = summaries.id)
FROM summaries;
INSERT INTO provenance SELECT 'notes', id, recording, start_t, end_t FROM notes;

INSERT INTO provenance
SELECT 'bank_clips', id, recording, start_t, end_t FROM bank_clips WHERE recording IN (SELECT id FROM recordings);

-- An answer drew on the moment of its question, on its evidence, and on the clips behind its bank entries.
INSERT INTO provenance
SELECT 'exchanges', id, recording, t, t FROM exchanges
UNION
SELECT 'exchanges', exchange, frame >> 32, t, t FROM exchange_sources WHERE frame >> 32 IN (SELECT id FROM recordings)
UNION
SELECT 'exchanges', exchanges.id, taught.recording, taught.start_t, taught.end_t
FROM exchanges
CROSS JOIN json_each(exchanges.record, '$.answer.decisive') decisive
JOIN bank_entries ON bank_entries.id = CAST(substr(decisive.value, 2) AS INTEGER)
JOIN bank_clips ON bank_clips.subject = bank_entries.subject
JOIN provenance taught ON taught.owner = 'bank_clips' AND taught.row = bank_clips.id;

-- A follow-up repeats the words of its base, so it drew on all that the exchanges before it in its chain did.
WITH RECURSIVE
    bases (follow_up, base) AS (
        SELECT id, (
            SELECT max(earlier.id) FROM exchanges earlier
            WHERE earlier.question_id = CAST(json_extract(later.record, '$.answer.base') AS TEXT)
              AND earlier.id < later.id)
        FROM exchanges later),
    chains (follow_up, ancestor) AS (
        SELECT follow_up, base FROM bases WHERE base NOTNULL
        UNION
        SELECT chains.follow_up, bases.base FROM chains JOIN bases ON bases.follow_up = chains.ancestor
        WHERE bases.base NOTNULL)
INSERT OR IGNORE INTO provenance
SELECT owner, follow_up, recording, start_t, end_t
FROM chains JOIN provenance ON owner = 'exchanges' AND row = ancestor;

DROP TABLE summary_sources;
DROP TABLE summaries_words;
DROP TABLE summaries;
DROP TABLE exchange_sources;

-- `live` says that a clip was cut from the stream.
ALTER TABLE bank_clips ADD COLUMN live INTEGER NOT NULL DEFAULT 0;
UPDATE bank_clips SET live = recording NOTNULL;
ALTER TABLE bank_clips DROP COLUMN recording;
ALTER TABLE bank_clips DROP COLUMN start_t;
ALTER TABLE bank_clips DROP COLUMN end_t;

-- A row's provenance goes with it.
CREATE TRIGGER notes_provenance AFTER DELETE ON notes BEGIN
    DELETE FROM provenance WHERE owner = 'notes' AND row = old.id;
END;
CREATE TRIGGER exchanges_provenance AFTER DELETE ON exchanges BEGIN
    DELETE FROM provenance WHERE owner = 'exchanges' AND row = old.id;
END;
CREATE TRIGGER bank_clips_provenance AFTER DELETE ON bank_clips BEGIN
    DELETE FROM provenance WHERE owner = 'bank_clips' AND row = old.id;
END;
