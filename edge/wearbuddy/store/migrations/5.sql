-- Each segment names the encoder of its vectors, so that a memory can be re-indexed a segment at a time. Keyframes
-- keep the detector's boxes.

-- A recording's `encoder` is now that of the frames which are added to it.
ALTER TABLE segments ADD COLUMN encoder TEXT NOT NULL DEFAULT '';
UPDATE segments SET encoder = coalesce((SELECT encoder FROM recordings WHERE id = recording), '');

-- `padding` is a page of zeros. It pushes the boxes into pages of their own, which SQLite never copies and zeroes when
-- the row goes. So forgetting need not rewrite this table, which is large.
CREATE TABLE boxes (
    id INTEGER PRIMARY KEY REFERENCES frames ON DELETE CASCADE,
    detector TEXT NOT NULL,
    padding BLOB NOT NULL,
    boxes BLOB NOT NULL
);
CREATE INDEX boxes_by_detector ON boxes (detector);
