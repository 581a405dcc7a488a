import sqlite3
from contextlib import closing

import numpy as np
import pytest

from support.live import all_bytes
from wearbuddy.errors import StoreError
from wearbuddy.store import segments
from wearbuddy.store.folder import DATABASE
from wearbuddy.store.frames import frame_id
from wearbuddy.store.notes import NewNote
from wearbuddy.store.segments import Observation
from wearbuddy.store.spans import Span, StreamSpan
from wearbuddy.store.store import Store
from wearbuddy.store.tables import Tables

AXES = np.eye(16, dtype=np.float32)


def add(store, recording, numbers):
    for n in numbers:
        store.segments.add(Observation(frame_id(recording, n), n, b"jpeg %d" % n, AXES[[n, n + 1]], n % 2 == 0))


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setattr(segments, "ROWS", 4)
    with closing(Store(tmp_path / "memory")) as store:
        add(store, store.recordings.begin("camera", 1000.0, "encoder"), range(10))
        yield store


def test_a_reader_sees_each_frame_as_it_was_stored(store):
    with closing(Tables(store.folder)) as reader:
        frames = reader.frames.within(Span(1003, 1005))
        assert [(frame.t, frame.wall, frame.keyframe) for frame in frames] == [
            (3, 1003, False),
            (4, 1004, True),
            (5, 1005, False),
        ]
        assert [reader.jpeg(frame.id) for frame in frames] == [b"jpeg 3", b"jpeg 4", b"jpeg 5"]
        assert (reader.segments.vectors(frames[2].id) == AXES[[5, 6]]).all()
        assert reader.frames.newest().t == 9


def test_a_scan_covers_exactly_its_span_and_its_encoder(store):
    add(store, store.recordings.begin("other", 1000.0, "another encoder"), range(10))
    hits = store.segments.scan({"encoder": AXES[6]}, Span(1002, 1008))
    assert [frame.t for frame in store.frames.behind(hits)] == [*range(2, 9)]
    assert hits["score"].tolist() == [t == 6 for t in range(2, 9)]


def test_an_interrupted_append_is_gone_after_reopening(tmp_path):
    with closing(Store(tmp_path)) as store:
        add(store, store.recordings.begin("camera", 0, "encoder"), [0])
        store.segments.reserve()
    with (tmp_path / "segments/1.jpegs").open("ab") as file:
        file.write(b"half a frame")
    (tmp_path / "segments/2.jpegs").write_bytes(b"never committed")
    with closing(Store(tmp_path)) as store:
        assert [path.read_bytes() for path in tmp_path.glob("segments/*.jpegs")] == [b"jpeg 0"]


@pytest.mark.parametrize(("words", "found"), [(["mugs"], 1), (['"mug" NOT', "*", "("], 1), (["cat"], 0), ([], 0)])
def test_summaries_are_found_by_words_that_stay_words(store, words, found):
    store.notes.add(NewNote("summary", StreamSpan(1, 0, 9), "A mug on a table.", (frame_id(1, 2),), "window"))
    assert [note.text for note in store.notes.search(words, Span(), 5)] == ["A mug on a table."] * found


def test_a_second_writer_is_refused(store):
    with pytest.raises(StoreError, match="Another wearbuddy"):
        Store(store.folder)


def test_a_newer_format_is_refused_untouched(tmp_path):
    with closing(sqlite3.connect(tmp_path / DATABASE)) as database:
        database.execute("PRAGMA user_version = 99")
    before = (tmp_path / DATABASE).read_bytes()
    with pytest.raises(StoreError, match="format 99"):
        Store(tmp_path)
    assert all_bytes(tmp_path) == before
