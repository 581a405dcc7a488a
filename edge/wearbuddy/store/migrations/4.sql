-- Notes can be read from a picture, and each sense knows how far it has come.

-- For words that were read: where they are in the note's frame, and those that may be misread. Both are JSON lists.
ALTER TABLE notes ADD COLUMN box TEXT;
ALTER TABLE notes ADD COLUMN doubtful TEXT;

-- The stream time up to which a sense has worked through a recording, whether or not it found anything.
CREATE TABLE sensed (
    recording INTEGER NOT NULL REFERENCES recordings ON DELETE CASCADE,
    sense TEXT NOT NULL,
    until_t REAL NOT NULL,
    PRIMARY KEY (recording, sense)
) WITHOUT ROWID;
