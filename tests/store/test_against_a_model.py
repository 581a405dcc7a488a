"""Any order of calls leaves the store as a set of times and a list of notes say it should be."""

import shutil
import tempfile
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test

from support.live import all_bytes
from support.stores import STARTED, observation, whole_times
from wearbuddy.store import segments
from wearbuddy.store.backup import back_up, restore
from wearbuddy.store.checking import check
from wearbuddy.store.folder import DATABASE
from wearbuddy.store.notes import NewNote
from wearbuddy.store.repairing import repair
from wearbuddy.store.spans import Span, StreamSpan
from wearbuddy.store.store import Store

SPANS = st.tuples(st.integers(0, 30), st.integers(0, 8)).map(lambda pair: (pair[0], pair[0] + pair[1]))


class Memory(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.root = Path(tempfile.mkdtemp())
        self.store = Store(self.root / "0", durable=False)
        self.made = 0
        self.next_t = 0
        self.times = set()
        self.notes = {}
        self.forgotten = set()

    def teardown(self):
        self.store.close()
        shutil.rmtree(self.root)

    def recording(self):
        return self.store.recordings.open or self.store.recordings.begin("camera", STARTED, "encoder")

    def number(self):
        self.made += 1
        return self.made

    def forgot(self, start, end):
        times = {t for t in self.times if start <= t <= end}
        notes = {text for text, (first, last) in self.notes.items() if first <= end and last >= start}
        self.times -= times
        self.notes = {text: span for text, span in self.notes.items() if text not in notes}
        self.forgotten |= {b"<jpeg %d>" % t for t in times} | {text.encode() for text in notes}
        return len(times), len(notes)

    @rule(count=st.integers(1, 9))
    def observe(self, count):
        for t in range(self.next_t, self.next_t + count):
            self.store.segments.add(observation(self.recording(), t))
            self.times.add(t)
        self.next_t += count

    @rule(span=SPANS)
    def note(self, span):
        text = f"zq{self.number()}zq"
        self.store.notes.add(NewNote("told", StreamSpan(self.recording(), *span), text))
        self.notes[text] = span

    @rule(span=SPANS)
    def forget(self, span):
        counts = self.store.forget(Span(STARTED + span[0], STARTED + span[1]))
        assert (counts.frames, counts.notes) == self.forgot(*span)

    @precondition(lambda self: self.next_t > 20)
    @rule()
    def forget_everything(self):
        counts = self.store.forget(Span())
        assert (counts.frames, counts.notes) == self.forgot(0, 1e9)

    @rule()
    def age(self):
        cost = self.store.age(1) or 0
        left = set(whole_times(self.store))
        assert (left <= self.times, len(self.times - left)) == (True, cost)
        assert max(left, default=None) == max(self.times, default=None)
        self.forgotten |= {b"<jpeg %d>" % t for t in self.times - left}
        self.times = left

    @rule()
    def restart(self):
        self.store.close()
        self.store = Store(self.store.folder, durable=False)

    @rule()
    def move_by_backup(self):
        elsewhere = self.root / str(self.number())
        back_up(self.store.folder, elsewhere.with_suffix(".zip"))
        self.store.close()
        Store(elsewhere).close()
        restore(elsewhere.with_suffix(".zip"), elsewhere)
        self.store = Store(elsewhere, durable=False)

    @precondition(lambda self: self.times)
    @rule()
    def lose_the_database_and_repair(self):
        self.store.close()
        (self.store.folder / DATABASE).unlink()
        assert repair(self.store.folder).lost == []
        self.notes = {}
        self.store = Store(self.store.folder, durable=False)

    @invariant()
    def agrees(self):
        assert whole_times(self.store) == sorted(self.times)
        assert len(self.store.segments.scan({"encoder": observation(1, 0).vectors[0].astype("f4")}, Span())) == len(
            self.times
        )
        assert {note.text for note in self.store.notes.search(self.notes, Span(), 999)} == set(self.notes)
        assert len(self.store.notes.within(Span())) == len(self.notes)
        files = all_bytes(self.store.folder)
        assert not [trace for trace in self.forgotten if trace in files]
        assert check(self.store.folder).sound


def test_the_store_agrees_with_its_model(monkeypatch):
    monkeypatch.setattr(segments, "ROWS", 5)
    quick = settings(max_examples=40, stateful_step_count=25, derandomize=True, database=None, deadline=None)
    run_state_machine_as_test(Memory, settings=quick)
