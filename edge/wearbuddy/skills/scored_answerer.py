"""Answering with a small model. Each sort of question is put in the way that suits it, and likelihoods are kept."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from wearbuddy.language import phrasing
from wearbuddy.language.alternatives import alternatives_in
from wearbuddy.language.asking import Want, naming_the_held_thing, speaks_of_the_held_thing, wanted_by
from wearbuddy.language.numbers import say_number
from wearbuddy.language.sentence import Sentence
from wearbuddy.language.whereabouts import SURFACES, helps_to_find, lacks_a_surface, whereabouts
from wearbuddy.language.words import VAGUE, content_words, singular
from wearbuddy.skills.answerer import CANNOT_TELL, SENTENCE_TOKENS, Brief, Signs, lettered, notes_of, speak
from wearbuddy.skills.proposals import Picked, Seeing, contest_for, pick
from wearbuddy.telemetry.timing import Timer
from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.prompt import LanguageModel, Prompt, chat

BRIEFLY = "Give a very brief answer."
_PHRASE_TOKENS = 10
_CLAUSE_TOKENS = 12
_PROPOSALS = 8
_MOST_COUNTED = 12
_LEAST_FOR_COUNTS = 0.25  # of probability, among them all. With less, the number is a larger one.


class _Reply(NamedTuple):
    text: str
    signs: Signs


class ScoredAnswerer:
    def __init__(self, model: LanguageModel, timer: Timer, seeing: Seeing | None = None) -> None:
        self._model = model
        self._timer = timer
        self._seeing = seeing

    def answer(self, brief: Brief, say: Callable[[str], None], cancel: Cancellation) -> Signs:
        if brief.choices:
            with self._timer.span("prefill"):
                text, signs = self._choose(brief, brief.choices, cancel)
            say(text)
            return {"choice": 1.0} | signs
        want = wanted_by(brief.question) if brief.pictures else "explanation"
        if want == "explanation":
            prompt = _prompt(brief, "Answer in one short sentence.")
            speak(self._model.generate(prompt, SENTENCE_TOKENS, cancel), say, self._timer, brief.question)
            return {want: 1.0}
        if want == "place" and not brief.subject:
            want = "phrase"
        with self._timer.span("prefill"):
            text, signs = self._reply(want, brief, cancel)
        speak(iter([text]), say, self._timer, brief.question)
        return {want: 1.0} | signs

    def _reply(self, want: Want, brief: Brief, cancel: Cancellation) -> _Reply:
        if want in ("verdict", "use") and speaks_of_the_held_thing(brief.question):
            name = self._held(brief, cancel).text or "thing"
            brief = replace(brief, question=naming_the_held_thing(brief.question, name))
        if want == "verdict":
            return self._verdict(brief, cancel)
        if want == "number":
            return self._number(brief, cancel)
        if want == "place":
            return self._place(brief, cancel)
        if options := alternatives_in(brief.question):
            return self._choose(brief, options, cancel)
        if want == "held":
            held = self._held(brief, cancel)
            return _worded(phrasing.with_article(held.text), held)
        if want == "activity":
            prompt = chat(
                brief.pictures[0], "What am I doing, and to what?\nAnswer in one short sentence.", opening="You are"
            )
            activity = self._pick(brief, prompt, _CLAUSE_TOKENS, bool, cancel)
            return _worded(activity.text, activity)
        if want == "use":
            use = self._pick(brief, _prompt(brief, "", opening="It is used for"), _PHRASE_TOKENS, bool, cancel)
            return _worded(f"For {use.text}", use)
        return self._phrase(brief, cancel)

    def _choose(self, brief: Brief, options: Sequence[str], cancel: Cancellation) -> _Reply:
        """It is asked both ways round, since the model favours some letters."""
        forwards, letters = lettered(replace(brief, choices=tuple(options)))
        backwards, _ = lettered(replace(brief, choices=tuple(reversed(options))))
        first, second = self._model.score([forwards, backwards], [f" {letter}" for letter in letters], cancel)
        scores = (first + second[::-1]) / 2
        *_, runner_up, best = [scores.min(), *np.sort(scores)]
        return _Reply(options[int(scores.argmax())], {"choice_lead": float(best - runner_up)})

    def _verdict(self, brief: Brief, cancel: Cancellation) -> _Reply:
        yes, no = self._model.score([_prompt(brief, BRIEFLY)], [" Yes", " No"], cancel)[0]
        return _Reply("Yes." if yes > no else "No.", {"verdict_lead": float(abs(yes - no))})

    def _number(self, brief: Brief, cancel: Cancellation) -> _Reply:
        scores = self._model.score([_prompt(brief, BRIEFLY)], [f" {n}." for n in range(_MOST_COUNTED + 1)], cancel)[0]
        if np.exp(scores).sum() < _LEAST_FOR_COUNTS:
            return self._phrase(brief, cancel)
        return _Reply(say_number(int(scores.argmax())), {"chance": float(np.exp(scores.max()))})

    def _held(self, brief: Brief, cancel: Cancellation) -> Picked:
        hand = re.search(r"(?i)\b(left|right) hand\b", brief.question)
        where = f" in the {hand[0].lower()}" if hand else ""
        prompt = chat(brief.pictures[0], f"What is the person holding{where}?", opening="The person is holding a")
        held = self._pick(brief, prompt, _PHRASE_TOKENS, lambda text: _informs(brief.question, text), cancel)
        return held._replace(text=re.split(r" (?:in|with) (?:the|their|his|her|one|both)\b", held.text)[0])

    def _place(self, brief: Brief, cancel: Cancellation) -> _Reply:
        """It adds the likeliest surface, since "on a saucer" helps no one to find a cup."""
        asking = replace(brief, question=f"Where is the {brief.subject}?")
        prompt = _prompt(asking, BRIEFLY, opening="It is")
        place = self._pick(brief, prompt, _PHRASE_TOKENS, lambda text: helps_to_find(text, brief.subject), cancel)
        places = [place.text] if place.is_wanted else []
        signs = place.signs
        if all(map(lacks_a_surface, places)):
            scores = self._model.score([prompt], [f" {surface}" for surface in SURFACES], cancel)[0]
            places.append(SURFACES[int(scores.argmax())])
            signs = signs if place.is_wanted else {"chance": float(np.exp(scores.max()))}
        return _Reply(whereabouts(brief.question, brief.subject, ", ".join(places)), signs)

    def _phrase(self, brief: Brief, cancel: Cancellation) -> _Reply:
        """From the first picture. The model sees the second only when that says nothing."""

        def from_first_of(shown: Brief) -> Picked:
            prompt = _prompt(shown, BRIEFLY)
            return self._pick(shown, prompt, _PHRASE_TOKENS, lambda text: _informs(brief.question, text), cancel)

        best = from_first_of(brief)
        if not best.is_wanted and len(brief.pictures) > 1:
            with self._timer.span("second look"):
                second = from_first_of(replace(brief, pictures=brief.pictures[1:]))
            best = second if second.is_wanted else best
        return _worded(best.text, best)

    def _pick(
        self, brief: Brief, prompt: Prompt, max_tokens: int, wanted: Callable[[str], bool], cancel: Cancellation
    ) -> Picked:
        contest = contest_for(wanted)
        proposals = self._model.propose(prompt, _PROPOSALS, max_tokens, cancel, contest)
        return pick(proposals, contest, brief.pictures, self._seeing, cancel)


def _worded(text: str, picked: Picked) -> _Reply:
    return _Reply(text, picked.signs) if picked.text else _Reply(CANNOT_TELL, {})


def _informs(question: str, reply: str) -> bool:
    """A reply that only repeats the question says nothing, and nor does a yes or a no to an open one."""
    asked = set(map(singular, content_words(question)))
    said = set(map(singular, content_words(reply)))
    only_repeats = bool(said) and said <= asked | VAGUE
    return not only_repeats and Sentence(reply).words not in (["yes"], ["no"])


def _prompt(brief: Brief, manner: str, opening: str = "") -> Prompt:
    """The picture comes first, so that every question about it shares its cached state."""
    earlier = "".join(f"Earlier question: {question} Answer: {answer}\n" for question, answer in brief.earlier)
    question = phrasing.about_the_picture(brief.question) if brief.pictures else brief.question
    return chat(*brief.pictures[:1], f"{notes_of(brief)}{earlier}{question}\n{manner}".rstrip(), opening=opening)
