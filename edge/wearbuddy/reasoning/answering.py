"""From chosen evidence to words. It needs no store, so a host can run it too."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from string import ascii_uppercase

import numpy as np

from wearbuddy.english import voice
from wearbuddy.english.sentence import Sentence
from wearbuddy.english.words import PREPOSITIONS, VAGUE, content_words, singular
from wearbuddy.reasoning.structured import quoted
from wearbuddy.telemetry.timing import Timer
from wearbuddy_models.arrays import Floats
from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.manifest import Form
from wearbuddy_models.prompt import LanguageModel, Picture, Prompt, chat

BRIEFLY = "Give a very brief answer."
MAX_WORDS = 18  # leaves room to say when, within 25
_SENTENCE_TOKENS = 40
_PHRASE_TOKENS = 10
_PROPOSALS = 5
_FINALISTS = 7
_CONFIDENT = np.log(0.5)
_NATS_PER_COSINE = 30.0


@dataclass(frozen=True)
class Brief:
    """All that an answerer is told. `notes` are words about what was seen, for when there are no `pictures`."""

    question: str
    pictures: tuple[Picture, ...]
    earlier: tuple[tuple[str, str], ...] = ()
    notes: tuple[str, ...] = ()
    choices: tuple[str, ...] = ()
    subject: str = ""
    vote: bool = False  # a small model looks at the other pictures too, if the first leaves it in doubt


class Answerer:
    def __init__(self, model: LanguageModel, form: Form, timer: Timer) -> None:
        self._model, self._form, self._timer = model, form, timer

    def answer(
        self,
        brief: Brief,
        say: Callable[[str], None],
        cancel: Cancellation,
        resembles: Callable[[Sequence[str]], Floats] | None = None,
    ) -> None:
        """`resembles` gives the index encoder's similarity between the evidence and each of some answers."""
        if brief.choices:
            with self._timer.span("prefill"):
                choice = self._choose(brief, cancel)
            return say(choice)
        if self._form == "prompted":
            pieces = self._model.generate(_instructed(brief), _SENTENCE_TOKENS, cancel)
        elif not brief.pictures or voice.wants_explanation(brief.question):
            pieces = self._model.generate(
                _plain(brief, brief.pictures[:1], "Answer in one short sentence."), _SENTENCE_TOKENS, cancel
            )
        else:
            pieces = self._phrase(brief, cancel, resembles)
        return self.speak(pieces, say)

    def speak(self, pieces: Iterator[str], say: Callable[[str], None]) -> None:
        words = voice.to_wearer(pieces, MAX_WORDS)
        with self._timer.span("prefill"):
            first = next(words, "I cannot tell.")
        say(first)
        with self._timer.span("generation"):
            for word in words:
                say(word)

    def _choose(self, brief: Brief, cancel: Cancellation) -> str:
        letters = ascii_uppercase[: len(brief.choices)]
        listed = "\n".join(f"{letter}. {choice}" for letter, choice in zip(letters, brief.choices, strict=True))
        prompt = chat(
            *brief.pictures,
            _notes(brief),
            f"{brief.question}\nChoices:\n{listed}\nAnswer with the letter.",
            after=brief.earlier,
        )
        if self._form == "scored":
            return brief.choices[
                int(self._model.score([prompt], [f" {letter}" for letter in letters], cancel).argmax())
            ]
        letter = "".join(self._model.generate(prompt, 8, cancel, {"enum": list(letters)})).strip('" \n')
        return brief.choices[letters.index(letter)] if letter and letter in letters else "I cannot tell."

    def _phrase(
        self, brief: Brief, cancel: Cancellation, resembles: Callable[[Sequence[str]], Floats] | None
    ) -> Iterator[str]:
        """A small model does best with one picture and a few words. A vote helps it only with the present view."""
        where = bool(brief.subject) and voice.asks_where(brief.question)
        prompts = [_plain(brief, [picture], BRIEFLY, where) for picture in brief.pictures]
        proposals = self._propose(prompts[0], brief, where, cancel)
        best = max(proposals, key=proposals.__getitem__, default="")
        if best and brief.vote and len(prompts) > 1 and proposals[best] < _CONFIDENT:
            with self._timer.span("vote"):
                best = self._vote(brief, prompts, proposals, where, cancel, resembles)
        placed = where and Sentence(best)[0] in PREPOSITIONS
        yield voice.whereabouts(brief.question, brief.subject, best.strip()) if placed else best

    def _vote(
        self,
        brief: Brief,
        prompts: Sequence[Prompt],
        proposals: dict[str, float],
        where: bool,
        cancel: Cancellation,
        resembles: Callable[[Sequence[str]], Floats] | None,
    ) -> str:
        for prompt in prompts[1:2]:
            for text, likelihood in self._propose(prompt, brief, where, cancel).items():
                proposals[text] = max(likelihood, proposals.get(text, likelihood))
        finalists = sorted(proposals, key=lambda text: -proposals[text])[:_FINALISTS]
        votes = self._model.score(prompts, finalists, cancel).mean(axis=0)
        if resembles and not voice.is_yes_or_no(brief.question):
            votes += _NATS_PER_COSINE * resembles(finalists)
        return finalists[int(votes.argmax())]

    def _propose(self, prompt: Prompt, brief: Brief, where: bool, cancel: Cancellation) -> dict[str, float]:
        proposals = self._model.propose(prompt, _PROPOSALS, _PHRASE_TOKENS, cancel)
        asked = set(map(singular, content_words(brief.question)))

        def informs(text: str) -> bool:
            if where and Sentence(text)[0] not in PREPOSITIONS:
                return False
            said = set(map(singular, content_words(text)))
            return not said or not said <= asked | VAGUE or " or " in brief.question

        return {text: score for text, score in proposals.items() if informs(text)} or proposals


def _notes(brief: Brief) -> str:
    return f"What the camera saw: {quoted(brief.notes)}\n" if brief.notes else ""


def _plain(brief: Brief, pictures: Sequence[Picture], manner: str, where: bool = False) -> Prompt:
    """The picture comes first, so that every question about it shares its cached state."""
    earlier = "".join(f"Earlier question: {question} Answer: {answer}\n" for question, answer in brief.earlier)
    question = (
        f"Where is the {brief.subject}?"
        if where
        else voice.about_the_picture(brief.question)
        if pictures
        else brief.question
    )
    return chat(*pictures, f"{_notes(brief)}{earlier}{question}\n{manner}", opening="It is" if where else "")


def _instructed(brief: Brief) -> Prompt:
    ask = (
        f"{_notes(brief)}This is from the camera that I wear. From it, answer my question in one sentence of at most "
        f'{MAX_WORDS} words, and call me "you". My question: {quoted(brief.question)}'
    )
    return chat(*brief.pictures, ask, after=brief.earlier)
