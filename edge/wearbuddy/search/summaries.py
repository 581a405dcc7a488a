"""The summaries that tell of a period."""

from wearbuddy.records.memories import Level, Note
from wearbuddy.store.notes import Notes
from wearbuddy.store.spans import Span

_COARSEST_FIRST: tuple[Level, ...] = ("day", "hour", "window")


def covering(notes: Notes, span: Span) -> list[Note]:
    """Each is as coarse as fits inside `span`. The oldest is first."""
    chosen: list[Note] = []
    for level in _COARSEST_FIRST:
        found = notes.summaries(span, level, inside=level != "window")
        chosen += [each for each in found if not any(_within(each, coarser) for coarser in chosen)]
    return sorted(chosen, key=lambda each: (each.recording, each.t))


def _within(part: Note, whole: Note) -> bool:
    return part.recording == whole.recording and whole.t <= part.t and part.end_t <= whole.end_t
