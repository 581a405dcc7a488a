"""The words for a dossier: notes, summaries and the bank's entries. Each list has the best first."""

from collections.abc import Sequence
from dataclasses import dataclass

from wearbuddy.language.captions import sentences
from wearbuddy.language.routing import named_in
from wearbuddy.language.words import content_words
from wearbuddy.reasoning.discretion import Discretion
from wearbuddy.reasoning.told_notes import ToldNotes
from wearbuddy.records.answers import NoteSource
from wearbuddy.records.memories import Note
from wearbuddy.records.subjects import Subject
from wearbuddy.search.summaries import covering
from wearbuddy.sequences import coarse_to_fine, interleaved
from wearbuddy.store.spans import Span
from wearbuddy.store.tables import Tables

_FOUND: tuple[NoteSource, ...] = ("read", "heard", "summary")
_OF_A_SOURCE = 3
_MAY_BEAR_ON_IT = 0.4  # of a told note's likeness to the question
_AROUND_SECONDS = 5.0
_STRAY_LETTERS = 3  # as many as a text reader finds in a pattern
_SUMMARIES = 48
_SUBJECTS = 3


@dataclass(frozen=True)
class Paperwork:
    store: Tables
    told: ToldNotes
    discretion: Discretion

    def notes_on(self, text: str, span: Span) -> list[Note]:
        """What the wearer told may bear on any time, so `span` does not limit that."""
        words = content_words(text)
        allowed = [source for source in _FOUND if words and self.discretion.allows_notes(source)]
        found = [self.store.notes.search(words, span, _OF_A_SOURCE, source) for source in allowed]
        told = self.told.like(text, _MAY_BEAR_ON_IT) if self.discretion.allows_notes("told") else []
        return interleaved(told[:_OF_A_SOURCE], *found)

    def notes_around(self, span: Span) -> list[Note]:
        """What was read, heard and summarised at about that time. The longest say most."""
        notes = self.store.notes.within(Span(span.start - _AROUND_SECONDS, span.end + _AROUND_SECONDS))
        telling = [note for note in notes if note.level in (None, "window") and _says_something(note)]
        telling.sort(key=lambda note: -len(note.text))
        allowed = filter(self.discretion.allows_notes, _FOUND)
        return interleaved(*([note for note in telling if note.source == source][:_OF_A_SOURCE] for source in allowed))

    def account_of(self, span: Span) -> list[Note]:
        """Summaries that tell of all of a period. However few of them fit, they are spread over it."""
        notes = self.store.notes
        # A day's summary gives no times, so those of its hours go with it.
        levels = [notes.summaries(span, "day", inside=True), notes.summaries(span, "hour", inside=True)]
        levels.append([each for each in covering(notes, span) if each.level == "window"])
        return interleaved(*(coarse_to_fine(list(filter(_says_something, level))) for level in levels))[:_SUMMARIES]

    def subjects_in(self, text: str, also: Sequence[str] = ()) -> list[Subject]:
        known = {name: kind for name, kind in self.store.bank.names().items() if self.discretion.allows_subject(kind)}
        names = [name for name in dict.fromkeys([*also, *named_in(text, known)]) if name in known]
        return [self.store.bank.subject(name) for name in names[:_SUBJECTS]]


def _says_something(note: Note) -> bool:
    return len(note.text) > _STRAY_LETTERS and bool(sentences([note.text]))
