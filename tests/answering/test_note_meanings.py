"""A note's meaning is worked out once, and goes with the note."""

import numpy as np
import pytest

from wearbuddy.answering import assembly
from wearbuddy.perception.perceiver import Perceiver
from wearbuddy_models.arrays import unit

NOTES = ("the spare bulb is in the shed", "the ladder is behind the garage", "the dentist is on Thursday")


@pytest.fixture
def embedded(monkeypatch):
    """The texts that were given to a sentence encoder which knows only two things."""
    texts = []

    def embed(_, text):
        texts.append(text)
        return unit(np.array(["bulb" in text, "ladder" in text, 0.1], np.float32))

    monkeypatch.setattr(assembly, "knows_meanings", lambda _: True)
    monkeypatch.setattr(Perceiver, "embed_sentence", embed)
    return texts


@pytest.fixture
def told(world, embedded, tmp_path):
    first = world(memory=tmp_path / "memory").see("wall")
    for note in NOTES:
        first.ask(f"Remember that {note}")
    first.runtime.close()
    embedded.clear()
    return world(memory=tmp_path / "memory").see("wall")


def test_after_a_restart_only_the_question_is_embedded(told, embedded):
    assert "shed" in told.ask("Where is the spare bulb?").answer
    assert embedded == ["Where is the spare bulb?"]


def test_a_meaning_goes_with_its_note(told):
    told.runtime.forget_note(told.runtime.notes(None, None, "told")[0].id)
    assert told.runtime.store.database.value("SELECT count(*) FROM meanings") == len(NOTES) - 1


def test_another_encoders_meanings_are_not_used(told, embedded):
    told.runtime.store.database.rows("UPDATE meanings SET encoder = 'another', vector = x'00'")
    assert "garage" in told.ask("Where is the ladder?").answer
    assert len(embedded) == 1 + len(NOTES)
