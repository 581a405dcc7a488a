"""Finding notes by their words, though a letter may have been misread or a word misheard."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from rapidfuzz import fuzz, process
from rapidfuzz.distance import Levenshtein

from wearbuddy.records.answers import NoteSource
from wearbuddy.records.memories import Note
from wearbuddy.store.notes import Notes
from wearbuddy.store.spans import Span

ALIKE = 0.7  # enough to be shown by a search
THE_SAME = 0.83  # enough to answer from: one letter in six may differ

_LOOKALIKES = str.maketrans("01l58|", "oiisbi")
_FORGIVEN_FROM = 4  # letters: in a shorter word, another letter makes another word
_RUN_TOGETHER = 0.8  # a word inside another may only have lost its spaces
_SCANNED = 50_000  # of the newest notes. Older ones are found only by words that are spelt rightly.
_SHORTLIST = 200


class Worded(NamedTuple):
    """`likeness` is the mean over the words that were looked for, from 0 to 1."""

    note: Note
    likeness: float


def likeness_in(text: str, word: str) -> float:
    """How nearly a text has a word, from 0 to 1."""
    wanted = "".join(_folded(word))
    found = _folded(text)
    if wanted.removesuffix("s") in (each.removesuffix("s") for each in (*found, "".join(found))):
        return 1.0
    if len(wanted) < _FORGIVEN_FROM or len("".join(found)) < len(wanted) - 1:
        return 0.0
    as_a_word = max(Levenshtein.normalized_similarity(wanted, each) for each in found)
    return max(as_a_word, _RUN_TOGETHER * fuzz.partial_ratio(wanted, "".join(found)) / 100)


def share_in(text: str, words: Sequence[str], least: float = THE_SAME) -> float:
    """How much of `words` a text has, from 0 to 1. A word that is less like than `least` counts for nothing."""
    likenesses = [likeness_in(text, word) for word in words]
    return sum(each for each in likenesses if each >= least) / max(len(words), 1)


def notes_with(
    notes: Notes, source: NoteSource, words: Sequence[str], span: Span, least: float = THE_SAME
) -> list[Worded]:
    """The notes that have any of `words`: the best first, and of equals the newest."""
    if not words:
        return []
    texts = {note: text.casefold().translate(_LOOKALIKES) for note, text in notes.texts(source, span, _SCANNED)}
    near = {
        note
        for word in words
        for *_, note in process.extract(
            "".join(_folded(word)), texts, scorer=fuzz.partial_ratio, score_cutoff=100 * ALIKE, limit=_SHORTLIST
        )
    }
    shortlist = {*notes.with_ids(near), *notes.search(words, span, _SHORTLIST, source)}
    found = [Worded(note, share_in(note.text, words, least)) for note in shortlist]
    return sorted((each for each in found if each.likeness), key=lambda each: (-each.likeness, -each.note.end_wall))


def _folded(text: str) -> list[str]:
    """Its words, with the characters that look alike made the same."""
    return re.findall(r"\w+", re.sub(r"['\u2019]", "", text.casefold()).translate(_LOOKALIKES))
