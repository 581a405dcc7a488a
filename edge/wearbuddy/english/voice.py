"""Turning a question towards a picture, and an answer towards the wearer."""

import re
from collections.abc import Iterable, Iterator

from wearbuddy.english import words as w
from wearbuddy.english.sentence import Sentence

_SECOND_PERSON = {
    "I": "you",
    "I'm": "you're",
    "I've": "you've",
    "me": "you",
    "my": "your",
    "mine": "yours",
    "myself": "yourself",
}
_AFTER_YOU = {"am": "are", "was": "were"}
_SEEING = r"\b(did|have) I (last |first |just )?(see|seen|leave|left|put|spot|notice)\b(?! (down|away|back|out)\b)"
_PRESENT = {"was": "is", "were": "are", "Was": "Is", "Were": "Are"}


def about_the_picture(question: str) -> str:
    """A picture has no past: shown one, a small model answers "where is it" better than "where did I see it"."""
    text = w.expand(question)
    if not is_yes_or_no(text):
        text = re.sub(_SEEING, "is", text, flags=re.IGNORECASE)
    if re.search(r"\bis( first| last)?\W*$", text):
        return "What is the main thing in this picture?"
    return re.sub(r"\b(was|were)\b(?! I\b)", lambda match: _PRESENT.get(match[0], match[0]), text, flags=re.IGNORECASE)


def asks_where(question: str) -> bool:
    return Sentence(question).matches(
        r"^(\w+ , )?(where (is|are|was|were|did|have)|(have|did) (you|i) seen? (my|the|our))\b|\bwhere .* (is|are) \W*$"
    )


def wants_explanation(question: str) -> bool:
    return Sentence(question).matches(
        r"^(why|describe|explain|tell|read)\b|^how (do|does|can|should|to)\b|\b(say|mean|happening) \W*$|^what should\b"
    )


def is_yes_or_no(question: str) -> bool:
    sentence = Sentence(question)
    return (
        sentence[0] in w.AUXILIARIES and "or" not in sentence.words and not set(sentence.words[:5]) & w.QUESTION_WORDS
    )


def whereabouts(question: str, subject: str, place: str) -> str:
    """`place` is "on the counter" or the like."""
    verb = "left" if Sentence(question).matches(r"\b(leave|left|put)\b") else "saw"
    things = Sentence(f"the {subject}").phrases
    several = things and (things[0].head in w.PEOPLE or w.is_plural(things[0].words[-1]))
    return f"You {verb} {'them' if several else 'it'} {place}"


def to_wearer(pieces: Iterable[str], max_words: int) -> Iterator[str]:
    """Streams the first sentence, a word at a time, with the model's "I" as "you"."""
    previous = ""
    for count, word in enumerate(_words(pieces), 1):
        bare = word.rstrip(".,!?")
        swaps = _SECOND_PERSON | (_AFTER_YOU if previous == "I" else {})
        swapped = swaps.get(bare) or swaps.get(bare.lower(), bare)
        text = swapped + word[len(bare) :]
        ends = bool(re.search(r"(?<!\b[A-Z])(?<!\bMr)(?<!\bDr)(?<!\bSt)[.!?][\"')]?$", word))
        if count == max_words and not ends:
            text, ends = text.rstrip(",;:") + ".", True
        yield text[:1].upper() + text[1:] if count == 1 else " " + text
        if ends:
            return
        previous = bare
    if previous:
        yield "."


def _words(pieces: Iterable[str]) -> Iterator[str]:
    pending = ""
    for piece in pieces:
        *complete, pending = re.split(r"\s+", pending + piece)
        yield from filter(None, complete)
    if pending:
        yield pending


def not_seen(question: str, subject: str, *, bounded: bool) -> str:
    """`bounded` says that only a part of the memory was asked about."""
    then = " at that time" if bounded else ""
    if not subject:
        return f"I have no memory of anything{then}."
    owned = Sentence(question).matches(rf"\b(my|our) {re.escape(subject.split()[0].lower())}\b")
    return f"I have not seen {'your' if owned else 'any'} {' '.join(subject.split()[:12])}{then}."


def recount(notes: Iterable[str]) -> str:
    """Captions as one short account, by the first thing that each shows."""
    things = []
    for note in map(Sentence, notes):
        shown = [
            thing for thing in note.things if thing.head not in w.PEOPLE | w.PICTURE_WORDS | {"close-up"}
        ] or note.things
        things += [" ".join([thing.determiner, *thing.words[-3:]]).strip() for thing in shown[:1]]
    return f"You saw {', then '.join(list(dict.fromkeys(things))[:4]) or 'nothing that I can name'}."
