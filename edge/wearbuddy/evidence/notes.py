"""The wearer's own words as evidence: notes, found again by their meaning, and corrections of earlier answers."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

from wearbuddy.language import words
from wearbuddy.language.phrasing import quote
from wearbuddy.language.words import content_words, expand, is_number, sounds_of, tells_of_a_change, topic_of
from wearbuddy.records.answers import Evidence
from wearbuddy.records.memories import Note
from wearbuddy.records.requests import Order
from wearbuddy.search.wording import THE_SAME, notes_with
from wearbuddy.store.frames import FrameRef
from wearbuddy.store.history import Exchange
from wearbuddy.store.meanings import NewMeaning
from wearbuddy.store.spans import Span
from wearbuddy.store.tables import Tables
from wearbuddy.store.trail import BEST_FEW
from wearbuddy.understanding.details import CODES, has_a_figure
from wearbuddy.understanding.follow_ups import STALE_SECONDS
from wearbuddy.understanding.requests import Context, Query
from wearbuddy_models.arrays import Floats
from wearbuddy_models.prompt import Box
from wearbuddy_models.reading.passage import Passage

if TYPE_CHECKING:  # it brings numba, which the process that stores corrections does without
    from wearbuddy.search.tiers import Tiers

# Likeness is the cosine of two texts' meanings, and a little more for the words that they share.
_FOR_SHARED_WORDS = 0.25
_FOR_A_PLACE = 0.08  # if the question is where
_FOR_NO_PLACE = -0.15
_AS_GOOD = 0.06  # of two notes this close, the newer counts
_AS_GOOD_IF_CHANGED = 0.3  # the same, if the newer says that something has changed
_SAME_MATTER = 0.6  # below it, one note never replaces another
_SENSED_SCANNED = 1000  # of the newest. Older ones are found only by their words.
_SENSED_COMPARED = 16  # by meaning: so many of the newest wordings, and as many that share words with the question

_ALSO_TELLING = (
    words.QUESTION_WORDS
    | (words.PREPOSITIONS - {"of", "to", "for", "about"})
    | frozenset("his her their first before after today yesterday say not".split())
)
# All that tells "What is this?" from "What can you do?" and "What did I do?".
_TELLING_WHEN_ALONE = words.PRONOUNS | words.MODALS | words.DO | words.DEMONSTRATIVES
_THE_SAME_POINTER = {"that": "this", "it": "this", "those": "these"}

_DOUBTS_NAMED = 3
_ASKING_A_SENSOR = r"(?i) (sensors?|report(s|ed)?|says?)\b"  # words that no note needs to have
_A_READING = r"(?<![^\W\d])-?\d+(?:[.,:]\d+)*"
_PLACE = r"in|on|at|under|behind|by|inside|outside|next to"
_A_TIME = (
    r"(mon|tues|wednes|thurs|fri|satur|sun)day|tomorrow|\d(:\d\d| ?[ap]m)\b|o.clock|\d(st|nd|rd|th)( of|$)|^ ?\d\d?$"
    r"|(janu|febru)ary|april|ju(ne|ly)|august|(septem|octo|novem|decem)ber"
)
_LINK = rf"(?i)\b(?:is|are)\b(?: now)?(?! (?:now )?(?:{_PLACE})\b)|\b(?P<place>{_PLACE})\b"


class Match(NamedTuple):
    """It `is_plain` if the note has all the words that say what was asked about."""

    note: Note
    likeness: float
    is_plain: bool
    rivals: tuple[tuple[Note, float], ...] = ()  # the next best, with their likeness


class ToldNotes:
    """`embed` is the sentence encoder's, and `encoder` its identity. Without it, a note is found only by its words."""

    def __init__(self, store: Tables, embed: Callable[[str], Floats] | None, encoder: str) -> None:
        self._store = store
        self._embed = embed
        self._encoder = encoder
        self._meanings: dict[str, Floats] = {}

    def reset(self) -> None:
        self._meanings.clear()

    def all(self, span: Span = Span(), *, private_too: bool = False) -> list[Note]:  # noqa: B008 (it cannot change)
        """Oldest first."""
        return self._store.notes.within(span, "told", private_too=private_too)

    def just_spoken_of(self, context: Context, *, plainly: bool = False) -> Note | None:
        """The one note that the asker's last exchange made or quoted; `plainly`, and not as only the closest."""
        last = self._store.history.last_of(context.asker)
        if last is None or abs(context.wall - last.wall) > STALE_SECONDS:
            return None
        note = note_behind(last, self._store, plainly=plainly)
        return None if note and note.private and context.audience == "agent" else note

    def unread(self) -> list[int]:
        """The notes whose meanings are still to be stored."""
        return self._store.meanings.lacking(self._encoder) if self._embed else []

    def meaning_of(self, note: Note) -> NewMeaning:
        assert self._embed is not None
        if note.text not in self._meanings:
            stored = self._store.meanings.of(note.id, self._encoder)
            self._meanings[note.text] = self._embed(note.text) if stored is None else stored
        return NewMeaning(note.id, self._encoder, self._meanings[note.text])

    def best_for(self, request: str, span: Span = Span(), *, where: bool = False) -> Match | None:  # noqa: B008
        """If it asks `where`, a note that gives a place counts for more."""
        matches = self._matches(request, self.all(span))
        if where:
            matches = [match._replace(likeness=match.likeness + _for_a_place(match.note)) for match in matches]
        if not matches:
            return None
        best = max(matches, key=lambda match: match.likeness)
        newer = matches[matches.index(best) + 1 :]
        chosen = [best, *(match for match in newer if self._supersedes(match, best, request))][-1]
        others = sorted((match for match in matches if match is not chosen), key=lambda match: -match.likeness)
        return chosen._replace(rivals=tuple((match.note, match.likeness) for match in others[: BEST_FEW - 1]))

    def sensed(self, request: str, span: Span, order: Order | None = None) -> list[Match]:
        """The notes from sensors, the likest first. Of those that differ only in figures, one stands for all."""
        notes = self._store.notes
        at_the_end = notes.sensed(span, _SENSED_SCANNED, first=order == "first")
        if not at_the_end:
            return []
        request = re.sub(_ASKING_A_SENSOR, "", request)
        wordings: dict[str, Note] = {}
        for note in at_the_end:
            wordings.setdefault(wording_of(note), note)
        worded = notes.search(content_words(request), span, _SENSED_COMPARED, "sensed")
        found = {wording_of(note): wordings.get(wording_of(note), note) for note in reversed(worded)}
        compared = dict(islice(wordings.items(), _SENSED_COMPARED)) | found
        # They are compared without their figures, so that a new reading needs no new vector.
        matches = self._matches(request, [note.model_copy(update={"text": text}) for text, note in compared.items()])
        matches = [match._replace(note=note) for match, note in zip(matches, compared.values(), strict=True)]
        return sorted(matches, key=lambda match: -match.likeness)

    def like(self, text: str, least: float) -> list[Note]:
        """The notes that are at least so like `text`, the likest first."""
        matches = sorted(self._matches(text, self.all()), key=lambda match: -match.likeness)
        return [match.note for match in matches if match.likeness >= least]

    def replaced_by(self, text: str) -> list[Note]:
        """The notes that state the same fact as `text`, with the same or another value."""
        restated = [note for note in self.all(private_too=True) if restates(text, note.text)]  # which needs no encoder
        return [match.note for match in self._matches(text, restated) if match.likeness >= _SAME_MATTER]

    def restates_a_private_note(self, text: str) -> bool:
        """Whether it is about nothing but what a private note is about, so that it should be private too."""
        topic = topic_of(text)
        return bool(topic) and any(topic == topic_of(note.text) for note in self._store.notes.private())

    def _matches(self, text: str, notes: list[Note]) -> list[Match]:
        if not notes:
            return []
        wanted = topic_of(text)
        shared = np.array([len(wanted & topic_of(note.text)) / max(len(wanted), 1) for note in notes])
        if self._embed is None:
            likeness = shared
        else:
            meanings = np.array([self.meaning_of(note).vector for note in notes])
            likeness = meanings @ self._embed(text) + _FOR_SHARED_WORDS * shared
        return list(map(Match, notes, likeness.tolist(), (shared == 1).tolist()))

    def _supersedes(self, newer: Match, best: Match, request: str) -> bool:
        if best.is_plain and not newer.is_plain:
            return False
        topic = topic_of(newer.note.text)
        asked_about = topic_of(request) & topic_of(best.note.text)
        if not tells_of_a_change(newer.note.text):
            return asked_about <= topic and newer.likeness >= best.likeness - _AS_GOOD
        (likeness,) = (match.likeness for match in self._matches(newer.note.text, [best.note]))
        is_on_the_matter = bool(asked_about & topic) or likeness >= _SAME_MATTER
        return is_on_the_matter and newer.likeness >= best.likeness - _AS_GOOD_IF_CHANGED


def sensor_of(note: Note) -> str:
    return note.text.partition(": ")[0]


def wording_of(note: Note) -> str:
    """A sensor's note without its figures. Those of the sensor's name stay: "room 12" is not "room 14"."""
    sensor, _, text = note.text.partition(": ")
    return f"{sensor}: {re.sub(_A_READING, '0', text)}"


def _for_a_place(note: Note) -> float:
    return _FOR_A_PLACE if gives_a_place(note.text) else _FOR_NO_PLACE


@dataclass(frozen=True)
class Corrections:
    store: Tables
    tiers: "Tiers"

    def doubted(self, query: Query) -> list[FrameRef]:
        """The frames from which this question, or the one that it follows up, was answered wrongly."""
        marked = self.marked_wrong(query)
        if query.base and query.base.marked_wrong and not query.base.correction:
            marked.append(query.base)
        return [frame for exchange in marked if (frame := self._frame_behind(exchange))]

    def corrected(self, query: Query) -> list[Exchange]:
        """Those with a correction. One that changed a note stands in that note."""
        return [exchange for exchange in self.marked_wrong(query) if exchange.correction and not exchange.replaced]

    def standing(self, query: Query, seen: FrameRef | None) -> Exchange | None:
        """The corrected exchange that answers this question, unless the frame `seen` shows something newer."""
        corrected = self.corrected(query)
        if not corrected:
            return None
        latest = corrected[-1]
        behind = self._frame_behind(latest)
        if seen is None or (behind and self.tiers.same_view(seen, behind)):
            return latest
        is_news = query.kind == "look" or seen.wall > latest.wall
        return None if is_news else latest

    def marked_wrong(self, query: Query) -> list[Exchange]:
        """The exchanges in which this question was answered wrongly, oldest first."""
        return [each for each in self.store.history.marked_wrong() if _is_asked_again(each, query)]

    def _frame_behind(self, exchange: Exchange) -> FrameRef | None:
        seen = [evidence.frame for evidence in exchange.answer.evidence if evidence.source == "seen"]
        return next(self.store.frames.kept(seen[:1]), None)


def _is_asked_again(exchange: Exchange, query: Query) -> bool:
    """Where a thing is, is one question, however it is worded."""
    asked = exchange.request
    if query.where and asked and asked.thing and asked.wants == "place" and not query.timing.bounded:
        return _gist(asked.thing) == _gist(query.thing.name) and query.timing.order != "first"
    return _gist(query.rephrased) in map(_gist, _wordings(exchange))


def _wordings(exchange: Exchange) -> list[str]:
    """A capable model rewrites even a question that follows up nothing, and it may be asked again as it was."""
    answer = exchange.answer
    return [answer.rephrased, answer.question] if answer.base is None else [answer.rephrased]


def _gist(question: str) -> frozenset[str]:
    """The same for "Where did I leave my mug?" and "where's the mug", and for "colour" and "color"."""
    sounds = sounds_of(question)
    telling = {words.singular(word).replace("our", "or") for word in words.content_words(" ".join(sounds))}
    if not telling:
        telling = {_THE_SAME_POINTER.get(sound, sound) for sound in sounds if sound in _TELLING_WHEN_ALONE}
    return frozenset(telling | _ALSO_TELLING.intersection(sounds))


def note_behind(exchange: Exchange, store: Tables, *, plainly: bool = False) -> Note | None:
    """The one note that an exchange made or quoted, if it is still there."""
    answer = exchange.answer
    said = [each.text for each in answer.evidence if each.source == "told"]
    if len(answer.evidence) != 1 or (plainly and "near_note" in answer.signs):
        return None
    notes = store.notes.within(Span(), "told", private_too=True)
    return next((note for note in reversed(notes) if said == [note.text]), None)


def wants_a_figure(query: Query) -> bool:
    """Whether it asks for a price, a date, a code or the like, which is quoted and never left to a model."""
    is_a_code = not query.where and not CODES.isdisjoint((query.thing.words or query.topic)[-1:])  # or a rolling pin
    return query.detail is not None or is_a_code


def was_read(query: Query, store: Tables) -> bool:
    """Whether some writing names the very figure that is asked for."""
    sought = query.topic if wants_a_figure(query) else ()
    return any(each.likeness >= THE_SAME for each in notes_with(store.notes, "read", sought, Span()))


def evidence_of(note: Note, store: Tables) -> Evidence:
    """Words that were read are dated by the frame in which they were clearest."""
    frame = next(store.frames.kept(note.frames), None)
    dated = frame if frame and note.source == "read" else note
    return Evidence(
        t=dated.t,
        tier="low-active",
        frame=frame.id if frame else 0,
        wall=dated.wall,
        box=note.box,
        source=note.source,
        text=note.text,
        private=note.private,
    )


def passage_of(note: Note) -> Passage:
    return Passage(note.text, note.box, note.doubtful)


def with_passages(evidence: Evidence, passages: Sequence[Passage]) -> Evidence:
    x0, y0, x1, y1 = zip(*(passage.box for passage in passages), strict=True)
    text = "\n\n".join(passage.text for passage in passages)
    return evidence.model_copy(update={"source": "read", "text": text, "box": Box(min(x0), min(y0), max(x1), max(y1))})


def read_out(passages: Sequence[Passage]) -> str:
    """Each passage in quotation marks, to end a sentence with, and then what may be misread."""
    quoted = " ".join(quote(" ".join(passage.rows)) for passage in passages)
    doubtful = [word for passage in passages for word in passage.text.split() if word in passage.doubtful]
    if len(doubtful) > _DOUBTS_NAMED:
        return f"{quoted} Some of it was unclear, so I may have misread it."
    if doubtful:
        return f"{quoted} I may have misread {quote(' '.join(doubtful))}"
    return quoted


class _Fact(NamedTuple):
    """ "The spare key is under the mat" has the subject "spare key", and its value is a place."""

    subject: frozenset[str]
    sort: Literal["place", "time", "value", "other"]
    others: frozenset[str]  # words such as "her", which make it someone else's


def restates(newer: str, older: str) -> bool:
    """Whether a note takes the place of an older one that is like it. In doubt it does not, and both are kept."""
    new = _fact(newer)
    old = _fact(older)
    if new.others != old.others:
        return False
    if topic_of(newer) == topic_of(older):  # only their figures differ
        changed = set(_figures_in(newer)) - set(_figures_in(older))
        return bool(topic_of(newer)) and len(changed) <= 1 and new.subject == old.subject
    if not new.subject or new.sort != old.sort:
        return False
    if tells_of_a_change(newer) and len(new.subject) >= min(len(old.subject), 2) and new.subject <= old.subject:
        return True
    # A thing is in one place, and "the wifi password" has one value. "Nina" may have many allergies and meetings.
    has_one_value = new.sort == "place" or (new.sort == "value" and len(new.subject) > 1)
    return new.subject == old.subject and has_one_value


def _fact(text: str) -> _Fact:
    text = expand(text).lower()
    link = re.search(_LINK, text)
    subject, value = (text[: link.start()], text[link.end() :]) if link else (text, "")
    others = frozenset(re.findall(r"\b(his|her|their)\b", subject))
    if link is None:
        return _Fact(topic_of(text), "other", others)
    # A figure in the subject tells two things apart: "room 12", "room 14".
    named = topic_of(subject).union(_figures_in(subject))
    if re.search(_A_TIME, value):
        return _Fact(named, "time", others)
    if link["place"]:
        return _Fact(named, "place", others)
    return _Fact(named, "other" if re.search(rf"\b({_PLACE}|to|with|of)\b", value) else "value", others)


def _figures_in(text: str) -> list[str]:
    return list(filter(is_number, content_words(text)))


def gives_a_place(text: str) -> bool:
    return _fact(text).sort == "place"


def corrected(note: str, correction: str) -> str:
    """A note with a correction in the place that it fits: "I lent Sam twenty pounds" with "thirty".

    Where that place is in doubt, the correction is added, so that none of the note is lost.
    """
    correction = correction.rstrip(".")
    part = None if re.match(r"(?i)(not|my|our)\b", correction) else _part_to_replace(note, correction)
    if part is None:
        return f"{note.rstrip('.')} (corrected: {correction})"
    start, end, new = part
    return note[:start] + new + note[end:]


def _places_of_figures(text: str) -> list[slice]:
    """A figure may take several words: "twenty five"."""
    places: list[slice] = []
    for word in re.finditer(r"\w(?:[\w:.,]*\w)?", text):
        if is_number(word[0].lower()):
            goes_on = places and text[places[-1].stop : word.start()] in (" ", "-")
            places.append(slice(places.pop().start if goes_on else word.start(), word.end()))
    return places


def _part_to_replace(note: str, correction: str) -> tuple[int, int, str] | None:
    """The start and end of the one figure, place or value that a correction is of, and its new words."""
    figures, new = map(_places_of_figures, (note, correction))
    if len(new) == 1 and topic_of(correction) <= topic_of(note):
        label = correction[: new[0].start].lower()  # "at 11" is of the figure that follows "at"
        meant = [each for each in figures if len(figures) == 1 or note[: each.start].lower().endswith(label)]
        return (meant[0].start, meant[0].stop, correction[new[0]]) if len(meant) == 1 else None
    links = list(re.finditer(_LINK, note))
    is_a_place = bool(re.match(rf"(?i)({_PLACE})\b", correction))
    if len(links) != 1 or bool(links[0]["place"]) != is_a_place:
        return None
    start = links[0].start() if is_a_place else links[0].end() + 1
    old = note[start:]
    if re.search(r"(?i)[,;(]|\b(and|but|so|for|with|because)\b", old) or has_a_figure(old) != has_a_figure(correction):
        return None
    return (start, len(note), correction) if _fact(note).sort == _fact(note[:start] + correction).sort else None
