"""Choosing among a small model's proposals. The index encoder sees better than it does, and so has a say."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from wearbuddy.language.words import FUNCTION_WORDS, content_words, singular
from wearbuddy.perception.perception import Encoder
from wearbuddy.skills.answerer import Signs
from wearbuddy_models.arrays import Floats
from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.prompt import Contest, Picture, Proposal

_COMPARED = 6
_NATS_PER_MATCH = 2.1  # for a match as good as the threshold for "seen"
_WITHIN_REACH = 1.5  # nats behind the likeliest, beyond which the encoder hardly ever lifts a proposal over it
_CLOSE_RACE = 0.8  # nats, within which the close-ups are encoded too
_LARGEST_LEAD = 4.0


class Seeing(NamedTuple):
    """The index encoder, and the match from which it holds that a picture shows a phrase."""

    encoder: Encoder
    seen: float


class Picked(NamedTuple):
    """`text` has no full stop. It `is_wanted` unless every proposal was unwanted."""

    text: str
    is_wanted: bool
    signs: Signs


def contest_for(wanted: Callable[[str], bool]) -> Contest:
    return Contest(lambda text: bool(_tidied(text)) and wanted(_tidied(text)), _WITHIN_REACH)


def pick(
    proposals: Sequence[Proposal],
    contest: Contest,
    pictures: Sequence[Picture],
    seeing: Seeing | None,
    cancel: Cancellation,
) -> Picked:
    """The best by the model's likelihood and by how well its words match the pictures."""
    useful = [each for each in proposals if contest.admits(each.text)][:_COMPARED]
    in_reach = [each for each in useful if each.likelihood >= useful[0].likelihood - contest.within]
    rivals = [each._replace(text=_tidied(each.text)) for each in in_reach or proposals[:1]]
    if not rivals:
        return Picked("", False, {})

    def scored(shown: Sequence[Picture]) -> tuple[Floats, Floats]:
        matches = np.array([_match(each.text, shown, seeing, cancel) if seeing else 0.0 for each in rivals])
        return matches, np.array([each.likelihood for each in rivals]) + _NATS_PER_MATCH * matches

    matches, scores = scored(pictures[:1])
    if np.count_nonzero(scores > scores.max() - _CLOSE_RACE) > 1:
        matches, scores = scored(pictures)
    place = int(scores.argmax())
    best = rivals[place]
    others = [score for each, score in zip(rivals, scores, strict=True) if not _say_the_same(each.text, best.text)]
    lead = min(float(scores[place] - max(others, default=-np.inf)), _LARGEST_LEAD)
    signs = {"chance": math.exp(best.likelihood), "lead": lead, "agreement": float(matches[place])}
    return Picked(best.text, bool(useful), signs)


def _tidied(text: str) -> str:
    """A proposal that was cut short may end in "of the"."""
    said = text.strip().rstrip(".,!").split()
    is_cut_short = not text.rstrip().endswith((".", "!", "?"))
    while is_cut_short and len(said) > 1 and said[-1].lower() in FUNCTION_WORDS:
        said.pop()
    return " ".join(said).rstrip(",")


def _match(text: str, pictures: Sequence[Picture], seeing: Seeing, cancel: Cancellation) -> float:
    """The mean of each picture's best region, in multiples of the threshold for "seen"."""
    phrase = seeing.encoder.embed_phrase(text.lower())
    best = [(seeing.encoder.embed_picture(picture, cancel) @ phrase).max() for picture in pictures]
    return float(np.mean(best)) / seeing.seen


def _say_the_same(first: str, second: str) -> bool:
    shared = set(map(singular, content_words(first))) & set(map(singular, content_words(second)))
    return bool(shared) or first.lower() == second.lower()
