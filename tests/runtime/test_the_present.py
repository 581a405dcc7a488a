"""What counts as the present, and what becomes of the wearer's verdicts."""

import time

import pytest

from support.world import view
from wearbuddy import InputError, Question
from wearbuddy.records.answers import Feedback
from wearbuddy.runtime.companion import Asker


def test_a_pause_ends_the_live_view_at_once_and_is_left_out_of_the_frame_rate(world):
    runtime = world(begin=False).runtime
    runtime.recorder.begin_live("camera")
    runtime.recorder.take(0.0, view("mug"))
    runtime.recorder.take(0.001, view("mug"))
    runtime.set_paused(True)
    with pytest.raises(InputError, match="no live view"):
        runtime.teach("mug", "object", [])
    runtime.set_paused(False)
    assert runtime.recorder.take(runtime.recorder.t + 2, view("mug"))
    assert list(runtime.recorder.intervals) == [0.001]


def test_an_answer_from_a_frame_that_was_pinned_long_ago_says_so(world):
    world = world().see("mug", 2)
    world.runtime.conversation.pin("wearer")
    world.see("cat", 30)
    answer = world.runtime.ask("What is this?", (), Asker("wearer"))
    assert (answer.evidence[0].t, answer.answer.endswith("That was 30 seconds ago.")) == (1, True)
    assert "ago" not in world.ask("What is this?").answer


def test_an_answer_is_dated_and_its_correction_stands_until_it_is_marked_right(world):
    world = world(begin=False)
    started = time.time() - 2 * 86400
    world.runtime.recorder.begin("earlier", started)
    world.see("mug", 4).runtime.ask_at(Question(question="What is this?", at=3))
    mark = world.runtime.feedback
    mark(None, Feedback(right=False, answer="A teapot."))
    marked = mark(None, Feedback(right=False))
    assert (marked.feedback.answer, marked.wall) == ("A teapot.", pytest.approx(started + 3, abs=0.01, rel=0))
    assert mark(None, Feedback(right=True)).feedback == Feedback(right=True)


def test_a_correction_is_no_answer_to_small_talk(world):
    world = world().see("mug", 4)
    world.ask("What is this?")
    world.runtime.feedback(None, Feedback(right=False, answer="A teapot."))
    assert "A teapot" in world.ask("What is this?").answer
    assert world.ask("What can you do?").answer.startswith("I am wearbuddy")
