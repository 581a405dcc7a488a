from contextlib import closing

import numpy as np
import pytest

from support.live import all_bytes
from support.stores import observation
from wearbuddy import WearbuddyError
from wearbuddy.store import segments
from wearbuddy.store.frames import frame_id
from wearbuddy.store.notes import NewNote
from wearbuddy.store.spans import Span, StreamSpan
from wearbuddy.store.store import Store


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setattr(segments, "ROWS", 10)
    with closing(Store(tmp_path / "memory", durable=False)) as store:
        recording = store.recordings.begin("camera", 1000.0, "encoder", ("boot", 50.0))
        for t in range(35):
            store.segments.add(observation(recording, t))
        yield store


def times(store):
    frames = store.frames.within(Span())
    for frame in frames:
        expected = observation(1, int(frame.t))
        assert store.jpeg(frame.id) == expected.jpeg
        assert (store.segments.vectors(frame.id) == expected.vectors.astype(np.float16)).all()
    return [frame.t for frame in frames]


@pytest.mark.parametrize("seed", range(8))
def test_forgetting_removes_exactly_its_span_and_the_store_goes_on(store, seed):
    start, end = sorted(np.random.default_rng(seed).integers(0, 40, 2).tolist())
    store.forget(Span(1000 + start, 1000 + end))
    store.segments.add(observation(1, 41))
    assert times(store) == [t for t in [*range(35), 41] if not start <= t <= end]
    assert not any(b"<jpeg %d>" % t in all_bytes(store.folder) for t in range(start, end + 1))


def test_summaries_and_roll_ups_go_even_if_their_frames_were_thinned_out_before(store):
    for level, end, text in (("window", 9, "zebracorn"), ("hour", 34, "zebracorn again")):
        store.notes.add(NewNote("summary", StreamSpan(1, 0, end), text, (frame_id(1, 3),), level))
    store.notes.add(NewNote("summary", StreamSpan(1, 10, 30), "harmless", (), "window"))
    store.age(1)
    assert store.forget(Span(1003, 1003)).summaries == 2
    assert b"zebrac" not in all_bytes(store.folder)
    assert len(store.notes.search(["harmless"], Span(), 5)) == 1


def test_answers_from_the_span_go_with_their_follow_ups(world):
    world = world().see("mug", 3).see("door", 3).see("wall", 3)
    for question in ("What is this?", "Where did I see the mug?", "What is this?"):
        world.ask(question)
    assert world.ask("Is that mug like this?").evidence[0].t == 8
    start = world.runtime.store.recordings.starts()[1]
    world.runtime.store.forget(Span(start, start + 2))
    assert [exchange.answer.id for exchange in world.runtime.store.history.newest()] == ["1", "3"]


def test_a_result_from_before_a_forgetting_is_dropped(store):
    epoch = store.epoch
    store.forget(Span(0, 1))
    with pytest.raises(WearbuddyError, match="forgotten meanwhile"), store.still_in(epoch):
        pass


def test_deleting_a_subject_takes_the_answers_that_name_it(world, tmp_path):
    world = world(memory=tmp_path / "kept").see("mug", 3)
    for question in ("What is this?", "Remember this as my zebracorn", "Where did I leave my zebracorn?"):
        world.ask(question)
    world.runtime.delete_subject("zebracorn")
    assert [past.question for past in world.runtime.history()] == ["What is this?"]
    assert b"zebrac" not in all_bytes(tmp_path / "kept")


def test_an_intent_that_was_committed_is_finished_even_by_a_reader(store):
    store.database.insert("erasures", start=1003, end=1004)
    store.close()
    with closing(Store(store.folder, "read")) as reader:
        assert times(reader) == [0, 1, 2, *range(5, 35)]
    assert b"<jpeg 3>" not in all_bytes(store.folder)


def test_wall_times_follow_a_clock_step_and_never_precede_older_recordings(store):
    store.recordings.anchor("boot", 2e9)
    assert store.frames.newest().wall == 2e9 + 50 + 34
    store.segments.add(observation(store.recordings.begin("camera", 9.0, "encoder", ("next boot", 9.0)), 1))
    store.recordings.anchor("next boot", 0.0)  # 1970
    assert store.frames.newest().recording == 2
    store.recordings.anchor("next boot", 3e9)
    assert store.frames.newest().wall == 3e9 + 9 + 1
