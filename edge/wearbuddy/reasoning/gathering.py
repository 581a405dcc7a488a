"""Finding what an answer will rest on: the present view, sightings in memory, or summaries."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from wearbuddy.bank.companion import Bank
from wearbuddy.bank.entries import Subject
from wearbuddy.english.intent import Intent
from wearbuddy.english.when import When
from wearbuddy.memory.entries import FrameRef
from wearbuddy.memory.reader import StoreReader
from wearbuddy.memory.tiers import Sighting, Tiers
from wearbuddy.reasoning.asking import Asking
from wearbuddy.reasoning.cues import CueFinder, around
from wearbuddy.reasoning.decisions import Decisions
from wearbuddy.reasoning.retrieval import Retriever
from wearbuddy.reasoning.rollups import RollUps, typical
from wearbuddy.reasoning.summaries import sentences, spread
from wearbuddy.records import Cue
from wearbuddy.settings import Part
from wearbuddy.telemetry.timing import Timer
from wearbuddy_models.prompt import WHOLE, Picture

_NOTES = 6


@dataclass(frozen=True)
class Findings:
    """No sightings means not seen."""

    sightings: Sequence[Sighting] = ()
    pictures: tuple[Picture, ...] = ()
    notes: tuple[str, ...] = ()
    cues: list[Cue] = field(default_factory=list)
    verdict: Literal["yes", "no"] | None = None
    decisive: tuple[str, ...] = ()


@dataclass(frozen=True)
class Gatherer:
    _decisions: Decisions
    _cues: CueFinder
    _retriever: Retriever
    _rollups: RollUps
    _tiers: Tiers
    _store: StoreReader
    _timer: Timer
    _without: frozenset[Part]

    def recognise(self, asking: Asking, bank: Bank, subject: Subject, when: When) -> Findings:
        with self._timer.span("bank"):
            span = self._retriever.span(when, asking.now)
            found = bank.sightings(subject, asking.now, span, asking.cancel, first=when.order == "first")
        pictures = tuple(Picture(each.frame.id, box) for each in found for box in (WHOLE, each.box))
        return Findings(found, pictures, decisive=tuple(entry.id for entry in subject.active))

    def gather(self, asking: Asking, intent: Intent, when: When, earlier: FrameRef | None) -> Findings:
        """`earlier` is the frame behind the exchange that the question follows up."""
        if intent.source == "activity":
            with self._timer.span("retrieval"):
                return self._recount(asking, when)
        if intent.source == "present":
            return self._look(asking, intent)
        with self._timer.span("retrieval"):
            found = self._retriever.retrieve(intent, when, asking.now, earlier)
        # A follow-up is about something that was seen, even if the search is unsure of it.
        if found and intent.checkable and not earlier and not asking.question.choices:
            with self._timer.span("verify"):
                confirmed = self._decisions.confirm(intent.subject, found, asking.cancel)
            if not confirmed and not intent.presupposed and intent.source == "either":
                return self._look(asking, intent)
            found = confirmed if confirmed or intent.presupposed else found
        if not found:
            return Findings()
        first, *others = (Picture(each.frame.id) for each in found)
        close_up = (
            [Picture(first.frame, around(found[0].box))] if intent.subject and "cues" not in self._without else []
        )
        return Findings(found, (first, *close_up, *([] if when.order else others[:1])))

    def _look(self, asking: Asking, intent: Intent) -> Findings:
        now = asking.now
        present = [Sighting(now, "active", 0.0, WHOLE)]
        if "cues" in self._without:
            return Findings(present, (Picture(now.id),))
        with self._timer.span("cues"):
            attention = self._cues.find(asking.question.question, intent.subject, now, asking.cancel)
        # What the wearer is known to look at is all that "this" can mean.
        boxes = [*([] if now.gaze else [WHOLE]), *([attention.focus] if attention.focus else [])]
        return Findings(present, tuple(Picture(now.id, box) for box in boxes), cues=attention.cues)

    def _recount(self, asking: Asking, when: When) -> Findings:
        """An account of a period comes from its summaries; one too short or too fresh for any, from a frame."""
        now = asking.now
        span = self._tiers.allowed(self._retriever.span(when, now), now)
        summaries = [] if when.relation or when.order or span.end - span.start < 90 else self._rollups.covering(span)
        frames = [
            frame for each in spread(summaries, 3) if each.frames and (frame := self._store.frame(each.frames[0]))
        ]
        if not frames:
            found = self._retriever.retrieve(Intent("activity"), when, now, None)
            return Findings(found, tuple(Picture(each.frame.id) for each in found))
        notes = typical([sentence for each in summaries for sentence in sentences(each.text)], _NOTES)
        return Findings([Sighting(f, self._tiers.tier_of(f, now), 0.0, WHOLE) for f in frames], notes=tuple(notes))
