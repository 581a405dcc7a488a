"""Forgetting a moment takes every answer and note that drew on it, whether or not it was cited as evidence."""

from support.world import footage, view
from wearbuddy.store.notes import NewNote
from wearbuddy.store.spans import StreamSpan


def survives(world, answer, t):
    assert t not in [evidence.t for evidence in answer.evidence]
    world.runtime.forget(t, t, everything=False)
    return answer.id in [each.id for each in world.runtime.history()]


def test_an_account_draws_on_all_its_summaries(world):
    world = world().see("mug", 600, step=5)
    answer = world.ask("What did I do in the last hour?")
    assert not survives(world, answer, 14)


def test_an_answer_draws_on_the_event_that_bounds_it_and_not_on_other_moments(world):
    world = world().see("mug", 2).see("wall", 5).see("door").see("wall", 9)
    answer = world.ask("What colour was the mug before I opened the door?")
    assert survives(world, answer, 4)
    assert not survives(world, answer, 7)


def test_a_verdict_draws_on_the_moment_at_which_its_subject_was_taught(world):
    world = world().see("mug")
    world.runtime.teach("gizmo", "object", [])
    answer = world.see("wall", 9).see("mug").ask("Is this my gizmo?")
    assert not survives(world, answer, 0)


def test_a_check_of_a_routine_draws_on_all_that_it_looked_at(world):
    world = world()
    world.runtime.teach("tea", "routine", [footage(*[view("mug")] * 4)])
    answer = world.see("mug", 20).ask("Did I make a mistake?")
    assert not survives(world, answer, 5)


def test_a_follow_up_of_a_follow_up_draws_on_what_the_first_question_did(world):
    world = world({"What is this": "A mug."}).see("mug")
    first = world.ask("What is this?")
    world.see("wall", 9).see("mug")
    second = world.ask("Where did I leave it?")
    world.see("wall", 9).see("mug")
    third = world.ask("Where did I leave that mug?")
    assert second.base == first.id
    assert third.base is not None
    assert not survives(world, third, 0)


def test_a_note_goes_with_any_span_that_it_drew_on(world):
    runtime = world().see("mug", 10).runtime
    runtime.store.notes.add(NewNote("told", StreamSpan(1, 9, 9), "Words", drew_on=frozenset([StreamSpan(1, 2, 3)])))
    assert runtime.forget(5, 6, everything=False).notes == 0
    forgotten = runtime.forget(3, 4, everything=False)
    assert (forgotten.notes, forgotten.summaries) == (1, 0)
