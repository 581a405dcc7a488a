"""Where things were last seen, places that the wearer names, and sightings that are in doubt."""

import pytest

from support.world import COLOURS, ColourDetector, opinion, pictures_of, view
from wearbuddy.perception import perceiver
from wearbuddy.records.requests import Parse
from wearbuddy.search.places import place_named
from wearbuddy.search.resting import landmarks_for
from wearbuddy.understanding.understand import request_from

SMALL = (0.4375, 0.4375, 0.625, 0.625)


@pytest.fixture
def finding(world, finding_bundle, monkeypatch):
    monkeypatch.setattr(perceiver, "Detector", lambda bundle, _: ColourDetector(bundle.manifest.finding))
    return lambda **values: world(bundle=finding_bundle.folder, keyframe_gap_seconds=0, **values)


def scene(ground, **boxes):
    image = view(ground)
    for thing, box in boxes.items():
        image.paste(COLOURS[thing], tuple(round(128 * edge) for edge in box))
    return image


def stay(world, image, seconds=3):
    for _ in range(seconds):
        world.show(image)
    return world


def test_a_thing_is_placed_by_its_surface_and_its_neighbour_and_no_model_is_asked(finding):
    world = stay(finding(), scene("stove", mug=SMALL, door=(0.6875, 0.25, 1, 0.75))).see("wall", 10)
    answer = world.ask("Where did I leave my mug?")
    assert answer.answer == "On the stove, left of the door. That was 12 seconds ago."
    assert (answer.evidence[0].box, world.model.prompts) == (pytest.approx(SMALL, abs=0.001), [])


def test_a_thing_in_view_is_placed_from_now(finding):
    world = stay(finding().see("mug", 5, SMALL).see("wall", 20), scene("stove", mug=SMALL), 1)
    assert world.ask("Where is my mug?").answer == "It is in view, on the stove."


def test_the_last_clear_sighting_wins_over_a_clearer_one(world):
    world = world().see("mug", 3).see("wall", 20).see("mug", 3, (0.3, 0.3, 0.62, 0.62)).see("door", 20)
    assert 23 <= world.ask("Where is my mug?").evidence[0].t <= 25


def test_nothing_is_said_to_have_been_left_that_was_only_seen(world):
    world = world({"Where is the": " on the desk."}).see("mug").see("door", 5)
    assert world.ask("Where did I leave my mug?").answer.startswith("You saw it on the desk.")


@pytest.mark.parametrize(
    ("said", "name"),
    [
        ("This is the office.", "the office"),
        ("this is my sewing room", "your sewing room"),
        ("We're in Anna's flat", "Anna's flat"),
        ("Call this place the den", "the den"),
        ("This is the charger", ""),
        ("Is this the office?", ""),
        ("This is the office?", ""),
        *(
            (said, "")
            for said in ("I am in a hurry", "this room is cold", "this is not the kitchen", "I'm in what room")
        ),
    ],
)
def test_only_a_place_is_taken_for_one(said, name):
    assert place_named(said) == name


@pytest.fixture
def office(world):
    """The mug is in the office, whose floor is a stove. Later another is among the doors."""
    world = stay(world(), scene("stove"), 5)
    assert world.ask("This is the office").kind == "note"
    stay(world.see("wall", 50), scene("stove", mug=(0.4, 0.4, 0.55, 0.55))).see("wall", 50)
    return world


def test_a_named_place_is_known_on_a_return_and_nowhere_else(office):
    assert office.ask("Where is my mug?").answer.startswith("On the stove, in the office.")
    assert "office" not in office.ask("Where am I?").answer
    assert stay(office, scene("stove")).ask("Where am I?").answer == "You are in the office."


def test_a_question_about_a_named_place_is_answered_from_there(office):
    stay(office, scene("door", mug=SMALL)).see("wall", 10)
    assert office.ask("What colour was the mug in the office?").evidence[0].t < 60


def test_deleting_the_name_of_a_place_takes_the_answers_that_gave_it(office):
    office.ask("Where is my mug?")
    (note,) = office.runtime.notes(None, None, "told")
    office.runtime.forget_note(note.id)
    assert not any("office" in each.answer for each in office.runtime.history(None))


def test_a_question_about_a_thing_that_is_not_in_view_is_not_answered_from_it(world):
    world = world({"How many": "One."}).see("door", 3)
    answer = world.ask("How many Harry Potter books are there")
    assert (answer.seen, answer.sure, world.model.prompts) == (False, False, [])


@pytest.mark.parametrize(
    ("said", "kind"), [("What time of day does it look like?", "look"), ("What time is it?", "clock")]
)
def test_the_clock_does_not_say_what_time_it_looks_like(said, kind):
    assert request_from(Parse("clock", said, said), 0.0).kind == kind


@pytest.mark.parametrize(("room", "has_one"), [("in the bathroom", True), ("in the kitchen", False), ("", False)])
def test_a_toilet_is_a_landmark_only_in_a_bathroom(room, has_one):
    assert ("toilet" in landmarks_for(room), "sink" in landmarks_for(room)) == (has_one, True)


@pytest.mark.parametrize("question", ["Is the stove on?", "Did I leave the stove on?", "Is the stove switched off?"])
@pytest.mark.parametrize(("after", "times"), [(10, range(23, 26)), (0, [25])])
def test_a_capable_model_judges_a_state_by_the_last_view_and_not_the_clearest(world, question, after, times):
    world = world({'"answer"': opinion("No.", "P1")}, form="prompted", effort="quick")
    world.see("stove", 3).see("wall", 20).see("stove", 3, (0.3, 0.3, 0.62, 0.62)).see("door", after)
    world.ask(question)
    largest = pictures_of(world.model.prompts[0])[0]
    assert world.runtime.store.frames.get(largest.frame).t in times
