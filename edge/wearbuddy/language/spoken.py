"""A request as the words that were spoken. Capitals, punctuation and contractions are only ways of writing them."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

_WORD = re.compile(r"\w+(?:['\u2019:./-]\w+)*")
_HESITATION = re.compile(r"u+h*m+|u+h+|e+r+m*|h+m+")
_ASKING = "what|where|who|when|how|why|that|there|here"
# Each splits a word in two, with or without its apostrophe. "Were", "its" and "well" are words of their own.
_CONTRACTIONS = [
    (re.compile(pattern), meaning)
    for pattern, meaning in (
        (rf"({_ASKING}|he|she)'?s|(it)'s", "is"),
        (r"(what|where|who|when|how|why)'?d", "did"),
        (r"(do|does|did|is|are|was|were|has|have|had|could|should|would)n'?t|(can)(?:'?t|not)", "not"),
        (r"(i)'?m", "am"),
        (r"(you|they|what|where)'?re|(we)'re", "are"),
        (r"(i|we|you|they|what|where)'?ve", "have"),
        (r"(i|we|you|it|that)'ll", "will"),
        (r"(i|we|you)'d", "would"),
    )
]


class Word(NamedTuple):
    """`sound` is the word in lower case and without punctuation. It stands at `start` to `end` of the request."""

    sound: str
    start: int
    end: int


def words_of(text: str) -> list[Word]:
    """Hesitations such as "um" are left out, and a contraction is two words."""
    found = (word for match in _WORD.finditer(text) for word in _split(match))
    return [word for word in found if not _HESITATION.fullmatch(word.sound)]


def sounds_of(text: str) -> list[str]:
    return [word.sound for word in words_of(text)]


def _split(match: re.Match[str]) -> Iterator[Word]:
    written = match[0].lower().replace("\u2019", "'")
    for pattern, meaning in _CONTRACTIONS:
        if contraction := pattern.fullmatch(written):
            first = contraction[contraction.lastindex or 1]
            middle = match.start() + len(first)
            yield Word(first, match.start(), middle)
            yield Word(meaning, middle, match.end())
            return
    yield Word(re.sub(r"\W", "", written), *match.span())


def only(text: str, kept: Iterable[Word]) -> str:
    """The text without its other words, and with the punctuation around each cut tidied."""
    places = {place for word in kept for place in range(word.start, word.end)}

    def keep(match: re.Match[str]) -> str:
        return match[0] if places.intersection(range(*match.span())) else "\0"

    rest = _WORD.sub(keep, text)
    rest = re.sub(r"^[\W\0]*\0[\s,.!?;:\u2026\u2014-]*", "", rest)  # a cut at the start
    rest = re.sub(r"([?.!])\s*\0[\W\0]*$", r"\1", rest)  # a last sentence, such as "Thanks."
    rest = re.sub(r"[\s,]*\0[\s,\0]*", " ", rest)
    return re.sub(r" (?=[?.!])", "", rest).strip() if rest != text else text


def as_written(question: str) -> str:
    """A question with the capitals and the question mark that speech lacks, since a small model heeds them."""
    text = re.sub(r"\bi\b(?!\.\w)", "I", question[:1].upper() + question[1:])
    return f"{text}?" if text[-1:].isalnum() else text
