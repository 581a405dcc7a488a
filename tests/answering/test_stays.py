"""The stream is cut into stays in idle time, returns are joined, and a search favours the place that is meant."""

import pytest

from support.world import COLOURS, view
from wearbuddy.store.spans import Span
from wearbuddy.store.stay_rows import description_of, visits_among


def with_mug(ground, size):
    image = view(ground)
    image.paste(COLOURS["mug"], (40, 40, 40 + size, 40 + size))
    return image


def stays_of(world):
    world.runtime.finish_recording()
    return world.runtime.store.stays.all()


def cut(stays):
    """Each stay's times, and its place by the order in which the places first came."""
    places = list(dict.fromkeys(stay.place for stay in stays))
    return [(stay.span.start_t, stay.span.end_t, places.index(stay.place)) for stay in stays]


@pytest.fixture
def day(world):
    world = world().see("stove", 43).see("door", 34).see("stove", 30)
    world.runtime.settle()
    return world


def test_a_stay_ends_where_the_scene_does_and_a_return_is_the_same_place(day):
    assert cut(stays_of(day)) == [(0, 42, 0), (43, 76, 1), (77, 106, 0)]


def test_a_place_is_described_by_its_landmarks(day):
    first, second, third = stays_of(day)
    assert (description_of([first, third]).landmarks, second.landmarks) == (("stove",), ("door",))


def test_a_glance_elsewhere_ends_no_stay(world):
    assert cut(stays_of(world().see("stove", 30).see("door", 4).see("stove", 30))) == [(0, 63, 0)]


def test_a_long_stay_is_one_visit_and_is_surveyed_while_it_lasts(world):
    world = world().see("stove", 300, step=2)
    world.runtime.settle()
    assert len(world.runtime.store.stays.all()) == 2
    stays = stays_of(world)
    assert ({stay.place for stay in stays}, len(visits_among(stays))) == ({stays[0].place}, 1)


def test_a_place_that_was_passed_through_is_not_taken_for_a_later_one(world):
    stays = stays_of(world().see("stove", 30).see("door", 15).see("cat", 30).see("door", 30))
    assert [place for *_, place in cut(stays)] == [0, 1, 2, 3]


def test_forgetting_takes_a_stay_and_what_is_left_of_it_is_surveyed_again(day):
    stays_of(day)
    day.runtime.forget(40, 80, everything=False)
    assert day.runtime.store.stays.all() == []
    stays = stays_of(day)
    assert cut(stays) == [(0, 106, 0)]
    assert stays[0].landmarks == ("stove",)


def test_what_is_left_between_two_stays_is_surveyed_again(day):
    stays_of(day)
    day.runtime.forget(50, 76, everything=False)
    assert [each[:2] for each in cut(stays_of(day))] == [(0, 42), (43, 49), (77, 106)]


def test_an_earlier_recording_is_surveyed_to_its_end(day):
    day.runtime.recorder.begin("another")
    day.t = -1
    day.see("cat").runtime.settle()
    assert len(day.runtime.store.stays.all()) == 3


def test_a_name_holds_for_all_of_a_stay(world):
    world = world().see("stove", 3)
    world.ask("This is the office")
    for second in range(100):  # the view drifts until it is nothing like that of the naming
        world.see("stove", 1, (0, 0, 1, 1 - second / 200))
    (stay,) = stays_of(world)
    places = world.runtime.components.reasoner.sources.places
    assert places.of(world.runtime.store.frames.within(Span(*stay.walls))[-1]).said == "in the office"


def after_two_mugs(world, by_the_stove, by_the_door):
    """A mug of each size was seen long ago, first by the stove and then by the door."""
    for ground, size in (("stove", by_the_stove), ("door", by_the_door)):
        world.see(ground, 15)
        for _ in range(3):
            world.show(with_mug(ground, size))
        world.see(ground, 15)
    return world.see("cat", 200, step=4)


@pytest.mark.parametrize(("here", "times"), [("stove", range(15, 18)), ("door", range(48, 51)), ("cat", range(48, 51))])
def test_a_thing_is_looked_for_first_in_the_place_that_you_are_back_in(world, here, times):
    world = after_two_mugs(world(), 28, 30).see(here, 25)
    world.runtime.settle()
    assert world.ask("What colour was the mug?").evidence[0].t in times


def test_a_later_sighting_elsewhere_says_where_a_thing_is_now(world):
    world = after_two_mugs(world(), 30, 30).see("stove", 25)
    world.runtime.settle()
    assert world.ask("Where is my mug?").evidence[0].t in range(48, 51)
