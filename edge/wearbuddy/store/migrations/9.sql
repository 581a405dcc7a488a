-- The stream, cut into stays. Those with one `place` are visits to the same place, which has the id of its first stay.
-- `landmarks` is JSON. `look` is the mean of the whole frames' vectors, in float16, while a return is known by it.

CREATE TABLE stays (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    recording INTEGER NOT NULL REFERENCES recordings,
    start_t REAL NOT NULL,
    end_t REAL NOT NULL,
    place INTEGER,
    room TEXT NOT NULL,
    landmarks TEXT NOT NULL,
    encoder TEXT NOT NULL,
    look BLOB
);
CREATE INDEX stays_by_time ON stays (recording, start_t);
CREATE INDEX stays_by_place ON stays (place);
CREATE INDEX stays_with_looks ON stays (encoder) WHERE look IS NOT NULL;

CREATE TRIGGER stays_provenance AFTER DELETE ON stays BEGIN
    DELETE FROM provenance WHERE owner = 'stays' AND row = old.id;
END;

-- The sentence encoder's vector for each note that was told, in float32, so that no start works them all out again.
CREATE TABLE meanings (
    id INTEGER PRIMARY KEY REFERENCES notes ON DELETE CASCADE,
    encoder TEXT NOT NULL,
    vector BLOB NOT NULL
);
