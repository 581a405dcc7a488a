"""Says a model's reply to the wearer. A small model echoes the wearer's "I", which must come back as "you"."""

import re
from collections.abc import Iterable, Iterator

from wearbuddy.language import words
from wearbuddy.language.spoken import sounds_of

_OF_THE_WEARER = {"me": "you", "my": "your", "mine": "yours", "myself": "yourself"}
_AS_SUBJECT = {"I": "you", "I'm": "you're", "I've": "you've"}
_AFTER_YOU = {"am": "are", "was": "were"}
_SENTENCE_END = r"(?<!\b[A-Z])(?<!\bMr)(?<!\bDr)(?<!\bSt)[.!?][\"'\u201d)]?$"  # not an initial or a title
_QUOTING = frozenset("say says said read reads written write wrote printed text".split())
_OPENS_A_QUOTATION = ('"', "'", "\u201c", "\u2018")
_THE_MODELS_OWN = frozenset("not no sorry think believe guess know sure tell unable afraid apologize would".split())


def to_wearer(pieces: Iterable[str], max_words: int, question: str = "") -> Iterator[str]:
    """Streams a reply. The first sentence comes a word at a time, up to `max_words`; later ones only if they are whole.

    Without the `question` that it may echo, no word is changed.
    """
    said = _turned(_words(pieces), question)
    last = ""
    for count, last in enumerate(said, 1):
        word = last[:1].upper() + last[1:] if count == 1 else f" {last}"
        if _ends_sentence(last):
            yield word
            yield from _whole_sentences(said)
            return
        if count == max_words:
            yield word.rstrip(",;:") + "."
            return
        yield word
    if last and not last.endswith("."):
        yield "."


def _whole_sentences(said: Iterable[str]) -> Iterator[str]:
    sentence: list[str] = []
    for word in said:
        sentence.append(word if sentence else word[:1].upper() + word[1:])
        if _ends_sentence(word):
            yield " " + " ".join(sentence)
            sentence = []


def _ends_sentence(word: str) -> bool:
    return bool(re.search(_SENTENCE_END, word))


def _turned(reply: Iterator[str], question: str) -> Iterator[str]:
    """The reply's words, in the second person until it quotes something or speaks for the model itself."""
    asked = set(sounds_of(question))
    may_echo = bool(asked) and asked.isdisjoint(_QUOTING)
    for word in reply:
        bare = word.rstrip(".,!?:")
        if word.startswith(_OPENS_A_QUOTATION) or bare.lower() in _QUOTING:
            may_echo = False
        if not may_echo:
            yield word
        elif bare in _AS_SUBJECT:
            clause = _clause_from(word, reply)
            may_echo = "i" in asked and _THE_MODELS_OWN.isdisjoint(sounds_of(" ".join(clause)))
            yield from _in_second_person(clause) if may_echo else clause
        else:
            yield from _in_second_person([word])


def _clause_from(subject: str, reply: Iterator[str]) -> list[str]:
    """The words up to the first that has a meaning of its own, which shows whose "I" it is."""
    clause = [subject]
    while not _ends_sentence(clause[-1]) and (word := next(reply, None)):
        clause.append(word)
        if any(map(words.is_content, sounds_of(word))):
            break
    return clause


def _in_second_person(clause: list[str]) -> Iterator[str]:
    swaps = _OF_THE_WEARER | _AS_SUBJECT | (_AFTER_YOU if clause[0] == "I" else {})
    for word in clause:
        bare = word.rstrip(".,!?")
        yield swaps.get(bare, swaps.get(bare.lower(), bare)) + word[len(bare) :]


def _words(pieces: Iterable[str]) -> Iterator[str]:
    """Whole words, from a stream of text that may be cut anywhere."""
    pending = ""
    for piece in pieces:
        *complete, pending = re.split(r"\s+", pending + piece)
        yield from filter(None, complete)
    if pending:
        yield pending
