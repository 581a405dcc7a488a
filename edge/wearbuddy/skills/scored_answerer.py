"""Answering with a small model, which does best with one picture and a few words."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from wearbuddy.language import phrasing
from wearbuddy.language.sentence import Sentence
from wearbuddy.language.words import PREPOSITIONS, VAGUE, content_words, singular
from wearbuddy.skills.answerer import SENTENCE_TOKENS, Brief, lettered, notes_of, speak
from wearbuddy.telemetry.timing import Timer
from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.prompt import LanguageModel, Picture, Prompt, chat

BRIEFLY = "Give a very brief answer."
_PHRASE_TOKENS = 10
_PROPOSALS = 5


class ScoredAnswerer:
    def __init__(self, model: LanguageModel, timer: Timer) -> None:
        self._model = model
        self._timer = timer

    def answer(self, brief: Brief, say: Callable[[str], None], cancel: Cancellation) -> None:
        if brief.choices:
            say(self._choose(brief, cancel))
        elif not brief.pictures or phrasing.wants_explanation(brief.question):
            prompt = _prompt(brief, brief.pictures[:1], "Answer in one short sentence.")
            speak(self._model.generate(prompt, SENTENCE_TOKENS, cancel), say, self._timer, brief.question)
        else:
            speak(self._phrase(brief, cancel), say, self._timer, brief.question)

    def _choose(self, brief: Brief, cancel: Cancellation) -> str:
        prompt, choices = lettered(brief)
        with self._timer.span("prefill"):
            scores = self._model.score([prompt], [f" {letter}" for letter in choices], cancel)
        return brief.choices[int(scores.argmax())]

    def _phrase(self, brief: Brief, cancel: Cancellation) -> Iterator[str]:
        """The best of a few short proposals from the first picture. The second is seen only when they say nothing."""
        wants_place = bool(brief.subject) and phrasing.asks_where(brief.question)
        informs = partial(_informs, brief.question, wants_place)

        def propose(picture: Picture) -> str:
            prompt = _prompt(brief, [picture], BRIEFLY, wants_place=wants_place)
            return self._model.propose(prompt, _PROPOSALS, _PHRASE_TOKENS, informs, cancel)

        best = propose(brief.pictures[0])
        if not informs(best) and len(brief.pictures) > 1:
            with self._timer.span("second look"):
                second = propose(brief.pictures[1])
            if informs(second):
                best = second
        if wants_place and _is_a_place(best):
            best = phrasing.whereabouts(brief.question, brief.subject, best.strip())
        yield best


def _is_a_place(reply: str) -> bool:
    return Sentence(reply)[0] in PREPOSITIONS


def _informs(question: str, wants_place: bool, reply: str) -> bool:
    """A reply that only repeats the question, or gives no place where one is wanted, says nothing."""
    if wants_place and not _is_a_place(reply):
        return False
    asked = set(map(singular, content_words(question)))
    said = set(map(singular, content_words(reply)))
    only_repeats = bool(said) and said <= asked | VAGUE
    offers_a_choice = " or " in question
    return offers_a_choice or not only_repeats


def _prompt(brief: Brief, pictures: Sequence[Picture], manner: str, *, wants_place: bool = False) -> Prompt:
    """The picture comes first, so that every question about it shares its cached state."""
    earlier = "".join(f"Earlier question: {question} Answer: {answer}\n" for question, answer in brief.earlier)
    if wants_place:
        question = f"Where is the {brief.subject}?"
    elif pictures:
        question = phrasing.about_the_picture(brief.question)
    else:
        question = brief.question
    opening = "It is" if wants_place else ""
    return chat(*pictures, f"{notes_of(brief)}{earlier}{question}\n{manner}", opening=opening)
