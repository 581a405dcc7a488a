"""Turning a question towards a picture, and an answer towards the wearer."""

import re
from collections.abc import Iterable, Iterator

from wearbuddy.language import words
from wearbuddy.language.sentence import Sentence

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
_SENTENCE_END = r"(?<!\b[A-Z])(?<!\bMr)(?<!\bDr)(?<!\bSt)[.!?][\"')]?$"  # not an initial or a title
_OPENING_WORDS = 5  # a question word among these makes "can you tell me what ..." an open question
_MAX_SUBJECT_WORDS = 12
_MAX_RECOUNTED = 4
_WORDS_PER_THING = 3


def about_the_picture(question: str) -> str:
    """Rewords a question about the past as one about the picture that was found for it.

    A picture has no past: shown one, a small model answers "where is it" better than "where did I see it".
    """
    text = words.expand(question)
    if not is_yes_or_no(text):
        text = re.sub(_SEEING, "is", text, flags=re.IGNORECASE)
    if re.search(r"\bis( first| last)?\W*$", text):
        return "What is the main thing in this picture?"
    return re.sub(r"\b(was|were)\b(?! I\b)", lambda match: _PRESENT.get(match[0], match[0]), text, flags=re.IGNORECASE)


def asks_where(question: str) -> bool:
    """Whether the wearer wants to know where something is or was."""
    return Sentence(question).matches(
        r"^(\w+ , )?(where (is|are|was|were|did|have)|(have|did) (you|i) seen? (my|the|our))\b|\bwhere .* (is|are) \W*$"
    )


def wants_explanation(question: str) -> bool:
    """Whether the question asks for a reason, a description or a text, which a few words cannot give."""
    return Sentence(question).matches(
        r"^(why|describe|explain|tell|read)\b|^how (do|does|can|should|to)\b|\b(say|mean|happening) \W*$|^what should\b"
    )


def is_yes_or_no(question: str) -> bool:
    """Whether "yes" or "no" would answer the question."""
    sentence = Sentence(question)
    opens_with_verb = sentence[0] in words.AUXILIARIES
    offers_choice = "or" in sentence.words
    has_question_word = any(word in words.QUESTION_WORDS for word in sentence.words[:_OPENING_WORDS])
    return opens_with_verb and not offers_choice and not has_question_word


def whereabouts(question: str, subject: str, place: str) -> str:
    """Tells the wearer where the subject was: "You left it on the counter", if `place` is "on the counter"."""
    verb = "left" if Sentence(question).matches(r"\b(leave|left|put)\b") else "saw"
    phrases = Sentence(f"the {subject}").phrases
    pronoun = "it"
    if phrases and (phrases[0].head in words.PEOPLE or words.is_plural(phrases[0].words[-1])):
        pronoun = "them"
    return f"You {verb} {pronoun} {place}"


def to_wearer(pieces: Iterable[str], max_words: int) -> Iterator[str]:
    """Streams the first sentence of a model's reply, a word at a time, with the model's "I" as "you"."""
    previous = ""
    for count, word in enumerate(_words(pieces), 1):
        bare = word.rstrip(".,!?")
        punctuation = word[len(bare) :]
        text = _second_person(bare, previous) + punctuation
        ends = bool(re.search(_SENTENCE_END, word))
        if count == max_words and not ends:
            text = text.rstrip(",;:") + "."
            ends = True
        if count == 1:
            yield text[:1].upper() + text[1:]
        else:
            yield " " + text
        if ends:
            return
        previous = bare
    if previous:
        yield "."


def _second_person(word: str, previous: str) -> str:
    """The word as it is said to the wearer. The verb after "I" changes with it."""
    swaps = _SECOND_PERSON | _AFTER_YOU if previous == "I" else _SECOND_PERSON
    return swaps.get(word) or swaps.get(word.lower(), word)


def _words(pieces: Iterable[str]) -> Iterator[str]:
    """Whole words, from a stream of text that may be cut anywhere."""
    pending = ""
    for piece in pieces:
        *complete, pending = re.split(r"\s+", pending + piece)
        yield from filter(None, complete)
    if pending:
        yield pending


def not_seen(subject: str, *, owned: bool, bounded: bool) -> str:
    """Tells the wearer that the subject is not in memory. `bounded` says that only a part of it was asked about."""
    then = " at that time" if bounded else ""
    if not subject:
        return f"I have no memory of anything{then}."
    determiner = "your" if owned else "any"
    name = " ".join(subject.split()[:_MAX_SUBJECT_WORDS])
    return f"I have not seen {determiner} {name}{then}."


def recount(notes: Iterable[str]) -> str:
    """Joins captions into one short account, by the first thing that each shows."""
    things: list[str] = []
    for note in notes:
        thing = _main_thing(Sentence(note))
        if thing and thing not in things:
            things.append(thing)
    account = ", then ".join(things[:_MAX_RECOUNTED]) or "nothing that I can name"
    return f"You saw {account}."


def _main_thing(caption: Sentence) -> str:
    """The first thing in a caption, or "". People and words such as "photo" count only if there is nothing else."""
    if not caption.things:
        return ""
    passed_over = words.PEOPLE | words.PICTURE_WORDS | {"close-up"}
    telling = [thing for thing in caption.things if thing.head not in passed_over]
    thing = telling[0] if telling else caption.things[0]
    return " ".join([thing.determiner, *thing.words[-_WORDS_PER_THING:]]).strip()
