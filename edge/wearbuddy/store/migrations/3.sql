-- Removals are written down before they are done, segments age and describe themselves, and imports are known again.

-- `crc` is that of the JPEG. Frames from earlier formats have none.
ALTER TABLE frames ADD COLUMN crc INTEGER;

-- Nothing is added to a `sealed` segment. `age` counts its steps of ageing. `holes` says that some rows are no frames
-- any more, and `described` that it has its index file.
ALTER TABLE segments RENAME COLUMN thinned TO sealed;
ALTER TABLE segments ADD COLUMN age INTEGER NOT NULL DEFAULT 0;
ALTER TABLE segments ADD COLUMN holes INTEGER NOT NULL DEFAULT 0;
ALTER TABLE segments ADD COLUMN described INTEGER NOT NULL DEFAULT 0;

-- What the wearer asked to erase, until it is done: wall times, or a subject.
CREATE TABLE erasures (id INTEGER PRIMARY KEY AUTOINCREMENT, start REAL, end REAL, subject INTEGER);

-- The only segment files that may be deleted: those being written, and those whose frames have gone.
CREATE TABLE loose_segments (id INTEGER PRIMARY KEY, doomed INTEGER NOT NULL DEFAULT 0);

-- Frames whose rows are gone, and whose bytes are still to be overwritten.
CREATE TABLE holes (
    segment INTEGER NOT NULL REFERENCES segments ON DELETE CASCADE,
    row INTEGER NOT NULL,
    jpeg_offset INTEGER NOT NULL,
    jpeg_size INTEGER NOT NULL
);

-- A recording that came from a file, by the file's hash, with how far it has been taken in.
CREATE TABLE imports (
    recording INTEGER PRIMARY KEY REFERENCES recordings ON DELETE CASCADE,
    digest TEXT NOT NULL UNIQUE,
    frames INTEGER NOT NULL DEFAULT 0,
    until_t REAL NOT NULL DEFAULT -1,
    finished INTEGER NOT NULL DEFAULT 0
);

-- The bank's subjects that an answer spoke of. It goes when any of them does.
CREATE TABLE exchange_subjects (
    exchange INTEGER NOT NULL REFERENCES exchanges ON DELETE CASCADE,
    subject INTEGER NOT NULL REFERENCES bank_subjects ON DELETE CASCADE,
    PRIMARY KEY (exchange, subject)
) WITHOUT ROWID;
CREATE TRIGGER subject_removed BEFORE DELETE ON bank_subjects BEGIN
    DELETE FROM exchanges WHERE id IN (SELECT exchange FROM exchange_subjects WHERE subject = old.id);
END;

-- Earlier formats did not say. An answer spoke of a subject if it called it by name, or rested on one of its entries.
INSERT INTO exchange_subjects
SELECT exchanges.id, bank_subjects.id
FROM bank_subjects JOIN exchanges ON exchanges.id IN (
    SELECT rowid FROM exchanges_words WHERE exchanges_words MATCH (
        WITH quoted (words) AS (SELECT replace(bank_subjects.name, '"', '""'))
        SELECT iif(
            bank_subjects.kind = 'object' AND bank_subjects.name = bank_subjects.key,
            '"my ' || words || '" OR "your ' || words || '" OR "our ' || words || '"',
            '"' || words || '"')
        FROM quoted))
WHERE bank_subjects.kind != 'wearer'
UNION
SELECT exchanges.id, bank_entries.subject
FROM exchanges
CROSS JOIN json_each(exchanges.record, '$.answer.decisive') decisive
JOIN bank_entries ON bank_entries.id = CAST(substr(decisive.value, 2) AS INTEGER);
