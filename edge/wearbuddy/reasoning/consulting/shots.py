"""The pictures for a dossier: the view, the last seconds, and what is recalled. Each list has the best first."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from wearbuddy.language.plan import Plan
from wearbuddy.reasoning.bounds import narrowed, period_of
from wearbuddy.reasoning.exhibits import Exhibit, Exhibits
from wearbuddy.reasoning.handlers.handler import Means
from wearbuddy.reasoning.reasoning import Inquiry
from wearbuddy.records.answers import Cue
from wearbuddy.search.query import Order, Thing
from wearbuddy.search.recollection import Reason, Recalled, Recollection
from wearbuddy.search.sighting import Sighting
from wearbuddy.sequences import coarse_to_fine, interleaved
from wearbuddy.skills.dossier import MarkName
from wearbuddy.skills.structured import quoted
from wearbuddy.store.frames import FrameRef
from wearbuddy.store.history import Exchange
from wearbuddy.store.spans import Span
from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.prompt import WHOLE, Box

_SECONDS_BACK = (2, 12, 5, 29, 20)  # what the hands are doing shows in the nearest
_SPREAD = 16
_A_SMALL_THING = 0.04  # of the frame's area
_WHY: dict[Reason, str] = {
    "match": "among the nearest to a search for {}, which it need not show",
    "start": "the first of a run of views that are near to {}",
    "end": "the last of a run of views that are near to {}",
}


class View(NamedTuple):
    exhibits: list[Exhibit]
    sightings: list[Sighting]
    cues: list[Cue]


class Recall(NamedTuple):
    exhibits: list[Exhibit]
    sightings: list[Sighting]

    @property
    def moments(self) -> list[float]:
        return [sighting.frame.wall for sighting in self.sightings]


@dataclass(frozen=True)
class Shots:
    means: Means
    exhibits: Exhibits
    inquiry: Inquiry

    def of_the_view(self, plan: Plan, cancel: Cancellation) -> View:
        """The frame that "this" means and, for a question about it, its cues and what they point to."""
        inquiry = self.inquiry
        sighting = self.means.tiers.whole(inquiry.now, inquiry.now)
        if inquiry.lacking or not self._is_showable(inquiry.now):
            return View([], [], [])
        why = "the last that you saw" if inquiry.stale else "my view as I ask"
        if plan.kind != "look":
            return View([self.shot(sighting, why)], [sighting], [])
        attention = self.means.cues.attention(inquiry, plan, cancel)
        hands = [cue.box for cue in attention.cues if cue.kind == "hands" and cue.source != "assumed"]
        whole = self.shot(sighting, why, {"hands": hands[0]} if hands else {})
        parts = [box for box in attention.boxes if box != WHOLE]
        close_ups = [self.exhibits.shot(sighting, "what I may be attending to", {}, box) for box in parts]
        return View([whole, *close_ups], [sighting], attention.cues)

    def recent(self) -> list[Exhibit]:
        now = self.inquiry.now
        span = Span(self.inquiry.wall - max(_SECONDS_BACK) - 1, now.wall)
        frames = (self.means.tiers.nearest(now.wall - seconds, span, now) for seconds in _SECONDS_BACK)
        return self.at_times([frame for frame in frames if frame and frame != now], "shortly before I asked")

    def behind(self, exchanges: Iterable[Exchange]) -> list[Exhibit]:
        frames = [each.frame for exchange in exchanges for each in exchange.answer.evidence[:1]]
        reachable = self.means.tiers.allowed(Span(), self.inquiry.now)
        kept = [
            frame for frame in self.means.store.frames.kept(frames) if reachable.start <= frame.wall <= reachable.end
        ]
        return self.at_times(kept, "what an earlier answer went by")

    def recalled(self, plan: Plan, leads: Sequence[Sighting]) -> Recall:
        """An event that the request goes by may have been mistaken, so frames from outside its span are added."""
        timing = plan.timing
        period = period_of(plan)
        event = self.searched(timing.event, None, period, most=3) if timing.event else Recall([], [])
        moment = next(iter(event.moments), timing.moment)
        span = period
        if timing.relation and moment is not None:
            span = narrowed(period, timing.relation, Span(moment, moment))
        order = timing.order or ("last" if plan.where else None)
        strands = [Recall([self.shot(each, "the likeliest by a closer check") for each in leads], list(leads))]
        if plan.kind == "recount" or (timing.bounded and not plan.thing.name):
            strands.append(self._across(span))
        if plan.kind != "recount" and (plan.thing.name or not plan.pointing):
            thing = plan.thing if plan.thing.name else Thing(plan.timeless or plan.rephrased)
            strands += [self.searched(thing, order, each) for each in dict.fromkeys((span, period))]
        strands.append(event)
        return Recall(
            interleaved(*(strand.exhibits for strand in strands)),
            interleaved(*(strand.sightings for strand in strands)),
        )

    def searched(self, thing: Thing, order: Order | None, span: Span, most: int | None = None) -> Recall:
        recollection = Recollection(self.means.retriever, self.means.tiers, self.inquiry.now)
        found = recollection.of(thing, order, span)[:most]
        exhibits = [self._found(each, thing) for each in found]
        if found and found[0].sighting.is_boxed and found[0].sighting.box.area <= _A_SMALL_THING:
            why = f"where {quoted(thing.name)} may be"
            parts = self.means.cues.close_ups(found[0].sighting)
            exhibits[3:3] = [self.exhibits.shot(found[0].sighting, why, {}, part.box) for part in parts]
        return Recall(exhibits, [each.sighting for each in found])

    def at_times(self, frames: Iterable[FrameRef], why: str) -> list[Exhibit]:
        now = self.inquiry.now
        return [self.shot(self.means.tiers.whole(frame, now), why) for frame in frames if self._is_showable(frame)]

    def shot(self, sighting: Sighting, why: str, marks: Mapping[MarkName, Box] | None = None) -> Exhibit:
        known = dict(marks or {})
        if gaze := self.means.cues.gaze_in(sighting.frame):
            known["gaze"] = gaze
        if sighting.is_boxed:
            known["match"] = sighting.box
        return self.exhibits.shot(sighting, why, known)

    def _found(self, recalled: Recalled, thing: Thing) -> Exhibit:
        return self.shot(recalled.sighting, _WHY[recalled.reason].format(quoted(thing.name)))

    def _across(self, span: Span) -> Recall:
        """Frames from all over a period. However few of them fit, they are spread over it."""
        tiers = self.means.tiers
        now = self.inquiry.now
        first = tiers.nearest(0.0, span, now)
        last = tiers.nearest(now.wall, span, now)
        if first is None or last is None:
            return Recall([], [])
        walls = [first.wall + (last.wall - first.wall) * step / (_SPREAD - 1) for step in range(_SPREAD)]
        frames = list(dict.fromkeys(filter(None, (tiers.nearest(wall, span, now) for wall in walls))))
        frames = coarse_to_fine(frames)
        return Recall(
            self.at_times(frames, "in the time that I ask about"), [tiers.whole(each, now) for each in frames]
        )

    def _is_showable(self, frame: FrameRef) -> bool:
        return self.means.store.segments.is_whole(frame.id)
