-- Keyframes keep their visual tokens, so that a question about an old one does not wait for the tower.

-- `padding` is there for the same reason as in `boxes`.
CREATE TABLE tokens (
    id INTEGER PRIMARY KEY REFERENCES frames ON DELETE CASCADE,
    tower TEXT NOT NULL,
    padding BLOB NOT NULL,
    tokens BLOB NOT NULL
);
CREATE INDEX tokens_by_tower ON tokens (tower);
