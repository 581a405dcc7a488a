"""Summaries of summaries, by hour and by day, so that an account of any period fits one prompt."""

from collections.abc import Iterator
from typing import NamedTuple

from wearbuddy.engines.engine import Commission, Engine
from wearbuddy.engines.jobs import CondenseJob
from wearbuddy.language.captions import sentences, typical
from wearbuddy.reasoning.chores import Product, Progress
from wearbuddy.records.memories import UNCLEAR, Level, Note
from wearbuddy.skills.condensing import MOST_CAPTIONS
from wearbuddy.store.notes import NewNote
from wearbuddy.store.spans import StreamSpan
from wearbuddy.store.tables import Tables
from wearbuddy_models.cancellation import Cancellation


class _Tally(NamedTuple):
    """`seconds` of the summaries `below` make one of this `level`."""

    level: Level
    below: Level
    seconds: int


_TALLIES = (_Tally("hour", "window", 3600), _Tally("day", "hour", 86400))


class RollingUp:
    """Hours and days count from a recording's start, so that a change of the clock moves none of them."""

    name = "Rolling summaries up"
    module = "summary"
    in_order = False

    def __init__(self, store: Tables, engine: Engine) -> None:
        self._store = store
        self._engine = engine

    def due(self, progress: Progress) -> Iterator[tuple[_Tally, int]]:
        # An imported recording is never the open one.
        for recording in filter(None, [progress.recording, *self._store.imports.finished()]):
            for tally in _TALLIES:
                if self._told_until(recording, tally.below) - self._told_until(recording, tally.level) > tally.seconds:
                    yield tally, recording

    def do(self, target: tuple[_Tally, int], cancel: Cancellation) -> Product:
        tally, recording = target
        done = self._told_until(recording, tally.level)
        untold = self._store.recordings.wall_span(StreamSpan(recording, done, self._told_until(recording, tally.below)))
        later = self._store.notes.summaries(untold, tally.below)
        later = [part for part in later if part.recording == recording and part.end_t > done]
        end_t = max(done + tally.seconds, later[0].end_t)
        parts = [part for part in later if part.end_t <= end_t]
        note = NewNote(
            source="summary",
            span=StreamSpan(recording, parts[0].t, parts[-1].end_t),
            text=self._condensed(parts, cancel),
            frames=tuple(frame for part in parts for frame in part.frames),
            level=tally.level,
            drew_on=frozenset(span for span in self._store.notes.drew_on(parts) if not _within(span, parts)),
        )
        return [note]

    def reset(self) -> None:
        """It holds nothing."""

    def _condensed(self, parts: list[Note], cancel: Cancellation) -> str:
        captions = typical(sentences(part.text for part in parts), MOST_CAPTIONS)
        if not captions:
            return UNCLEAR
        job = CondenseJob(captions=tuple(captions), notes=tuple(part.id for part in parts))
        return self._engine.run(job, Commission(cancel)) or UNCLEAR

    def _told_until(self, recording: int, level: Level) -> float:
        return self._store.notes.noted_until(recording, "summary", level) or 0.0


def _within(span: StreamSpan, parts: list[Note]) -> bool:
    """A summary may have drawn on words that were read or heard beyond its own time."""
    return parts[0].t <= span.start_t and span.end_t <= parts[-1].end_t
