"""A search by the memory's owner, over frames and notes alike."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from wearbuddy.records.memories import Found, Note
from wearbuddy.search.sighting import Sighting, distinct
from wearbuddy.store.frames import FrameRef
from wearbuddy.store.spans import Span
from wearbuddy.store.tables import Tables
from wearbuddy_models.arrays import Floats

if TYPE_CHECKING:  # it loads numba
    from wearbuddy.search.tiers import Tiers

_RESULTS_PER_NOTE = 3


def search_memory(
    store: Tables, tiers: "Tiers", query: Floats, words: Sequence[str], span: Span, limit: int
) -> list[Found]:
    """The frames that match `query` and the notes that have `words`, best first.

    A word's rank cannot be compared with a picture's score. So notes get up to a third of the places, unless frames
    leave more, and each is scored by its best frame.
    """
    now = store.frames.newest()
    frames = distinct(tiers.showable(tiers.search(query, words, now, span)), limit) if now else []
    places_for_notes = max((limit + 1) // _RESULTS_PER_NOTE, limit - len(frames))
    notes = store.notes.search(words, span, places_for_notes)
    found = [_found(sighting) for sighting in frames[: limit - len(notes)]]
    found += [_found_note(note, store, tiers, query, span, now) for note in notes]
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
    return best.model_copy(update={"source": note.source, "text": note.text})
