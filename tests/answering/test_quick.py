"""`effort = quick`: a scripted capable model answers from one short dossier."""

import json

import numpy as np
import pytest

from support.dictation import quick_reply
from support.world import pictures_of, text_of
from wearbuddy.perception.screening import Screen
from wearbuddy.skills.opinion import OpinionReader
from wearbuddy.skills.reply_fields import Wanted
from wearbuddy.store.keyframe_rows import TokenRows, pack_tokens, unpack_tokens
from wearbuddy.store.notes import NewNote
from wearbuddy.store.spans import StreamSpan
from wearbuddy_models.prompt import CHECKPOINT, SmallPicture


@pytest.fixture
def day(world):
    def make(*replies, **settings):
        script = {'"about"': list(replies) if len(replies) > 1 else replies[0]}
        day = world(script, form="prompted", doubts=True, **settings)
        day.see("wall", 10).see("mug", 5, box=(0, 0, 0.7, 0.7)).see("mug", 5).see("wall", 20).see("door", 5)
        return day.see("wall", 10).see("cat", 4)

    return make


def shown(world, prompt):
    """Each picture's time, and whether it is large."""
    frames = world.runtime.store.frames
    return [(frames.get(each.frame).t, not isinstance(each, SmallPicture)) for each in pictures_of(prompt)]


def test_the_best_picture_is_large_and_at_most_three_others_are_small(day):
    day = day(quick_reply("On the desk.", "P1"))
    answer = day.ask("Where did I leave my mug?")
    (prompt,) = day.model.prompts
    (t, is_large), *others = shown(day, prompt)
    assert (10 <= t <= 19, is_large, answer.evidence[0].t) == (True, True, t)
    assert 1 <= len(others) <= 3
    assert not any(is_large for _, is_large in others)
    assert (answer.answer.startswith("On the desk. That was"), answer.sure) == (True, True)


@pytest.mark.parametrize("question", ["What did I weigh?", "What did I eat?"])
def test_a_question_that_names_only_a_deed_is_shown_the_past(day, question):
    day = day(quick_reply("An onion.", "P1"))
    day.ask(question)
    assert sum(t < day.t - 4 for t, _ in shown(day, day.model.prompts[0])) >= 2


def test_every_prompt_starts_the_same_and_ends_with_the_clock_and_the_question(day):
    day = day(quick_reply("A", "P1"))
    openings = set()
    for question, choices in (("What is this?", ()), ("Where is my mug?", ()), ("Which is it?", ("cat", "dog"))):
        day.see("cat").ask(question, choices=choices)
        opening, checkpoint, *_, closing = day.model.prompts[0][0].parts
        assert (checkpoint is CHECKPOINT, f'"{question}"' in closing, "Time: " in closing) == (True, True, True)
        openings.add(opening)
    assert len(openings) == 1


def test_what_this_means_is_named_in_the_rephrasing(day):
    day = day(quick_reply("Green.", "P1", about="cat"))
    assert day.ask("What colour is this?").rephrased == "What colour is this (about the cat)?"
    assert day.ask("What colour is this cat?").rephrased == "What colour is this cat?"


def test_a_follow_up_has_the_last_exchanges_and_starts_from_that_answers_picture(day):
    day = day(quick_reply("By the wall.", "P1", about="door"), *[quick_reply("On the desk.", "P1")] * 2)
    day.ask("Where did I see the door?")
    first = day.ask("Where did I leave my mug?")
    day.ask("What colour was it?")
    (prompt,) = day.model.prompts
    assert ('you said "On the desk."' in text_of(prompt), 'you said "By the wall."' in text_of(prompt)) == (True, True)
    assert shown(day, prompt)[0] == (first.evidence[0].t, True)


@pytest.mark.parametrize(("look", "start", "end"), [("door", 40, 44), ("P2", 58, 58)])
def test_what_it_asks_to_see_is_shown_large(day, look, start, end):
    day = day(quick_reply("", look=look), quick_reply("There.", "P1"))
    assert day.ask("Where did I leave my mug?").answer.startswith("There.")
    t, is_large = shown(day, day.model.prompts[1])[0]
    assert (start <= t <= end, is_large, len(pictures_of(day.model.prompts[1])) <= 4) == (True, True, True)


def test_a_look_after_an_answer_is_ignored(day):
    day = day(quick_reply("On the desk.", "P1", look="door"))
    assert day.ask("Where did I leave my mug?").answer.startswith("On the desk.")
    assert len(day.model.prompts) == 1


@pytest.mark.parametrize("reply", ["I didn't see a rolling pin.", "No, you have not seen one"])
def test_a_denial_is_no_sighting_and_gets_no_date(day, reply):
    answer = day(quick_reply(reply, "P1", seen="yes")).ask("Where did I leave the rolling pin?")
    assert (answer.seen, answer.evidence, "That was" in answer.answer) == (False, [], False)


def test_a_reply_that_goes_on_to_tell_of_a_sighting_is_no_denial(day):
    assert day(quick_reply("I have not seen it since you put it on the shelf.", "P1")).ask("Where is my mug?").seen


def test_a_small_picture_of_a_secret_is_left_out(day, monkeypatch):
    day = day(quick_reply("There.", "P1"))
    day.ask("Where did I leave my mug?")
    secret = pictures_of(day.model.prompts[0])[-1].frame
    monkeypatch.setattr(Screen, "is_known_secret", lambda _, frame: frame == secret)
    day.ask("Where did I leave my mug?")
    assert secret not in [each.frame for each in pictures_of(day.model.prompts[0])]


def test_a_long_note_is_cut_around_the_thing(day):
    day = day(quick_reply("There.", "P1"))
    store = day.runtime.store
    store.notes.add(
        NewNote("heard", StreamSpan(store.recordings.open, 15, 15), "Well then. " * 40 + "The mug is Jo's.")
    )
    day.ask("Where did I leave my mug?")
    assert "The mug is Jo's." in text_of(day.model.prompts[0])


def test_a_rolling_pin_is_no_secret_to_keep_from_the_model(day):
    assert day(quick_reply("On the shelf.", "P1")).ask("Where is the rolling pin?").answer.startswith("On the shelf.")


def test_a_cameras_own_counter_is_no_note_for_the_model(day):
    day = day(quick_reply("There.", "P1"))
    store = day.runtime.store
    for text in ("mug 004512", "WORLD'S BEST MUG"):
        store.notes.add(NewNote("read", StreamSpan(store.recordings.open, 15, 15), text))
    day.ask("Where did I leave my mug?")
    assert ("BEST" in text_of(day.model.prompts[0]), "004512" in text_of(day.model.prompts[0])) == (True, False)


@pytest.mark.parametrize("quick", [True, False])
def test_the_sentence_ends_before_the_citations_and_the_doubt_are_written(quick):
    said = []
    wanted = Wanted(thinks=False, rewrites=False, may_look=False, choices=(), quick=quick)
    reader = OpinionReader(wanted, {"P1": 0}, said.append)
    for letter in json.dumps({wanted.answer_field: "on the desk"})[:-1]:
        reader.feed(letter)
    assert said == ["On", " the", " desk."]


@pytest.mark.parametrize("settings", [{"effort": "thorough"}, {"thinking": True}])
def test_thorough_is_had_by_asking_for_it_or_for_thinking(day, settings):
    day = day(quick_reply("There."), **settings)
    day.ask("Where did I leave my mug?")
    assert '"spoken_answer"' in text_of(day.model.prompts[-1])


def test_a_day_of_a_capable_models_tokens_fits_the_default_quota_and_loses_little():
    tokens = np.random.default_rng(0).normal(size=(260, 2048)).astype(np.float32)
    tokens[:, 7] *= 50
    packed = pack_tokens(tokens)
    assert TokenRows(None).room(TokenRows.share_of_quota * 20e9, len(packed)) == 8 * 3600 / 3
    error = unpack_tokens(packed, tokens.size).reshape(tokens.shape) - tokens
    assert np.linalg.norm(error) < 0.015 * np.linalg.norm(tokens)
