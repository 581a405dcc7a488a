import shutil
from contextlib import closing
from types import SimpleNamespace

import numpy as np
import pytest

from support.live import all_bytes
from wearbuddy import Buddy, Settings, WearbuddyError
from wearbuddy.memory import store as store_module
from wearbuddy.memory.entries import Observation, Span, Summary
from wearbuddy.memory.erasing import Eraser
from wearbuddy.memory.schema import frame_id
from wearbuddy.memory.segments import SegmentFiles
from wearbuddy.memory.store import Store
from wearbuddy.runtime.live.intake import Intake
from wearbuddy.runtime.live.notes import Sample
from wearbuddy.telemetry.timing import Timer


def observation(recording, t):
    vectors = np.random.default_rng(t).normal(size=(2, 16))
    return Observation(frame_id(recording, t), t, b"<jpeg %d>" % t, vectors, t % 5 == 0)


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setattr(store_module, "ROWS", 10)
    with closing(Store(tmp_path / "memory", durable=False)) as store:
        recording = store.begin_recording("camera", 1000.0, "encoder", ("boot", 50.0))
        for t in range(35):
            store.add_frame(observation(recording, t))
        yield store


def times(store):
    frames = store.frames(Span())
    for frame in frames:
        expected = observation(1, int(frame.t))
        assert store.jpeg(frame.id) == expected.jpeg
        assert (store.vectors(frame.id) == expected.vectors.astype(np.float16)).all()
    return [frame.t for frame in frames]


@pytest.mark.parametrize("seed", range(8))
def test_forgetting_removes_exactly_its_span_and_the_store_goes_on(store, seed):
    start, end = sorted(np.random.default_rng(seed).integers(0, 40, 2).tolist())
    store.forget(Span(1000 + start, 1000 + end), keep_recording=1)
    store.add_frame(observation(1, 41))
    assert times(store) == [t for t in [*range(35), 41] if not start <= t <= end]
    assert not any(b"<jpeg %d>" % t in all_bytes(store.folder) for t in range(start, end + 1))


def test_summaries_and_roll_ups_go_even_if_their_frames_were_thinned_out_before(store):
    for level, end, text in (("window", 9, "zebracorn"), ("hour", 34, "zebracorn again")):
        store.add_summary(Summary(1, level, 0, end, text, (frame_id(1, 3),)))
    store.add_summary(Summary(1, "window", 10, 30, "harmless", ()))
    store.thin()
    assert store.forget(Span(1003, 1003)).summaries == 2
    assert b"zebrac" not in all_bytes(store.folder)
    assert len(store.search_summaries(["harmless"], Span(), 5)) == 1


def test_answers_from_the_span_go_with_their_follow_ups(world):
    world = world().see("mug", 3).see("door", 3).see("wall", 3)
    for question in ("What is this?", "Where did I see the mug?", "What is this?"):
        world.ask(question)
    assert world.ask("Is that mug like this?").evidence[0].t == 8
    start = world.pipeline.store.starts()[1]
    world.pipeline.store.forget(Span(start, start + 2))
    assert [exchange.answer.id for exchange in world.pipeline.store.history()] == ["1", "3"]


def test_a_result_from_before_a_forgetting_is_dropped(store):
    epoch = store.epoch
    store.forget(Span(0, 1))
    with pytest.raises(WearbuddyError, match="forgotten meanwhile"), store.still_in(epoch):
        pass


def test_a_forgetting_cut_short_is_finished_at_the_next_start(store, monkeypatch, tmp_path):
    store.add_summary(Summary(1, "window", 0, 9, "zebracorn", ()))
    with monkeypatch.context() as patch:
        patch.setattr(Eraser, "finish", lambda _: None)
        store.forget(Span(1003, 1004))
    shutil.copytree(store.folder, crashed := tmp_path / "crashed")
    assert b"<jpeg 3>" in all_bytes(crashed)
    with closing(Store(crashed)):
        assert not any(trace in all_bytes(crashed) for trace in (b"<jpeg 3>", b"zebracorn"))


def test_a_forgetting_that_cannot_write_loses_nothing(store, monkeypatch):
    monkeypatch.setattr(SegmentFiles, "sync", lambda *_: open("/dev/full", "wb", 0).write(b"x"))  # noqa: PTH123, SIM115
    with pytest.raises(WearbuddyError, match="No space"):
        store.forget(Span(1003, 1015))
    assert times(store) == list(range(35))


def test_thinning_takes_old_plain_frames_then_old_keyframes_then_the_rest(store):
    assert [store.thin() for _ in range(3)] == [8, 8, 8]
    assert times(store) == [0, 5, 10, 15, 20, 25, 30, 31, 32, 33, 34]
    assert [store.thin() for _ in range(4)] == [2, 2, 2, 2]
    assert times(store) == [32, 33, 34]


def test_wall_times_follow_a_clock_step_and_never_precede_older_recordings(store):
    store.anchor("boot", 2e9)
    assert store.newest_frame().wall == 2e9 + 50 + 34
    store.add_frame(observation(store.begin_recording("camera", 9.0, "encoder", ("next boot", 9.0)), 1))
    store.anchor("next boot", 0.0)  # 1970
    assert store.newest_frame().recording == 2
    store.anchor("next boot", 3e9)
    assert store.newest_frame().wall == 3e9 + 9 + 1


def test_a_full_disk_pauses_storing_and_the_gap_is_recorded(store, monkeypatch):
    intake = Intake(Settings(), store, Timer(), None)
    intake.begin("camera", "encoder")
    perceive = SimpleNamespace(ready=True, call=lambda _method, _number, _frame, t, _gaze: observation(2, round(t)))
    for t, free in ((1, 1e12), (2, 0), (20, 1e12)):
        monkeypatch.setattr(shutil, "disk_usage", lambda _, free=free: SimpleNamespace(free=free, total=1e12))
        intake.hear(Sample(t, intake.origin + t, (9, 9)))
        intake.run(perceive, SimpleNamespace(is_set=iter([False, True]).__next__))
        assert ("full" in intake.disk_problem) == (not free)
    assert (intake.stored, intake.dropped, store.gaps(Span())[0].text) == (2, 1, "the disk was full")


def test_another_encoders_memory_is_refused(store, tiny_settings):
    store.close = lambda: None
    Store.close(store)
    with pytest.raises(WearbuddyError, match="another encoder"):
        Buddy(tiny_settings, memory=store.folder)
