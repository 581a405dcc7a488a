-- Watches and their alerts, where taught things were left, what was in the wearer's hands, and views that the bank
-- took from the stream by itself. Each `record` is JSON.

CREATE TABLE watches (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    subject INTEGER REFERENCES bank_subjects ON DELETE CASCADE,
    record TEXT NOT NULL
);

-- `owed` is how many more times a webhook is to be tried.
CREATE TABLE alerts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    recording INTEGER NOT NULL REFERENCES recordings,
    t REAL NOT NULL,
    subject INTEGER REFERENCES bank_subjects ON DELETE CASCADE,
    owed INTEGER NOT NULL,
    record TEXT NOT NULL
);
CREATE INDEX alerts_owed ON alerts (id) WHERE owed;

CREATE TABLE whereabouts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    subject INTEGER NOT NULL REFERENCES bank_subjects ON DELETE CASCADE,
    recording INTEGER NOT NULL REFERENCES recordings,
    t REAL NOT NULL,
    record TEXT NOT NULL
);

-- Rows with one `thing` are taken to show the same thing. `vector` is float16.
CREATE TABLE handled (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    thing INTEGER NOT NULL,
    dismissed INTEGER NOT NULL DEFAULT 0,
    recording INTEGER NOT NULL REFERENCES recordings,
    t REAL NOT NULL,
    frame INTEGER NOT NULL,
    box TEXT NOT NULL,
    encoder TEXT NOT NULL,
    vector BLOB NOT NULL
);

ALTER TABLE bank_clips ADD COLUMN grown INTEGER NOT NULL DEFAULT 0;

CREATE TRIGGER watches_provenance AFTER DELETE ON watches BEGIN
    DELETE FROM provenance WHERE owner = 'watches' AND row = old.id;
END;
CREATE TRIGGER alerts_provenance AFTER DELETE ON alerts BEGIN
    DELETE FROM provenance WHERE owner = 'alerts' AND row = old.id;
END;
CREATE TRIGGER whereabouts_provenance AFTER DELETE ON whereabouts BEGIN
    DELETE FROM provenance WHERE owner = 'whereabouts' AND row = old.id;
END;
CREATE TRIGGER handled_provenance AFTER DELETE ON handled BEGIN
    DELETE FROM provenance WHERE owner = 'handled' AND row = old.id;
END;
