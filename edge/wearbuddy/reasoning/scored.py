"""Decisions from grammar, likelihoods and embeddings, for models too small to be asked."""

from collections.abc import Sequence

import numpy as np

from wearbuddy.english import reference
from wearbuddy.english.intent import Intent, read_intent
from wearbuddy.english.sentence import Sentence
from wearbuddy.english.words import content_words, singular
from wearbuddy.memory.tiers import Sighting
from wearbuddy.reasoning.decisions import Choice, Pair
from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.prompt import LanguageModel, Picture, Prompt, Turn, chat

# In nats of the new question's likelihood.
_AGREEMENT = 2.0  # "they" follows a plural
_PER_EXCHANGE = 0.25  # follow-ups come soon
_CLEAR_LEAD = 5.0
_PAIR_CHARACTERS = 240

# In fractions of the encoder's threshold for "seen". docs/measurements.md has the calibration.
_CLOSE = 0.5
_LEAD_PER_NAT = 0.6
_YES_BIAS = 0.0
_SECOND_LOOKS = 2


def pair_prompt(pair: Pair) -> Prompt:
    """The pair as the start of a message, which the new question would continue."""
    return (Turn("user", (f"{pair.question[:_PAIR_CHARACTERS]} {pair.answer[:_PAIR_CHARACTERS]}".strip(),)),)


class ScoredDecisions:
    """Grammar says whether a question leans on an earlier one; the model's likelihoods say on which."""

    def __init__(self, model: LanguageModel, seen_above: float) -> None:
        self._model, self._seen_above = model, seen_above

    def choose_base(
        self, question: str, pairs: Sequence[Pair], view: Picture | None, cancel: Cancellation
    ) -> Choice | None:
        anaphor = reference.find_anaphor(Sentence(question))
        if anaphor is None:
            return None
        places = [place for place, pair in enumerate(pairs) if not anaphor.noun or _mentions(pair, anaphor.noun)]
        if not places:
            return None
        prompts = [pair_prompt(pairs[place]) for place in places]
        scores = self._model.score(prompts, [f" {question[:_PAIR_CHARACTERS]}"], cancel)[:, 0]
        for row, place in enumerate(places):
            referents = reference.referents(pairs[place].question, pairs[place].answer)
            scores[row] += _AGREEMENT * bool(referents and reference.agrees(anaphor, referents[0]))
        best = int(np.argmax(scores + _PER_EXCHANGE * np.array(places)))
        return Choice(
            places[best], float(scores[best]), sure=bool(anaphor.noun) or scores[best] - np.median(scores) > _CLEAR_LEAD
        )

    def resolve(self, question: str, base: Pair, cancel: Cancellation) -> str:
        sentence = Sentence(question)
        anaphor, referents = reference.find_anaphor(sentence), reference.referents(base.question, base.answer)
        if anaphor is None or not referents:
            return question
        return reference.substitute(sentence, anaphor, max(referents, key=lambda each: reference.agrees(anaphor, each)))

    def read_intent(self, question: str, about_the_past: bool, cancel: Cancellation) -> Intent:
        return read_intent(question, about_the_past=about_the_past)

    def confirm(self, subject: str, sightings: Sequence[Sighting], cancel: Cancellation) -> list[Sighting]:
        """The index encoder decides a clear case. In a close one, the model's lean towards yes or no is added."""
        for sighting in sorted(sightings, key=lambda each: -each.match)[:_SECOND_LOOKS]:
            lead = sighting.match / self._seen_above - 1
            if abs(lead) < _CLOSE:
                ask = chat(Picture(sighting.frame.id), f"Can you see any {subject} in this image? Answer yes or no.")
                yes, no = self._model.score([ask], [" Yes", " No"], cancel)[0]
                lead += _LEAD_PER_NAT * (yes - no - _YES_BIAS)
            if lead >= 0:
                return list(sightings)
        return []


def _mentions(pair: Pair, noun: str) -> bool:
    return noun in map(singular, content_words(f"{pair.question} {pair.answer}"))
