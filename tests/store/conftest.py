from contextlib import closing

import pytest

from support.stores import STARTED, observation
from wearbuddy.store import segments
from wearbuddy.store.notes import NewNote
from wearbuddy.store.spans import StreamSpan
from wearbuddy.store.store import Store


@pytest.fixture
def home(tmp_path, monkeypatch):
    """The commands' home, closed: 35 frames in segments of 10, and a note."""
    monkeypatch.setattr(segments, "ROWS", 10)
    with closing(Store(tmp_path / "home", durable=False)) as store:
        recording = store.recordings.begin("camera", STARTED, "encoder", ("boot", 50.0))
        for t in range(35):
            store.segments.add(observation(recording, t))
        store.notes.add(NewNote("told", StreamSpan(recording, 33, 34), "a quokka"))
    return tmp_path / "home"
