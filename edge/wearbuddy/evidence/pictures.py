"""The pictures for a dossier: the view, the last seconds, and what is recalled. Each list has the best first."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from wearbuddy.evidence.candidates import Candidate, Candidates
from wearbuddy.evidence.gather import Sources, narrowed, period_of
from wearbuddy.language.sentence import Sentence
from wearbuddy.language.words import content_words, is_content, is_vague
from wearbuddy.records.answers import Cue
from wearbuddy.records.requests import Order
from wearbuddy.search.recollection import Reason, Recalled, Recollection
from wearbuddy.search.sighting import Sighting, Thing
from wearbuddy.secrecy import masked
from wearbuddy.sequences import coarse_to_fine, interleaved
from wearbuddy.skills.dossier import MarkName
from wearbuddy.skills.structured import quoted
from wearbuddy.store.frames import FrameRef
from wearbuddy.store.history import Exchange
from wearbuddy.store.spans import Span
from wearbuddy.store.trail import BEST_FEW, trail
from wearbuddy.understanding.requests import Context, Query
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
    candidates: list[Candidate]
    sightings: list[Sighting]
    cues: list[Cue]


class Recall(NamedTuple):
    candidates: list[Candidate]
    sightings: list[Sighting]

    @property
    def moments(self) -> list[float]:
        return [sighting.frame.wall for sighting in self.sightings]


@dataclass(frozen=True)
class PictureSearch:
    sources: Sources
    candidates: Candidates
    context: Context

    def of_the_view(self, query: Query, cancel: Cancellation) -> View:
        """The frame that "this" means and, for a question about it, its cues and what they point to."""
        context = self.context
        sighting = self.sources.tiers.whole(context.now, context.now)
        if context.lacking or not self._is_showable(context.now):
            return View([], [], [])
        why = "the last that you saw" if context.stale else "my view as I ask"
        if query.kind != "look":
            return View([self.shot(sighting, why)], [sighting], [])
        is_quick = self.candidates.terse
        attention = self.sources.cues.attention(context, query, cancel, roughly=is_quick)
        hands = [cue.box for cue in attention.cues if cue.kind == "hands" and cue.source != "assumed"]
        whole = self.shot(sighting, why, {"hands": hands[0]} if hands else {})
        # Where no gaze was measured, a quick guess at the right part would too often cut the thing off.
        parts = [box for box in attention.boxes if box != WHOLE and (context.now.gaze or not is_quick)]
        close_ups = [self.candidates.shot(sighting, "what I may be attending to", {}, box) for box in parts]
        return View([whole, *close_ups], [sighting], attention.cues)

    def recent(self) -> list[Candidate]:
        now = self.context.now
        span = Span(self.context.wall - max(_SECONDS_BACK) - 1, now.wall)
        frames = (self.sources.tiers.nearest(now.wall - seconds, span, now) for seconds in _SECONDS_BACK)
        differing = self.sources.tiers.without_copies([now, *filter(None, frames)])[1:]
        return self.at_times(differing, "shortly before I asked")

    def behind(self, exchanges: Iterable[Exchange]) -> list[Candidate]:
        frames = [each.frame for exchange in exchanges for each in exchange.answer.evidence[:1]]
        reachable = self.sources.tiers.allowed(Span(), self.context.now)
        kept = [
            frame for frame in self.sources.store.frames.kept(frames) if reachable.start <= frame.wall <= reachable.end
        ]
        return self.at_times(kept, "what an earlier answer went by")

    def recalled(self, query: Query, leads: Sequence[Sighting]) -> Recall:
        """An event that the request goes by may have been mistaken, so frames from outside its span are added."""
        timing = query.timing
        period = period_of(timing)
        event = self.searched(timing.event, None, period, most=3) if timing.event else Recall([], [])
        moment = next(iter(event.moments), timing.moment)
        span = period
        if timing.relation and moment is not None:
            span = narrowed(period, timing.relation, Span(moment, moment))
        order = timing.order or ("last" if query.where else None)
        strands = [Recall([self.shot(each, "the likeliest of all") for each in leads], list(leads))]
        if query.kind == "recount" or (timing.bounded and not query.thing.name):
            strands.append(self._across(span))
        if query.kind != "recount" and (query.thing.name or not query.pointing):
            thing = _worth_a_search(query)
            strands += [self.searched(thing, order, each) for each in dict.fromkeys((span, period)) if thing]
        strands.append(event)
        return Recall(
            interleaved(*(strand.candidates for strand in strands)),
            interleaved(*(strand.sightings for strand in strands)),
        )

    def searched(self, thing: Thing, order: Order | None, span: Span, most: int | None = None) -> Recall:
        recollection = Recollection(self.sources.retriever, self.sources.tiers, self.context.now)
        found = recollection.of(thing, order, span)[:most]
        candidates = [self._found(each, thing) for each in found]
        step = f'Further frames for "{masked(thing.name)}", by score'  # a model may have chosen those words
        for each in found[:BEST_FEW]:
            why = "a near match" if each.reason == "match" else f"the {each.reason} of a run of near matches"
            trail().weighed(step, each.sighting.frame, why, each.sighting.score)
        if found and self._is_plainly_boxed(found[0].sighting) and found[0].sighting.box.area <= _A_SMALL_THING:
            why = f"where {quoted(thing.name)} may be"
            parts = [found[0].sighting.close_up] if self.sources.cues.shows_close_ups else []
            candidates[3:3] = [self.candidates.shot(found[0].sighting, why, {}, part.box) for part in parts]
        return Recall(candidates, [each.sighting for each in found])

    def at_times(self, frames: Iterable[FrameRef], why: str) -> list[Candidate]:
        now = self.context.now
        return [self.shot(self.sources.tiers.whole(frame, now), why) for frame in frames if self._is_showable(frame)]

    def shot(self, sighting: Sighting, why: str, marks: Mapping[MarkName, Box] | None = None) -> Candidate:
        known = dict(marks or {})
        if gaze := self.sources.cues.gaze_in(sighting.frame):
            known["gaze"] = gaze
        if self._is_plainly_boxed(sighting):
            known["match"] = sighting.box
        return self.candidates.shot(sighting, why, known)

    def _found(self, recalled: Recalled, thing: Thing) -> Candidate:
        return self.shot(recalled.sighting, _WHY[recalled.reason].format(quoted(thing.name)))

    def _across(self, span: Span) -> Recall:
        """Frames from all over a period. However few of them fit, they are spread over it."""
        tiers = self.sources.tiers
        now = self.context.now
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
        return self.sources.store.segments.is_whole(frame.id)

    def _is_plainly_boxed(self, sighting: Sighting) -> bool:
        """The detector has a best box in any frame, and a wrong one would mislead the model."""
        return sighting.is_boxed and sighting.match >= self.sources.tiers.index.calibration.seen


def _worth_a_search(query: Query) -> Thing | None:
    """The thing that is named or, if that is only a word such as "one", what the question's other words name."""
    named = query.thing.name.split()
    while named and not is_content(named[-1].lower()):  # "the man in the white suit in"
        named.pop()
    name = " ".join(named)
    if content_words(name) and not is_vague(name):
        return replace(query.thing, name=name)
    question = query.timeless or query.rephrased
    return Thing(question) if Sentence(question).things or query.handled or query.thing.is_an_action else None
