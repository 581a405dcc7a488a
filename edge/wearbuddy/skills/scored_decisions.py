"""Decisions from grammar, likelihoods and embeddings, for models too small to be asked."""

from collections.abc import Sequence

import numpy as np

from wearbuddy.language import reference
from wearbuddy.language.intent import Intent, read_intent
from wearbuddy.language.sentence import Sentence
from wearbuddy.language.words import VAGUE, content_words, singular
from wearbuddy.search.sighting import Sighting
from wearbuddy.skills.decisions import Choice, Pair
from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.prompt import LanguageModel, Picture, Prompt, Turn, chat

# In nats of the new question's likelihood.
_NEVER_SEEN = 3.0
_NAMED_BESIDE = 8.0
_AGREEMENT = 3.0  # "they" follows a plural
_PER_EXCHANGE = 0.75  # follow-ups come soon
_CLEAR_LEAD = 5.0
_PAIR_CHARACTERS = 240
_IT = reference.Anaphor(0, 1, "it")

# In fractions of the encoder's threshold for "seen". docs/measurements.md has the calibration.
_CLOSE = 0.35
_LEAD_PER_NAT = 0.16
_YES_BIAS = -1.5  # in nats: the model says no to most things


def _pair_prompt(pair: Pair, anaphor: reference.Anaphor = _IT) -> Prompt:
    """The pair and its topic as the start of a message, which the new question would continue."""
    said = f"{pair.question[:_PAIR_CHARACTERS]} {pair.answer[:_PAIR_CHARACTERS]}"
    topic = _referent(pair, anaphor)[:_PAIR_CHARACTERS] or "the thing"
    return (Turn("user", (f"{said} Another question about {topic}:",)),)


def _referent(pair: Pair, anaphor: reference.Anaphor) -> str:
    """What the anaphor would mean in this pair: its likeliest referent that agrees, else its likeliest, else ""."""
    referents = reference.referents(pair.question, pair.answer, anaphor)
    for referent in referents:
        if reference.agrees(anaphor, referent):
            return referent
    return referents[0] if referents else ""


def _grammar_prior(question: str, anaphor: reference.Anaphor, pair: Pair) -> float:
    """How much grammar favours this pair as the one that the question follows up, in nats."""
    referents = reference.referents(pair.question, pair.answer, anaphor)
    prior = 0.0
    if referents and reference.agrees(anaphor, referents[0]):
        prior += _AGREEMENT
    # "Next to it in the fridge" is not about the fridge.
    if referents and not anaphor.noun and _names(question, referents[0]):
        prior -= _NAMED_BESIDE
    if not pair.answer:
        prior -= _NEVER_SEEN
    return prior


def _names(question: str, referent: str) -> bool:
    """Whether the question has the referent's own noun in it."""
    phrases = Sentence(referent).phrases
    if not phrases:
        return False
    return any(phrase.head == phrases[0].head for phrase in Sentence(question).phrases)


class ScoredDecisions:
    """Makes each decision without asking the model for a reply.

    Grammar says whether a question leans on an earlier one; the model's likelihoods say on which.
    """

    def __init__(self, model: LanguageModel, seen_above: float) -> None:
        self._model = model
        self._seen_above = seen_above

    def choose_base(
        self, question: str, pairs: Sequence[Pair], view: Picture | None, cancel: Cancellation
    ) -> Choice | None:
        anaphor = reference.find_anaphor(Sentence(question))
        if anaphor is None:
            return None
        places = [place for place, pair in enumerate(pairs) if not anaphor.noun or _mentions(pair, anaphor.noun)]
        if not places:
            return None
        prompts = [_pair_prompt(pairs[place], anaphor) for place in places]
        scores = self._model.score(prompts, [f" {question[:_PAIR_CHARACTERS]}"], cancel)[:, 0]
        priors = []
        for place in places:
            exchanges_ago = len(pairs) - place
            priors.append(_grammar_prior(question, anaphor, pairs[place]) - _PER_EXCHANGE * exchanges_ago)
        scores += priors
        best = int(np.argmax(scores))
        leads_clearly = len(scores) > 1 and scores[best] - np.sort(scores)[-2] > _CLEAR_LEAD
        return Choice(places[best], float(scores[best]), sure=bool(anaphor.noun or leads_clearly))

    def read_ahead(self, pair: Pair, cancel: Cancellation) -> None:
        self._model.prepare(_pair_prompt(pair), cancel)

    def resolve(self, question: str, base: Pair, cancel: Cancellation) -> str:
        sentence = Sentence(question)
        anaphor = reference.find_anaphor(sentence)
        if anaphor is None:
            return question
        referent = _referent(base, anaphor)
        return reference.substitute(sentence, anaphor, referent) if referent else question

    def read_intent(self, question: str, about_the_past: bool, cancel: Cancellation) -> Intent:
        return read_intent(question, about_the_past=about_the_past)

    def confirm(self, subject: str, sightings: Sequence[Sighting], cancel: Cancellation) -> list[Sighting]:
        """All the sightings if the best of them shows the subject, and otherwise none.

        The index encoder decides a clear sighting. Otherwise the model's lean towards yes or no is added.
        """
        best = max(sightings, key=lambda each: each.match)
        # Queries leave out what vague phrases share, so the encoder says little about "animal" or "food".
        is_vague = singular(subject.lower()) in VAGUE
        lead = 0.0 if is_vague else best.match / self._seen_above - 1
        if lead < _CLOSE:
            ask = chat(Picture(best.frame.id), f"Can you see any {subject} in this image? Answer yes or no.")
            yes, no = self._model.score([ask], [" Yes", " No"], cancel)[0]
            lead += _LEAD_PER_NAT * (yes - no - _YES_BIAS)
        return list(sightings) if lead >= 0 else []


def _mentions(pair: Pair, noun: str) -> bool:
    return noun in map(singular, content_words(f"{pair.question} {pair.answer}"))
