"""What the model's likelihoods decide in the scored form, and what they do not."""

import pytest

from support.world import text_of

FOLLOW_UP = "What colour was it?"
SPECK = (0, 0, 0.08, 0.08)  # so small that the encoder's score is close to its threshold
LEANS_TO_YES = {("Can you see any mug", "Yes"): -0.1, ("Can you see any mug", "No"): -8.0}
LEANS_TO_NO = {("Can you see any mug", "Yes"): -8.0, ("Can you see any mug", "No"): -0.1}


def ask_about_three_things(world):
    things = ("door", "mug", "cat")
    for thing in things:
        world.see(thing, 3).see("wall", 3)
    return {thing: world.ask(f"Where did I see the {thing}?") for thing in things}


@pytest.mark.parametrize("thing", ["door", "mug", "cat"])
def test_a_follow_up_is_about_the_exchange_that_makes_it_likeliest(world, thing):
    world = world(scores={(f"about the {thing}", FOLLOW_UP): -2.0})
    earlier = ask_about_three_things(world)
    answer = world.ask(FOLLOW_UP)
    assert answer.base == earlier[thing].id
    assert answer.rephrased == f"What colour was the {thing}?"
    assert answer.evidence[0].t == pytest.approx(earlier[thing].evidence[0].t, abs=2)


def test_a_slight_lead_does_not_outweigh_being_the_latest_exchange(world):
    world = world(scores={("about the door", FOLLOW_UP): -2.0, ("about the cat", FOLLOW_UP): -2.5})
    earlier = ask_about_three_things(world)
    assert world.ask(FOLLOW_UP).base == earlier["cat"].id


def test_no_likelihood_chains_a_question_that_stands_alone(world):
    question = "What colour was the mug?"
    world = world(scores={("about the door", question): -0.1})
    ask_about_three_things(world)
    assert world.ask(question).base is None


@pytest.mark.parametrize(("scores", "seen"), [(LEANS_TO_YES, True), (LEANS_TO_NO, False)])
def test_the_models_lean_decides_a_close_sighting(world, scores, seen):
    world = world(scores=scores).see("mug", 3, box=SPECK).see("wall", 5)
    assert world.ask("Where did I leave my mug?").seen == seen


def test_a_clear_sighting_stands_and_the_model_is_not_asked(world):
    world = world(scores=LEANS_TO_NO).see("mug", 3).see("wall", 5)
    assert world.ask("Where did I leave my mug?").seen
    assert [prompt for prompt in world.model.prompts if "Can you see" in text_of(prompt)] == []


def test_a_slight_lean_to_yes_does_not_find_what_was_never_in_view(world):
    world = world(scores={("Can you see any mug", "Yes"): -0.5, ("Can you see any mug", "No"): -1.5}).see("wall", 8)
    assert not world.ask("Where did I leave my mug?").seen


@pytest.mark.parametrize(("letter", "choice"), [("A", "tea"), ("B", "milk"), ("C", "water")])
def test_a_multiple_choice_answer_follows_the_letters_score(world, letter, choice):
    world = world(scores={("A. tea\nB. milk\nC. water", letter): -1.0}).see("mug")
    assert world.ask("What is in this mug?", choices=("tea", "milk", "water")).answer == choice
