"""From a request's words to a `Parse`, by the tagger's odds."""

import logging
import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import groupby

import numpy as np

from wearbuddy.language.parse import KINDS, MARKS, ORDERS, QUESTIONS, Mark, Parse, RequestKind
from wearbuddy.language.spoken import Word, only, sounds_of, words_of
from wearbuddy.language.tagger import Odds, trained_tagger
from wearbuddy.language.words import is_content
from wearbuddy.search.query import Order
from wearbuddy_models.arrays import Floats
from wearbuddy_models.manifest import Manifest

log = logging.getLogger(__name__)

EmbedWords = Callable[[Sequence[str]], Floats]

_KEPT = 64  # parses: the filter reads the same earlier questions again and again
_FOLLOWS = 0.4
_MAY_FOLLOW = 0.1  # with a pronoun and no thing: if that is missed, it has nothing to be answered from
_PRONOUNS = frozenset("it its that those they them their he she him her then".split())
_MAYBE_QUOTED = 0.1  # a word too many in a note costs less than one too few
_ASKS_TO_KEEP = r"\b(remember|note|forget|down|in mind|keep|save|reference)\b"
_BEFORE_A_THING = ("my", "our", "the", "a", "an")
_ORDERED = (*QUESTIONS, "unnote")
_MARKS_OF: dict[RequestKind, tuple[Mark, ...]] = {
    **dict.fromkeys(QUESTIONS, ("thing", "place", "time", "event", "state", "ref")),
    "recount": ("time", "event", "ref"),
    "teach": ("thing",),
    "note": ("text",),
    "notes": ("time",),
    "unnote": ("text",),
    "wrong": ("text",),
    "forget": ("time", "event"),
}


class Parser:
    """`embed_words` is the sentence encoder's. Without it, words are known by their spelling alone."""

    def __init__(self, embed_words: EmbedWords | None = None) -> None:
        self._embed_words = embed_words
        self._tagger = trained_tagger()
        self._odds = lru_cache(_KEPT)(self._run)

    def reset(self) -> None:
        self._odds.cache_clear()

    def parse(self, request: str, *, as_question: bool = False) -> Parse:
        """With `as_question`, it is known to ask about what the camera sees or saw."""
        words = words_of(request)
        if not words:
            return Parse("look" if as_question else "unclear", request, request)
        if _is_in_another_script(request) and not as_question:
            return Parse("foreign", request, request)
        # Once the greetings and fillers are known, the rest is read again, so that they cannot sway it.
        with_fillers = self._odds(tuple(word.sound for word in words))
        words = _without_fillers(words, with_fillers)
        odds = self._odds(tuple(word.sound for word in words))
        kind, confidence = _kind(odds, QUESTIONS if as_question else KINDS)
        if kind in ("knowledge", "help") and odds.follows > 0.5:  # "how deep?" is about what was spoken of
            kind, confidence = _kind(odds, QUESTIONS)
        marked = _Marked(request, words, odds, _MARKS_OF.get(kind, ()))
        thing, ref = _thing_and_ref(marked)
        has_pronoun = not _PRONOUNS.isdisjoint(word.sound for word in words) and not thing
        return Parse(
            kind,
            request=only(request, words),
            timeless=only(request, marked.all_but("time", "event")),
            confidence=confidence,
            order=_order(odds, marked.all_but("thing", "place", "time", "event", "text")) if kind in _ORDERED else None,
            follows=kind in QUESTIONS and odds.follows > (_MAY_FOLLOW if has_pronoun else _FOLLOWS),
            thing=thing,
            place=marked.likeliest("place"),
            time=marked.all("time"),
            event=marked.likeliest("event"),
            state=marked.all("state"),
            text=marked.quotation(to_the_end=kind == "note"),
            ref=ref,
        )

    def _run(self, sounds: tuple[str, ...]) -> Odds:
        return self._tagger.odds(sounds, self._embed_words(sounds) if self._embed_words else None)


def knows_meanings(manifest: Manifest) -> bool:
    """Whether a bundle has the sentence encoder that the tagger was trained with, and notes are calibrated for."""
    return manifest.sentence is not None and manifest.sentence.identity == trained_tagger().encoder


def parser_for(manifest: Manifest, embed_words: EmbedWords) -> Parser:
    """The best parser that a bundle allows."""
    if knows_meanings(manifest):
        return Parser(embed_words)
    log.info("The bundle lacks the sentence encoder, so requests and notes are known by their spelling alone.")
    return Parser()


def _is_in_another_script(request: str) -> bool:
    letters = [unicodedata.name(letter, "") for letter in request if letter.isalpha()]
    latin = [name for name in letters if name.startswith("LATIN")]
    return 2 * len(latin) < len(letters)


def _without_fillers(words: list[Word], odds: Odds) -> list[Word]:
    """A request that is nothing else, such as "thanks", stays whole."""
    kept = [word for word, marks in zip(words, odds.marks, strict=True) if marks[MARKS.index("skip")] < 0.5]
    only_goes_on = words[0].sound == "and" and len(kept) <= 2  # "and limes?"
    if only_goes_on or not kept:
        return words
    # No sentence ends in "my", so the word after it is a thing that was taken for a name, as in "thanks, buddy".
    last = words.index(kept[-1])
    return [*kept, *words[last + 1 : last + 2]] if kept[-1].sound in _BEFORE_A_THING else kept


def _order(odds: Odds, own_words: list[Word]) -> Order | None:
    """The word itself is surer than the tagger, unless it belongs to a thing or a time: "first aid", "last week"."""
    said = {word.sound for word in own_words}
    return next((order for order in ORDERS if order in said), ORDERS[int(odds.orders.argmax())])


def _kind(odds: Odds, among: Sequence[RequestKind]) -> tuple[RequestKind, float]:
    """The likeliest kind, and how likely. Doubt between two kinds of question is no doubt that it is one."""
    of_each = {kind: float(odds.kinds[KINDS.index(kind)]) for kind in among}
    of_a_question = sum(of_each[kind] for kind in QUESTIONS)
    shares = {kind: of_a_question if kind in QUESTIONS else own for kind, own in of_each.items()}
    kind = max(among, key=lambda each: (shares[each], of_each[each]))
    return kind, shares[kind] / sum(of_each.values())


class _Marked:
    """A request's words, each with the likeliest of the marks that its kind can have."""

    def __init__(self, request: str, words: list[Word], odds: Odds, possible: tuple[Mark, ...]) -> None:
        self._request = request
        self._words = words
        self._possible = possible
        self._odds = {mark: odds.marks[:, MARKS.index(mark)] for mark in ("", *possible)}
        choices = list(self._odds)
        self._marks = [choices[best] for best in np.argmax(list(self._odds.values()), axis=0)]

    def all_but(self, *marks: Mark) -> list[Word]:
        return [word for word, mark in zip(self._words, self._marks, strict=True) if mark not in marks]

    def all(self, mark: Mark) -> str:
        return " ".join(map(self._written, self._runs(mark)))

    def likeliest(self, mark: Mark) -> str:
        runs = self._runs(mark)
        return self._written(max(runs, key=lambda run: self._odds[mark][run].max())) if runs else ""

    def quotation(self, *, to_the_end: bool) -> str:
        """All from the first word that may be quoted to the last, with the signs that cling to those.

        With `to_the_end`, the only words that may follow it are such as "remember that".
        """
        if "text" not in self._possible or not self._runs("text"):
            return ""
        places = np.flatnonzero(self._odds["text"] > _MAYBE_QUOTED).tolist() or self._runs("text")[0]
        start = self._words[places[0]].start
        tail = " ".join(word.sound for word in self._words[places[-1] + 1 :])
        is_a_request = re.search(_ASKS_TO_KEEP, tail) is not None
        end = self._words[-1 if to_the_end and not is_a_request else places[-1]].end
        before: str = re.findall(r"[^\s,:;]*$", self._request[:start])[0]
        after: str = re.findall(r"^\S*", self._request[end:])[0]
        return before + self._request[start:end] + after.rstrip(".,;:")

    def _runs(self, mark: Mark) -> list[list[int]]:
        groups = groupby(range(len(self._words)), self._marks.__getitem__)
        return [list(places) for found, places in groups if found == mark]

    def _written(self, run: list[int]) -> str:
        words = [self._words[place] for place in run]
        start = words[0].start
        moved = [Word(word.sound, word.start - start, word.end - start) for word in words]
        return only(self._request[start : words[-1].end], moved)


def _thing_and_ref(marked: _Marked) -> tuple[str, str]:
    """What points back needs a word such as "it" or "that". A bare noun that was marked so is a thing."""
    thing = marked.likeliest("thing")
    ref = marked.likeliest("ref")
    if all(map(is_content, sounds_of(ref))):
        return thing or ref, ""
    return thing, ref
