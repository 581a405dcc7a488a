from datetime import datetime

import pytest

from support.world import opinion, pictures_of, text_of
from wearbuddy.records.answers import Feedback
from wearbuddy.search import retriever
from wearbuddy.store.spans import Span
from wearbuddy_models.capacity import tokens_in
from wearbuddy_models.prompt import WHOLE


def day(world):
    """The mug at 0-2 and 40-42, the door at 20-22, the cat at 60-62. Now is 80."""
    for thing in ("mug", "door", "mug", "cat"):
        world.see(thing, 3).see("wall", 17)
    return world.see("wall")


@pytest.mark.parametrize(
    ("question", "start"),
    [
        ("Where did I leave my mug?", 40),
        ("Where did I first see the mug?", 0),
        ("What colour was the mug before I opened the door?", 0),
        ("What colour was the mug after I opened the door?", 40),
        ("What colour was the mug forty seconds ago?", 40),
        ("What colour is the cat?", 60),
    ],
)
def test_words_about_time_choose_the_sighting(world, question, start):
    assert start <= day(world()).ask(question).evidence[0].t <= start + 2


def test_a_whereabouts_answer_speaks_to_the_wearer_and_says_when(world):
    answer = day(world({"Where is the mug": " on my desk."})).ask("Where did I leave my mug?")
    assert answer.answer == "You saw it on your desk. That was 38 seconds ago."


@pytest.mark.parametrize("wording", ["Where did I leave my {}?", "Have you seen my {}?", "What colour was my {}?"])
def test_the_same_wording_is_refused_only_for_what_was_never_seen(world, wording):
    seen, unseen = map(day(world()).ask, (wording.format("cat"), wording.format("keys")))
    assert seen.seen
    assert (unseen.seen, unseen.answer, unseen.evidence) == (False, "I have not seen your keys.", [])


def test_a_follow_up_is_searched_for_by_its_referent(world):
    world = day(world())
    base, follow_up = world.ask("Where did I see the door?"), world.ask("What colour was it?")
    assert (follow_up.base, follow_up.rephrased) == (base.id, "What colour was the door?")
    assert 20 <= follow_up.evidence[0].t <= 22


def test_a_follow_up_uses_the_correction_and_never_an_answer_marked_wrong(world):
    world = day(world({"What is this": "A stove."}))
    first = world.ask("What is this?")
    world.runtime.feedback(first.id, Feedback(right=False, answer="A cat."))
    assert world.ask("What colour was it?").rephrased == "What colour was the cat?"
    world.runtime.feedback(first.id, Feedback(right=False))
    assert "stove" not in world.runtime.store.history.newest()[0].text


def test_the_filter_reaches_old_history_at_a_cost_that_does_not_grow(world):
    world = day(world())
    base, costs = world.ask("Where did I see the door?"), []
    for _ in range(2):
        for _ in range(30):
            world.ask("Where did I see the cat?")
        world.ask("What colour was it?")
        costs.append(len(world.model.prompts))
    assert max(costs) <= 8 + 8 + 1  # recent pairs, older pairs, and the answer
    assert world.ask("What colour was that door?").base == base.id


def test_measured_gaze_wins_and_the_model_is_shown_its_crop(world):
    world = world().see("mug", box=(0, 0, 0.4, 0.4), gaze=(0.9, 0.9))
    answer = world.ask("What is this mug for?")
    assert (answer.cues[0].source, answer.evidence[0].box) == ("measured", (0.6, 0.6, 1, 1))
    assert {picture.box for prompt in world.model.prompts for picture in pictures_of(prompt)} == {(0.6, 0.6, 1, 1)}


def test_without_gaze_the_thing_named_is_detected_and_the_rest_assumed(world):
    answer = world().see("mug", box=(0, 0, 0.4, 0.4)).ask("What is this mug for?")
    assert {cue.kind: cue.source for cue in answer.cues} == {
        "gaze": "assumed",
        "hands": "assumed",
        "described": "detected",
    }
    assert answer.evidence[0].box[:2] == (0, 0)


def test_a_text_only_answerer_gets_descriptions_and_no_picture(world):
    world = day(world({"Describe the cat": "A green cat."}, describe_frames=True))
    world.ask("What colour was the cat?")
    assert "A green cat." in text_of(world.model.prompts[-1])
    assert not pictures_of(world.model.prompts[-1])


def test_hours_roll_up_and_an_account_of_them_has_a_bounded_prompt(world):
    replies = {
        '"kind"': {"kind": "recount", "time": "the last three hours"},
        '"actions"': {"actions": ["You held a mug"], "objects": [], "place": ""},
        "short sentences": "You had a long drink.",
    }
    world = world(replies, begin=False, form="prompted", dossier_tokens=2000)
    world.runtime.recorder.begin("test", started=datetime(2030, 5, 1, 9).timestamp())  # past midnight, dates take room
    world.see("mug", 9000, step=15)
    assert len(world.runtime.store.notes.summaries(Span(), "hour")) == 2
    assert world.ask("What did I do in the last three hours?").seen
    told = text_of(world.model.prompts[-1])
    assert told.count("You had a long drink.") == 2
    assert "You held a mug." in told
    assert tokens_in(told) + 256 * len(pictures_of(world.model.prompts[-1])) < 2000 + 700  # the instructions


def test_each_ablation_takes_away_its_part(world):
    assert not day(world(without=["semi-active"])).ask("Where did I see the door?").seen
    assert world(without=["cues"]).see("mug").ask("What is this?").evidence[0].box == WHOLE
    for part, chained in (("history", False), ("rephrasing", True)):
        ablated = day(world(without=[part]))
        ablated.ask("Where did I see the door?")
        answer = ablated.ask("What colour was it?")
        assert (answer.rephrased, answer.base is not None) == ("What colour was it?", chained)


def test_the_prompted_form_follows_the_models_decisions(world):
    replies = {
        "Rewrite": {"question": "What colour was the door?"},
        '"kind"': {"kind": "recall", "thing": "door"},
        "relied_on": opinion("It was blue.", "P1"),
    }
    world = day(world(replies, form="prompted", effort="thorough"))
    base, answer = world.ask("Where did I see the door?"), world.ask("And its colour?")
    assert (answer.base, answer.rephrased) == (base.id, "What colour was the door?")
    assert answer.answer.startswith("It was blue.")
    replies |= {"relied_on": opinion("I have not seen that.", seen="no")}
    assert not world.ask("And its colour?").seen


def test_a_view_that_keeps_coming_back_takes_one_place_in_the_evidence(world):
    world = world().see("mug", box=(0, 0, 0.6, 0.6))
    for _ in range(4):
        world.see("wall", 3).see("mug")
    assert 0 in [evidence.t for evidence in world.ask("What colour was the mug?").evidence]


def test_a_keyframe_that_outranks_its_neighbour_does_not_hide_what_that_shows(world, monkeypatch):
    monkeypatch.setattr(retriever, "_KEYFRAME_BONUS", 1000)
    answer = world().see("door", box=(0, 0, 0.5, 0.5)).see("mug").ask("What colour was the mug?")
    assert (answer.seen, answer.evidence[0].t) == (True, 0)


@pytest.mark.parametrize(("replies", "said"), [(["Red.", "Blue."], "Red."), (["A mug.", "Blue."], "Blue.")])
def test_the_crop_is_looked_at_only_when_the_whole_frame_gives_no_answer(world, replies, said):
    world = world({"What colour": [*replies]}).see("mug", box=(0, 0, 0.4, 0.4))
    assert world.ask("What colour is this mug?").answer == said
    assert [pictures_of(prompt)[0].box == WHOLE for prompt in world.model.prompts] == [True, False][
        : replies.index(said) + 1
    ]


def test_an_earlier_keyframe_does_not_hide_the_last_sighting(world, monkeypatch):
    monkeypatch.setattr(retriever, "_KEYFRAME_BONUS", 1000)
    world = world().see("keys", box=(0, 0, 1, 0.9)).see("wall", 10).see("keys").see("wall", 3)
    assert [frame.t for frame in world.runtime.store.frames.within(Span(), keyframes_only=True)] == [0]
    assert world.ask("Where did I leave the keys?").evidence[0].t == 11
