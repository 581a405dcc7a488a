"""The words of a summary. Models invent things, so the index encoder must find a trace of each that they name."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from wearbuddy.engines.engine import Commission, Engine
from wearbuddy.engines.jobs import DescribeJob, SummariseJob
from wearbuddy.errors import Incapable
from wearbuddy.language.captions import borne_out
from wearbuddy.language.words import PREPOSITIONS
from wearbuddy.perception.perception import Encoders
from wearbuddy.reasoning.discretion import Discretion
from wearbuddy.records.memories import UNCLEAR, Note
from wearbuddy.records.record import one_line
from wearbuddy.sequences import spread
from wearbuddy.settings import Settings
from wearbuddy.skills.happenings import Happenings, Window
from wearbuddy.store.frames import FrameRef
from wearbuddy.store.notes import NewNote
from wearbuddy.store.spans import StreamSpan
from wearbuddy.store.tables import Tables
from wearbuddy_kernels.similarity import similarities
from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.prompt import Picture

_A_TRACE = 0.4  # of the threshold for "seen"
_FRAMES = 6
_PLACES_BY_THEMSELVES = frozenset(("outside", "inside", "outdoors", "indoors", "upstairs", "downstairs", "home"))
_NOTES = 6
_NOTE_CHARACTERS = 300


@dataclass(frozen=True)
class Narrator:
    settings: Settings
    engine: Engine
    encoder: Encoders
    store: Tables
    seen_above: float

    def caption(self, picture: Picture, cancel: Cancellation) -> str:
        described = self.engine.run(DescribeJob(picture=picture), Commission(cancel))
        regions = self.encoder.embed_picture(picture, cancel)
        least = _A_TRACE * self.seen_above
        return borne_out(described, lambda thing: bool((regions @ self.encoder.embed_phrase(thing)).max() >= least))

    def narrate(self, span: StreamSpan, frames: list[FrameRef], cancel: Cancellation) -> NewNote | None:
        """What happened in a window, from one call over its frames and notes. None if no model can tell that."""
        shown = _telling(frames)
        notes = self._notes_in(span)
        window = Window(
            pictures=tuple((frame.t - span.start_t, Picture(frame.id)) for frame in shown),
            notes=tuple((note.source, note.text[:_NOTE_CHARACTERS]) for note in notes),
        )
        job = SummariseJob(window=window, notes=tuple(note.id for note in notes))
        try:
            happenings = self.engine.run(job, Commission(cancel))
        except Incapable:
            return None
        if happenings is None:
            return None
        text = self._in_words(happenings, shown, cancel) or UNCLEAR
        ids = tuple(frame.id for frame in shown)
        return NewNote("summary", span, text, ids, level="window", drew_on=self.store.notes.drew_on(notes))

    def _notes_in(self, span: StreamSpan) -> list[Note]:
        """A summary may go to a host later, so it repeats nothing that is withheld from one."""
        sources = {"read", "heard"} - Discretion.towards(self.settings, a_host=True).withheld
        during = self.store.notes.within(self.store.recordings.wall_span(span))
        return spread([note for note in during if note.source in sources and note.recording == span.recording], _NOTES)

    def _in_words(self, happenings: Happenings, frames: Sequence[FrameRef], cancel: Cancellation) -> str:
        indexed = self.store.segments.vectors_of([frame.id for frame in frames]).values()

        def is_shown(thing: str) -> bool:
            cancel.check()
            probe = self.encoder.probe(thing)
            matches = [similarities(vectors, probe[encoder]).max() for encoder, vectors in indexed if encoder in probe]
            return bool(max(matches, default=0.0) >= _A_TRACE * self.seen_above)

        place = _place_in(happenings.place)
        actions = [f"{action[:1].upper()}{action[1:]}." for action in map(_tidied, happenings.actions) if action]
        things = list(filter(is_shown, dict.fromkeys(filter(None, map(_tidied, happenings.objects)))))
        told = [f"You were {place}."] if place else []
        told += filter(None, (borne_out(action, is_shown) for action in dict.fromkeys(actions)))
        told += [f"You saw {', '.join(things)}."] if things else []
        return " ".join(told)


def _telling(frames: list[FrameRef]) -> list[FrameRef]:
    """An action shows only across several frames. A window without keyframes shows nothing new, so one will do."""
    keyframes = spread([frame for frame in frames if frame.keyframe], _FRAMES)
    if not keyframes:
        return spread(frames, 1)
    others = spread([frame for frame in frames if not frame.keyframe], _FRAMES - len(keyframes))
    return sorted([*keyframes, *others], key=lambda frame: frame.t)


def _place_in(text: str) -> str:
    """Words that can follow "You were", however the model has put them."""
    place = re.sub(r"(?i)^(you|i) (were|was|are|am) ", "", _tidied(text))
    first, _, rest = place.partition(" ")
    if first.lower() in PREPOSITIONS | _PLACES_BY_THEMSELVES:
        return f"{first.lower()} {rest}".strip()
    return re.sub(r"(?i)^(an? |the )?(?=.)", "in the ", place)


def _tidied(text: str) -> str:
    return one_line(text).rstrip(". ")
