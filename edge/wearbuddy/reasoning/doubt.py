"""How likely an answer is to be right, from its signs."""

import math
from functools import cache
from pathlib import Path
from typing import NamedTuple

from wearbuddy.perception.quality import Quality
from wearbuddy.records.record import Record
from wearbuddy.skills.answerer import Signs

WEIGHTS = Path(__file__).with_name("doubt.json")  # `wearbuddy eval confidence` makes it
UNANSWERED = "unanswered"
_NEVER_SURE = ("dark", "blurred", "risky", "hedged", "likely", "guess", "uncited")
_USUAL_SHARPNESS = 0.3
_USUAL_BRIGHTNESS = 200


class Weights(Record):
    """A logistic model: an answer's log-odds are the sum of its signs, each times its weight."""

    sure_from: float
    of_signs: dict[str, float]

    def confidence(self, signs: Signs) -> float:
        if UNANSWERED in signs:
            return 0.0
        log_odds = sum(self.of_signs.get(name, 0.0) * value for name, value in signs.items())
        chance = (1 + math.tanh(log_odds / 2)) / 2
        return chance if may_be_sure(signs) else min(chance, self.sure_from - 0.01)


class Assurance(NamedTuple):
    confidence: float
    sure: bool
    signs: Signs


CERTAIN = Assurance(1.0, True, {})  # for what the device itself knows, such as that it has paused
NO_ANSWER = Assurance(0.0, False, {UNANSWERED: 1.0})


@cache
def fitted_weights() -> Weights:
    return Weights.model_validate_json(WEIGHTS.read_bytes())


def may_be_sure(signs: Signs) -> bool:
    return not any(name in signs for name in _NEVER_SURE)


def assurance_from(signs: Signs) -> Assurance:
    weights = fitted_weights()
    rounded = {name: round(value, 3) for name, value in signs.items()}
    confidence = weights.confidence(rounded)
    return Assurance(round(confidence, 3), confidence >= weights.sure_from, rounded)


def signs_of_view(quality: Quality) -> Signs:
    """A view as good as usual gives none."""
    signs = {
        "softness": max(0.0, math.log(_USUAL_SHARPNESS / max(quality.sharpness, 0.01))),
        "dimness": max(0.0, math.log(_USUAL_BRIGHTNESS / max(quality.brightness, 10))),
    }
    if quality.is_dark:
        return signs | {"dark": 1.0}
    return signs | {"blurred": 1.0} if quality.is_blurred else signs
