"""Every table has a rule for forgetting, for an export and for the quota, and the rules do what they say."""

import io
import zipfile

import numpy as np
import pytest

from support.live import all_bytes
from support.world import footage, view
from wearbuddy.store.frames import frame_id
from wearbuddy.store.keyframe_rows import NewBoxes, NewTokens
from wearbuddy.store.meanings import NewMeaning
from wearbuddy.store.notes import NewNote
from wearbuddy.store.rules import RULES
from wearbuddy.store.sensed import Reached
from wearbuddy.store.spans import Span, StreamSpan
from wearbuddy.store.stay_rows import NewStay
from wearbuddy.store.thing_rows import Whereabouts
from wearbuddy.store.watch_rows import NewAlert
from wearbuddy_models.prompt import WHOLE


@pytest.fixture
def full(world):
    """A runtime with a row in every table that holds memories."""
    world = world({"Describe": "A zebracorn mug."}).see("mug", 31).see("cat", 20, step=10)
    world.runtime.teach("door", "object", [footage(view("door"))])
    world.ask("Remember this as my cat")
    world.runtime.store.notes.add(NewNote("told", StreamSpan(1, 3, 3), "The code is quagga."))
    world.runtime.store.sensed.advance(Reached("reader", 1, 3))
    world.runtime.store.boxes.add(NewBoxes(frame_id(1, 0), "detector", b"boxes", 1))
    world.runtime.store.tokens.add(NewTokens(frame_id(1, 0), "tower", b"tokens", 1))
    store, frame = world.runtime.store, world.runtime.store.frames.newest()
    world.ask("Remind me in an hour to feed the okapi")
    world.runtime.alerting.raise_alert(NewAlert(None, frame.moment, "An okapi."))
    store.whereabouts.add(
        Whereabouts(subject="door", frame=frame.id, t=frame.t, until_t=frame.t, wall=0, box=WHOLE, place="by the okapi")
    )
    store.stays.add(NewStay(StreamSpan(1, 0, 30), None, "in the okapi house", ("door",), "encoder", None))
    store.meanings.add(NewMeaning(store.notes.private()[0].id, "encoder", np.ones(4)))
    held = {"thing": 1, "recording": 1, "t": frame.t, "frame": frame.id, "box": "[0, 0, 1, 1]", "encoder": "encoder"}
    store.provenance.add("handled", store.database.insert("handled", **held, vector=b"vector"), [frame.moment])
    world.runtime.begin_import("walk.mp4", "digest", 1, None)
    world.runtime.set_paused(True)
    return world.runtime


def tables_of(database):
    """The tables that hold rows of ours: not SQLite's own, nor the word indexes."""
    names = database.column("SELECT name FROM sqlite_master WHERE type = 'table'")
    return [name for name in names if not name.startswith("sqlite_") and "_words" not in name]


def tables_with_rows(runtime):
    database = runtime.store.database
    return {table for table in tables_of(database) if database.rows(f"SELECT 1 FROM {table}")}


def test_every_table_has_a_rule_and_every_rule_a_table(full):
    assert set(tables_of(full.store.database)) == set(RULES)


def test_a_new_table_is_noticed(full):
    full.store.database.rows("CREATE TABLE dreams (id INTEGER PRIMARY KEY)")
    assert set(tables_of(full.store.database)) - set(RULES) == {"dreams"}


def test_forgetting_everything_empties_every_table_that_holds_memories(full):
    assert set(RULES) - tables_with_rows(full) == {"erasures", "holes", "loose_segments", "flags", "undescribed"}
    full.store.forget(Span())
    assert tables_with_rows(full) == {"recordings"}  # the open one goes on
    assert full.paused
    assert not any(word in all_bytes(full.store.folder) for word in (b"zebrac", b"quagga", b"okapi"))


def test_an_export_has_every_word_and_picture(full):
    with zipfile.ZipFile(io.BytesIO(b"".join(full.export("memory")))) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    assert b"quagga" in files["notes.jsonl"]
    assert b"zebracorn" in files["notes.jsonl"]
    assert b"zebracorn" in files["bank.jsonl"]
    assert all(b"okapi" in files[f"{name}.jsonl"] for name in ("watches", "alerts", "whereabouts", "stays"))
    assert b"Remember this" in files["history.jsonl"]
    assert b"no frames arrived" in files["gaps.jsonl"]
    assert b'"table": "bank_clips"' in files["provenance.jsonl"]
    assert len([name for name in files if name.endswith(".jpg")]) == 33 + 2


def test_the_quota_gives_up_frames_and_nothing_else(full):
    before = full.notes(None, None, None), full.history(), full.subjects()
    while full.store.age(0) is not None:
        pass
    assert not full.store.frames.within(Span())
    assert (full.notes(None, None, None), full.history(), full.subjects()) == before


def test_every_derived_row_names_a_span(full):
    database = full.store.database
    for table, from_the_stream in (
        ("notes", "1"),
        ("exchanges", "1"),
        ("bank_clips", "live"),
        *((table, "1") for table in ("watches", "alerts", "whereabouts", "stays", "handled")),
    ):
        rows = database.column(f"SELECT id FROM {table} WHERE {from_the_stream}")
        assert rows
        assert all(full.store.provenance.of(table, row) for row in rows)
