"""Choosing among the sentences that describe what was seen."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from wearbuddy.language.words import content_words, singular

_LENGTH_ALLOWANCE = 3  # words added to each caption's length, so that a very short one does not always win


def sentences(texts: Iterable[str]) -> list[str]:
    return [sentence for text in texts for sentence in re.split(r"(?<=[.!?])\s+", text.strip())]


def typical(captions: Sequence[str], count: int) -> list[str]:
    """Up to `count` captions that between them cover the commonest words, in their order."""
    words = [{singular(word) for word in content_words(caption)} for caption in captions]
    uncovered = Counter(word for each in words for word in each)

    def worth(place: int) -> float:
        return sum(uncovered[word] for word in words[place]) / (len(words[place]) + _LENGTH_ALLOWANCE)

    chosen: list[int] = []
    while len(chosen) < count and uncovered:
        best = max(range(len(captions)), key=worth)
        chosen.append(best)
        for word in words[best]:
            del uncovered[word]
    return [captions[place] for place in sorted(chosen)]
