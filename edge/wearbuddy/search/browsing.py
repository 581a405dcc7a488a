"""A search by the memory's owner, over frames and notes alike."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from wearbuddy.records.answers import NoteSource
from wearbuddy.records.memories import Found, Note
from wearbuddy.search.sighting import Sighting, distinct
from wearbuddy.search.wording import ALIKE, notes_with
from wearbuddy.store.frames import FrameRef
from wearbuddy.store.spans import Span
from wearbuddy.store.tables import Tables
from wearbuddy_models.arrays import Floats

if TYPE_CHECKING:  # it loads numba
    from wearbuddy.search.tiers import Tiers

_RESULTS_PER_NOTE = 3
_VERBATIM: tuple[NoteSource, ...] = ("told", "read", "heard")
_MOST_WORDS = 0.5


def search_memory(
    store: Tables, tiers: "Tiers", query: Floats, words: Sequence[str], span: Span, limit: int
) -> list[Found]:
    """The frames that match `query` and the notes that have `words`, best first.

    A word's rank cannot be compared with a picture's score. A note that was read, heard or told and has most of the
    words is scored by them, which puts it first. Any other is scored by its best frame. Notes get up to a third of the
    places, unless frames leave more.
    """
    now = store.frames.newest()
    frames = distinct(tiers.showable(tiers.search(query, words, now, span)), limit) if now else []
    worded = [each for source in _VERBATIM for each in notes_with(store.notes, source, words, span, ALIKE)]
    leading = dict(sorted((each for each in worded if each.likeness > _MOST_WORDS), key=lambda each: -each.likeness))
    places_for_notes = max((limit + 1) // _RESULTS_PER_NOTE, limit - len(frames), min(len(leading), 1))
    notes = list(dict.fromkeys([*leading, *store.notes.search(words, span, places_for_notes)]))[:places_for_notes]
    found = [_found(sighting) for sighting in frames[: limit - len(notes)]]
    for note in notes:
        scored = _found_note(note, store, tiers, query, span, now)
        found.append(scored.model_copy(update={"score": leading[note]}) if note in leading else scored)
    return sorted(found, key=lambda each: -each.score)


def _found(sighting: Sighting) -> Found:
    return Found(**dict(sighting.as_evidence(sighting.box)), score=sighting.score)


def _found_note(note: Note, store: Tables, tiers: "Tiers", query: Floats, span: Span, now: FrameRef | None) -> Found:
    whole = filter(store.segments.is_whole, note.frames)
    shown = [frame for frame in store.frames.kept(whole) if span.start <= frame.wall <= span.end]
    if shown and now:
        best = _found(max((tiers.look_at(frame, query, now) for frame in shown), key=lambda each: each.score))
    else:
        best = Found(t=note.t, tier="low-active", frame=next(iter(note.frames), 0), wall=note.wall, score=0.0)
    box = note.box if note.source == "read" else best.box
    return best.model_copy(update={"source": note.source, "text": note.text, "box": box})
