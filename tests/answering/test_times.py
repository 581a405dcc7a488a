"""When, how long, how often and in what state: from the record, never from the model's words."""

import re
from datetime import datetime

import pytest

from wearbuddy.language.phrasing import say_ago, say_from
from wearbuddy.search import tiers
from wearbuddy.store.spans import Span

OPEN = {("open or closed", "Open"): -0.2, ("closed or open", "Open"): -0.4}


@pytest.fixture
def morning(world):
    """The mug from 9:00:00 for 10 s, from 9:02:00 for 20 s, and the door from 9:01:00 for 5 s. Now is 9:03:00."""

    def make(scores=None):
        made = world(scores=scores, begin=False)
        made.runtime.recorder.begin("test", datetime(2030, 5, 2, 9).timestamp())
        made.see("mug", 10).see("wall", 50).see("door", 5).see("wall", 55)
        return made.see("mug", 8).see("wall", 2).see("mug", 10).see("wall", 41)

    return make


def test_times_come_from_timestamps(morning):
    world = morning()
    expected = {
        "when did I first see the mug": "I first saw the mug at 09:00 today, 3 minutes ago.",
        "when did I last see my mug": "I last saw your mug at 09:02 today, 41 seconds ago.",
        "when did i open the door": "I saw the door at 09:01 today, 2 minutes ago.",
        "how long did I look at the mug": "About 30 seconds. I had the mug in view twice today.",
        "how many times did I see the mug": "I saw the mug twice today, most recently 41 seconds ago.",
        "when did I last see the mug before I opened the door": "I last saw the mug at 09:00 today, 3 minutes ago.",
        "have I seen a door": "Yes. I saw the door at 09:01 today, 2 minutes ago.",
        "when did I last see the cat": "I have not seen any cat.",
        "when did I see the mug yesterday": "I have not seen any mug yesterday.",
    }
    assert {question: world.ask(question).answer for question in expected} == expected


def test_the_period_is_said_back(morning):
    answer = morning().ask("how many times did I see the mug between 9:01 and 9:03")
    assert answer.answer.startswith("I saw the mug once")
    assert answer.answer.endswith("I went by what I saw between 09:01 and 09:03 today.")


def test_before_that_goes_back_a_visit_at_a_time(morning):
    world = morning()
    times = [
        world.ask(said).evidence for said in ("when did I last see the mug", "and before that?", "and before that")
    ]
    assert [[each.t for each in evidence[:1]] for evidence in times] == [[139], [9], []]


@pytest.mark.parametrize(
    "question",
    [
        "What did I see when I was in the garden?",
        "Where was the mug after I fed the cat?",
        "Did I see the mug in the garden?",
    ],
)
def test_an_event_or_a_place_that_was_never_seen_is_said_to_be_unseen(morning, question):
    answer = morning().ask(question)
    assert (answer.evidence, answer.answer.startswith("I have not seen anything like")) == ([], True)


@pytest.mark.parametrize("question", ["did I close the door", "did I leave the door open", "did I lock the door"])
def test_a_small_model_does_not_guess_at_a_state_and_the_last_view_is_shown(morning, question):
    world = morning(OPEN)
    answer = world.ask(question)
    assert answer.answer == "I cannot tell without a capable model. This is my last view of the door, 2 minutes ago."
    assert (answer.evidence[0].t, answer.sure, world.model.prompts) == (64, False, [])


@pytest.mark.parametrize(
    ("then", "said"),
    [
        (datetime(2030, 5, 2, 13, 45), "20 minutes ago"),
        (datetime(2030, 5, 2, 9, 7), "at five past nine this morning"),
        (datetime(2030, 5, 2, 0, 1), "at twelve o'clock this morning"),
        (datetime(2030, 5, 1, 12, 47), "at a quarter to one yesterday afternoon"),
        (datetime(2030, 4, 29, 23, 30), "at half past eleven in the evening on Monday 29 April"),
    ],
)
def test_hours_are_not_counted_back(then, said):
    assert say_ago(then.timestamp(), datetime(2030, 5, 2, 14, 5).timestamp()) == said


def test_a_time_by_the_clock_follows_from_without_its_at():
    now = datetime(2030, 5, 2, 14, 5).timestamp()
    said = [say_from(now - seconds, now) for seconds in (300, 5 * 3600)]
    assert said == ["from 5 minutes ago", "from five past nine this morning"]


def test_a_part_of_the_day_is_said_back_by_its_name(morning):
    assert morning().ask("how many times did I see the mug this morning").answer.endswith("I saw this morning.")


def test_a_sum_over_visits_is_forgotten_with_any_of_them(morning):
    world = morning()
    world.ask("how long did I look at the mug")
    assert world.runtime.forget(4, 5, everything=False).answers == 1


def test_an_account_leaves_out_what_a_caption_invented(world):
    world = world({"Describe": "A mug."}).see("mug", 120, step=5)
    world.model.replies["Describe"] = "A cat."
    account = world.see("door", 120, step=5).ask("summarize my day").answer
    assert re.match(r"From \d\d:\d\d you saw a mug\. I went by", account)
    assert not any("cat" in note.text for note in world.runtime.store.notes.summaries(Span(), "window"))


@pytest.mark.parametrize("order", ["first", "last"])
def test_one_end_of_a_long_memory_is_found_without_reading_all_of_it(world, monkeypatch, order):
    world = world(begin=False)
    world.runtime.recorder.begin("test", datetime(2030, 5, 2, 9).timestamp())
    for size in (0.93, *[1] * 6, 0.93):  # the ends are not among the clearest
        world.see("mug", 10, (0, 0, size, size)).see("wall", 60, step=6)
    question = f"When did I {order} see the mug?"
    expected = world.ask(question).evidence[0].t
    assert expected == (0 if order == "first" else 499)

    read = []
    scored = tiers.Tiers._scored
    monkeypatch.setattr(tiers, "_TRACED_AT_A_TIME", 12)
    monkeypatch.setattr(tiers.Tiers, "_scored", lambda *call: read.append(len(call[1])) or scored(*call))
    assert world.ask(question).evidence[0].t == expected
    assert sum(read[1:]) <= 36, read  # after the sample of usual scores


def test_earlier_days_take_nothing_from_a_count(world, monkeypatch):
    world = world(begin=False)
    for day, size in ((1, 1), (2, 0.93)):  # the first day has the clearer views
        world.runtime.recorder.begin("test", datetime(2030, 5, day, 9).timestamp())
        world.t = -1
        for _ in range(4):
            world.see("mug", 10, (0, 0, size, size)).see("wall", 60, step=6)
    monkeypatch.setattr(tiers, "_MOST_TRACED", 50)
    assert re.match("I saw the mug (4|four) times today", world.ask("How many times did I see the mug?").answer)


def test_a_thing_that_was_never_seen_is_not_traced(morning, monkeypatch):
    world = morning()
    monkeypatch.delattr(tiers.Tiers, "trace")
    assert not world.ask("How many times did I see the cat?").seen
