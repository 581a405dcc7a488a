"""Decisions from grammar, likelihoods and embeddings, for models too small to be asked."""

from collections.abc import Sequence

import numpy as np

from wearbuddy.language import rewriting
from wearbuddy.language.parse import Parse
from wearbuddy.language.parser import Parser
from wearbuddy.language.reference import Anaphor, asks_if_that_is_mine, leans_on_a_pronoun, mentions, referents
from wearbuddy.language.states import States
from wearbuddy.language.things import asks_to_identify
from wearbuddy.language.words import VAGUE, content_words, singular
from wearbuddy.search.sighting import Sighting
from wearbuddy.skills.decisions import Choice, Pair
from wearbuddy.skills.scored_answerer import BRIEFLY
from wearbuddy.store.frames import FrameRef
from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.prompt import LanguageModel, Picture, Prompt, Turn, chat

# In nats of the new question's likelihood.
_NEVER_SEEN = 3.0
_NAMED_BESIDE = 8.0
_AGREEMENT = 3.0  # "they" follows a plural
_NOUN_MENTIONED = 8.0  # "that room" follows talk of a room
_PER_EXCHANGE = 0.75  # follow-ups come soon
_CLEAR_LEAD = 5.0
_PAIR_CHARACTERS = 240
_IT = Anaphor(("it",))

# In fractions of the encoder's threshold for "seen". docs/measurements.md has the calibration.
LEAD_PER_NAT = 0.33
_MOST_FROM_A_LEAN = 0.9  # so that the model alone never finds what the encoders have no trace of
_YES_BIAS = -2.49  # in nats: the model says no to most things. `wearbuddy eval thresholds` measures it.

_CLEAR_STATE = 0.6  # in nats, of the model's lean to one of two states


class ScoredDecisions:
    """Makes each decision without asking the model for a reply.

    The parser says whether a question leans on an earlier one; the model's likelihoods say on which.
    """

    def __init__(self, model: LanguageModel, seen_above: float, parser: Parser) -> None:
        self._model = model
        self._seen_above = seen_above
        self._parser = parser

    def choose_base(
        self, question: str, pairs: Sequence[Pair], view: Picture | None, cancel: Cancellation
    ) -> Choice | None:
        follow_up = self._parser.parse(question, as_question=True)
        if follow_up.follows and rewriting.varies_its_base(follow_up):
            return Choice(len(pairs) - 1, 0.0, sure=True)
        anaphor = Anaphor.of(follow_up)
        places = [place for place, pair in enumerate(pairs) if self._may_follow(follow_up, anaphor, pair)]
        if not places:
            return None
        prompts = [self._pair_prompt(pairs[place], anaphor) for place in places]
        scores = self._model.score(prompts, [f" {question[:_PAIR_CHARACTERS]}"], cancel)[:, 0]
        scores += [self._prior(follow_up, pairs[place]) - _PER_EXCHANGE * (len(pairs) - place) for place in places]
        best = int(np.argmax(scores))
        leads_clearly = len(scores) > 1 and scores[best] - np.sort(scores)[-2] > _CLEAR_LEAD
        is_named = _mentions(pairs[places[best]], anaphor.noun)
        return Choice(places[best], float(scores[best]), sure=bool(is_named or (leads_clearly and not anaphor.noun)))

    def read_ahead(self, pair: Pair, cancel: Cancellation) -> None:
        self._model.prepare(self._pair_prompt(pair, _IT), cancel)

    def resolve(self, question: str, base: Pair, cancel: Cancellation) -> str:
        follow_up = self._parser.parse(question, as_question=True)
        if rewriting.varies_its_base(follow_up):
            return rewriting.varied(self._parser.parse(base.question, as_question=True), follow_up)
        referent = self._referent(base, Anaphor.of(follow_up))
        is_about_a_time = follow_up.kind == "recount" and not follow_up.ref  # "what did I do after that"
        return rewriting.naming(follow_up, referent) if referent and not is_about_a_time else question

    def review(self, tagged: Parse, cancel: Cancellation) -> Parse:
        return tagged

    def tell_state(self, thing: str, states: States, sighting: Sighting, cancel: Cancellation) -> str | None:
        """It is asked both ways round, since the model favours whichever state is named first."""
        both = states.active, states.resting
        questions = [f"Is the {thing} {first} or {second}?\n{BRIEFLY}" for first, second in (both, both[::-1])]
        prompts = [chat(Picture(sighting.frame.id), question) for question in questions]
        active, resting = self._model.score(prompts, [f" {state.capitalize()}" for state in both], cancel).mean(axis=0)
        if abs(active - resting) < _CLEAR_STATE:
            return None
        return states.active if active > resting else states.resting

    def goes_by_match(self, subject: str) -> bool:
        # Queries leave out what vague phrases share, so the encoder says little about "animal" or "food".
        return singular(subject.lower()) not in VAGUE

    def confirm(self, subject: str, sightings: Sequence[Sighting], cancel: Cancellation) -> list[Sighting]:
        """All the sightings if the best of them shows the subject, and otherwise none.

        Where its match falls a little short, the model's lean towards yes or no is added.
        """
        best = max(sightings, key=lambda each: each.match)
        is_vague = not self.goes_by_match(subject)
        lead = 0.0 if is_vague else best.match / self._seen_above - 1
        if is_vague or -_MOST_FROM_A_LEAN <= lead < 0:
            lean = lean_to_yes(self._model, subject, best.frame, cancel) - _YES_BIAS
            lead += min(LEAD_PER_NAT * lean, _MOST_FROM_A_LEAN)
        return list(sightings) if lead >= 0 else []

    def _may_follow(self, follow_up: Parse, anaphor: Anaphor, pair: Pair) -> bool:
        if asks_to_identify(follow_up.timeless):
            return False
        if asks_if_that_is_mine(follow_up):
            return bool(pair.answer) and anaphor.agrees_with(self._referent(pair, anaphor))
        if not follow_up.follows and not leans_on_a_pronoun(follow_up):
            # "That door" may be in view, unless a door was spoken of.
            return _mentions(pair, anaphor.noun)
        return not anaphor.personal or anaphor.agrees_with(self._referent(pair, anaphor))  # "she" is not the fridge

    def _referent(self, pair: Pair, anaphor: Anaphor) -> str:
        """What the anaphor would mean in this pair, or ""."""
        return next(iter(referents(self._parser.parse(pair.question, as_question=True), pair.answer, anaphor)), "")

    def _pair_prompt(self, pair: Pair, anaphor: Anaphor) -> Prompt:
        """The pair and its topic as the start of a message, which the new question would continue."""
        said = f"{pair.question[:_PAIR_CHARACTERS]} {pair.answer[:_PAIR_CHARACTERS]}"
        topic = self._referent(pair, anaphor)[:_PAIR_CHARACTERS] or "the thing"
        return (Turn("user", (f"{said} Another question about {topic}:",)),)

    def _prior(self, follow_up: Parse, pair: Pair) -> float:
        """How much grammar favours this pair as the one that is followed up, in nats."""
        anaphor = Anaphor.of(follow_up)
        referent = self._referent(pair, anaphor)
        prior = 0.0
        if referent and anaphor.agrees_with(referent):
            prior += _AGREEMENT
        if _mentions(pair, anaphor.noun):
            prior += _NOUN_MENTIONED
        # "Next to it in the fridge" is not about the fridge.
        is_named = any(mentions(follow_up.request, singular(noun)) for noun in content_words(referent)[-1:])
        if is_named and anaphor.sounds and not anaphor.noun:
            prior -= _NAMED_BESIDE
        if not pair.answer:
            prior -= _NEVER_SEEN
        return prior


def lean_to_yes(model: LanguageModel, subject: str, frame: FrameRef, cancel: Cancellation) -> float:
    """How much likelier a model is to say that a frame shows a thing than that it does not, in nats."""
    ask = chat(Picture(frame.id), f"Can you see any {subject} in this image? Answer yes or no.")
    yes, no = model.score([ask], [" Yes", " No"], cancel)[0]
    return float(yes - no)


def _mentions(pair: Pair, noun: str) -> bool:
    return mentions(f"{pair.question} {pair.answer}", noun)
