"""Choosing among a small model's proposals. The index encoder sees better than it does, and so has a say."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from wearbuddy.language.words import FUNCTION_WORDS, content_words, singular
from wearbuddy.perception.perception import Encoder
from wearbuddy.skills.answerer import Signs
from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.prompt import Picture, Proposal

_COMPARED = 6
_NATS_PER_MATCH = 2.1  # for a match as good as the threshold for "seen"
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


def pick(
    proposals: Sequence[Proposal],
    wanted: Callable[[str], bool],
    pictures: Sequence[Picture],
    seeing: Seeing | None,
    cancel: Cancellation,
) -> Picked:
    """The best by the model's likelihood and by how well its words match the pictures."""
    tidy = [each._replace(text=_tidied(each.text)) for each in proposals]
    useful = [each for each in tidy if each.text and wanted(each.text)][:_COMPARED]
    rivals = useful or tidy[:1]
    if not rivals:
        return Picked("", False, {})
    matches = np.zeros(len(rivals))
    if seeing:
        matches = np.array([_match(each.text, pictures, seeing, cancel) for each in rivals])
    scores = np.array([each.likelihood for each in rivals]) + _NATS_PER_MATCH * matches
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
