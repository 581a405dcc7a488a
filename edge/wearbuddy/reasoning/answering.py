"""From chosen evidence to words. It needs no store, so a host can run it too."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from string import ascii_uppercase

from wearbuddy.english import voice
from wearbuddy.english.sentence import Sentence
from wearbuddy.english.words import PREPOSITIONS, VAGUE, content_words, singular
from wearbuddy.reasoning.structured import quoted
from wearbuddy.telemetry.timing import Timer
from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.manifest import Form
from wearbuddy_models.prompt import LanguageModel, Picture, Prompt, chat

BRIEFLY = "Give a very brief answer."
MAX_WORDS = 18  # leaves room to say when, within 25
_SENTENCE_TOKENS = 40
_PHRASE_TOKENS = 10
_PROPOSALS = 5


@dataclass(frozen=True)
class Brief:
    """All that an answerer is told. `notes` are words about what was seen, for when there are no `pictures`."""

    question: str
    pictures: tuple[Picture, ...]
    earlier: tuple[tuple[str, str], ...] = ()
    notes: tuple[str, ...] = ()
    choices: tuple[str, ...] = ()
    subject: str = ""


class Answerer:
    def __init__(self, model: LanguageModel, form: Form, timer: Timer) -> None:
        self._model, self._form, self._timer = model, form, timer

    def answer(self, brief: Brief, say: Callable[[str], None], cancel: Cancellation) -> None:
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
            pieces = self._phrase(brief, cancel)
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

    def _phrase(self, brief: Brief, cancel: Cancellation) -> Iterator[str]:
        """A small model does best with one picture and a few words. It sees a second only when that fails."""
        where = bool(brief.subject) and voice.asks_where(brief.question)
        informs = partial(_informs, brief.question, where)

        def propose(picture: Picture) -> str:
            prompt = _plain(brief, [picture], BRIEFLY, where)
            return self._model.propose(prompt, _PROPOSALS, _PHRASE_TOKENS, informs, cancel)

        best = propose(brief.pictures[0])
        if not informs(best) and len(brief.pictures) > 1:
            with self._timer.span("second look"):
                best = max(best, propose(brief.pictures[1]), key=informs)
        placed = where and Sentence(best)[0] in PREPOSITIONS
        yield voice.whereabouts(brief.question, brief.subject, best.strip()) if placed else best


def _informs(question: str, where: bool, reply: str) -> bool:
    """A reply that only repeats the question, or gives no place where one is wanted, says nothing."""
    if where and Sentence(reply)[0] not in PREPOSITIONS:
        return False
    asked, said = (set(map(singular, content_words(text))) for text in (question, reply))
    return not said or not said <= asked | VAGUE or " or " in question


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
