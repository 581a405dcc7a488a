"""Chooses the frames in which to look for an answer."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from wearbuddy.perception.perception import Encoders
from wearbuddy.records.requests import Order
from wearbuddy.search.finder import Finder
from wearbuddy.search.sighting import (
    APART_SECONDS,
    Probe,
    Sighting,
    Thing,
    Timing,
    Visit,
    are_during,
    between,
    distinct,
    near,
    visits_of,
)
from wearbuddy.search.tiers import Tiers
from wearbuddy.store.frames import FrameRef
from wearbuddy.store.spans import Span
from wearbuddy.store.trail import BEST_FEW, trail
from wearbuddy_models.cancellation import Cancellation

CANDIDATES = 3
_AS_GOOD = 0.8  # of the best score: still a sighting, when the first or the last is wanted
_RUNNER_UP = 0.4  # of the best match: below it, a frame shows something else
_IN_VIEW = 0.7  # of the best score: the thing is in the present view
_SAME_VISIT_SECONDS = 5.0
_BASE_BONUS = 1.15
_KEYFRAME_BONUS = 0.3  # of the threshold for "seen": it is sharp, and has probably been boxed and read already
_DOUBTED = 0.7
_ELSEWHERE = 0.75  # of its score is left to a sighting in another place than the one that is meant
_RANKED_ANEW = 64
_STAYING = 0.35  # of the threshold for "seen", for each e-fold of the time spent in a scene
_WITNESSES = 8  # keyframes whose kept boxes have a say in whether a thing was seen
# What shows that a thing was seen, in multiples of the threshold for "seen". The best of many frames is flattered by
# chance, so the frame that the index chose needs more than a keyframe does.
_BY_KEPT_BOXES = 1.1
_BY_A_FRESH_LOOK = 1.7
_BY_THE_INDEX_ALONE = 2.4
_WORTH_A_LOOK = 1.2
# Fractions of the best frame's lead over the usual score.
_STILL_IN_VIEW = 0.6  # a frame that carries a visit on
_A_VISIT = 0.8  # the best frame of a visit that counts
_LOOKS_ALIKE_SECONDS = 600.0
_ENDS_WITHIN_SECONDS = 30.0


class Leaning(NamedTuple):
    """`base` is the frame behind the exchange that a question follows up. The `doubted` ones led to wrong answers."""

    base: FrameRef | None = None
    doubted: Sequence[FrameRef] = ()
    to_the_present: bool = False
    starts_from_base: bool = False  # it asks about the very thing that the base showed
    in_its_place: Callable[[Sequence[FrameRef]], Sequence[FrameRef]] | None = None  # keeps those of a named place
    hereabouts: Sequence[Span] = ()  # the times spent in the place that is probably meant


_NO_LEANING = Leaning()


class Retriever:
    def __init__(self, encoder: Encoders, tiers: Tiers, finder: Finder | None) -> None:
        self._encoder = encoder
        self._tiers = tiers
        self._finder = finder

    @property
    def misses_frames(self) -> bool:
        """Whether some frames cannot be searched until they are re-indexed."""
        return self._tiers.is_beyond(self._encoder.probe("something"))

    def by_thing(
        self, thing: Thing, order: Order | None, span: Span, now: FrameRef, leaning: Leaning = _NO_LEANING
    ) -> list[Sighting]:
        """The best few sightings of a thing, with the one to answer from first."""
        probe = self._probe(thing)
        # A thing is a small part of a wide view, so the rest of the frame would only blur its score.
        found = [replace(each, score=each.match) for each in self._tiers.search(probe, thing.words, now, span)]
        found.sort(key=lambda each: (-each.score, -each.frame.wall))
        if self._finder and not (thing.is_an_action or thing.is_in_use):
            found = self._finder.ranked(thing.name, found, probe, span, now)
        if leaning.in_its_place:
            there = set(leaning.in_its_place([each.frame for each in found]))
            found = [each for each in found if each.frame in there]
        if not found:
            return []
        if leaning.hereabouts:
            found = _favouring(found, leaning.hereabouts, may_have_moved=order == "last")
        top_score = found[0].score
        found = self._favouring_stays(found, now)
        if leaning.base and order != "last":
            found = _weighted(found, [leaning.base], _BASE_BONUS)
        found = _weighted(found, leaning.doubted, _DOUBTED, _SAME_VISIT_SECONDS)
        eligible = _at_the_end(found, order) if order else found
        found.insert(0, max(eligible, key=self._preference))
        base = leaning.base if leaning.starts_from_base else None
        if base and not any(near(base, each) for each in leaning.doubted):
            known = next((each for each in found if each.frame == base), None)
            found.insert(0, known or self._tiers.look_at(base, probe, now))
        if leaning.to_the_present:
            present = self._tiers.look_at(now, probe, now)
            if present.match >= _IN_VIEW * top_score:
                found.insert(0, present)
        chosen = distinct(self._tiers.without_repeats(found), CANDIDATES, _SAME_VISIT_SECONDS)
        first, *others = self._matched_alone(thing, chosen, found, now)
        first = replace(first, support=self._best_support(thing, found, now))
        _explain_ranking(thing, order, [first, *others], base, now)
        if first.frame == base:  # another frame may show another such thing, and says only that it was seen
            return [replace(first, match=max(each.match for each in (first, *others)))]
        return [first, *(each for each in others if each.match >= _RUNNER_UP * first.match)]

    def candidates(self, thing: Thing, span: Span, now: FrameRef) -> list[Sighting]:
        """All the frames that may show a thing, best first. It is quick, since only their own boxes are read."""
        found = self._tiers.search(self._encoder.probe(thing.setting or thing.name), thing.words, now, span)
        if self._finder and not (thing.is_an_action or thing.is_in_use):
            return self._finder.reranked(thing.name, found)
        return found

    def whole_visit(self, thing: Thing, part: Visit, span: Span, now: FrameRef) -> Visit:
        """The visit that some good `candidates` belong to, since a long memory's shortlist may lack its ends."""
        start = max(span.start, part.first.frame.wall - _ENDS_WITHIN_SECONDS)
        end = min(span.end, part.last.frame.wall + _ENDS_WITHIN_SECONDS)
        probe = self._encoder.probe(thing.setting or thing.name)
        in_view = self._tiers.trace(self._tiers.scan(probe, now, Span(start, end)), probe, now, _IN_VIEW)
        known = {each.frame: each for each in (*in_view, *part.sightings)}
        return next(
            visit for visit in visits_of(known.values(), self._tiers.frame_after) if part.best in visit.sightings
        )

    def judged(self, thing: Thing, found: Sequence[Sighting], cancel: Cancellation) -> list[Sighting]:
        """The sightings, each with a `match` that reaches the threshold for "seen" only if the thing was.

        The kept boxes decide. Only in a close case does the detector look afresh, at the frame that matches best.
        """
        if self._finder is None or thing.is_an_action:
            return list(found)
        seen = self._tiers.index.calibration.seen
        best = max(found, key=lambda each: each.match)
        margin = best.match - _BY_THE_INDEX_ALONE * seen
        if found[0].support is not None:
            margin = max(margin, found[0].support - _BY_KEPT_BOXES * seen)
        if margin < 0 and best.match >= _WORTH_A_LOOK * seen:
            looked_at = self._finder.looked_at(thing.name, best, cancel)
            margin = max(margin, (looked_at.support or 0.0) - _BY_A_FRESH_LOOK * seen)
            found = [looked_at if each is best else each for each in found]
        return [replace(each, match=seen + margin) for each in found]

    def boxed(self, thing: Thing, sighting: Sighting, cancel: Cancellation) -> Sighting:
        if self._finder is None or thing.is_an_action or sighting.is_boxed:
            return sighting
        return self._finder.looked_at(thing.name, sighting, cancel)

    def by_time(self, timing: Timing, span: Span, now: FrameRef, base: FrameRef | None) -> list[Sighting]:
        """With nothing to look for, the time alone names the frame."""
        span = Span(span.start, min(span.end, now.wall))
        if timing.order == "first" or timing.relation == "after":
            target = span.start
        elif timing.relation == "during":
            target = (span.start + span.end) / 2
        elif timing.period and not timing.order and not timing.relation:
            target = (timing.period.start + timing.period.end) / 2
        elif base and not timing.relation:
            target = base.wall
        else:
            target = span.end
        frame = self._tiers.nearest(target, span, now)
        return [self._tiers.whole(frame, now)] if frame else []

    def visits(self, thing: Thing, span: Span, now: FrameRef, only_the: Order | None = None) -> list[Visit]:
        """Every occasion on which a thing was in view, oldest first. Whether it was seen at all is not checked.

        If `only_the` first or last is wanted, others may be missing, and so may that one's far end.
        """
        probe = self._encoder.probe(thing.setting)
        hits = self._tiers.scan(probe, now, span)
        # Much of a room matches anything that is in it. A visit stands out from that level, or else from nothing.
        usual = min(max(self._tiers.usual_score(hits, probe, now), 0.0), self._tiers.index.calibration.seen)
        if only_the:
            found = self._tiers.trace_from(only_the, hits, probe, now, lambda best: usual + _A_VISIT * (best - usual))
        else:
            found = self._tiers.trace(hits, probe, now, _STILL_IN_VIEW)
        if not any(each.score >= 0 for each in found):
            return []
        lead = max(each.score for each in found) - usual
        in_view = [each for each in found if each.score >= usual + _STILL_IN_VIEW * lead]
        visits = visits_of(in_view, self._tiers.frame_after)
        least = usual + _A_VISIT * lead
        for visit in visits[-2 * BEST_FEW :]:
            step = f'The last occasions on which "{thing.name}" may have been in view, by their best frames'
            outcome = f"counted, {visit.seconds:.0f} s long" if visit.best.score >= least else "not counted"
            trail().weighed(step, visit.best.frame, outcome, visit.best.score, least)
        return [visit for visit in visits if visit.best.score >= least]

    def visit_like(self, sighting: Sighting, now: FrameRef) -> Visit:
        """The frames around a sighting that show the same view."""
        wall = sighting.frame.wall
        around = self._tiers.frames_in(Span(wall - _LOOKS_ALIKE_SECONDS, wall + _LOOKS_ALIKE_SECONDS), now)
        alike = [self._tiers.whole(frame, now) for frame in around if self._tiers.same_view(frame, sighting.frame)]
        visits = visits_of(
            [sighting, *(each for each in alike if each.frame != sighting.frame)], self._tiers.frame_after
        )
        return next(visit for visit in visits if sighting in visit.sightings)

    def _favouring_stays(self, found: list[Sighting], now: FrameRef) -> list[Sighting]:
        """Ranks the best anew. What the wearer asks about is likelier where they stayed than in a scene flashing by."""
        best = found[:_RANKED_ANEW]
        stays = np.log(self._tiers.staying([each.frame for each in best], now))
        gains = _STAYING * self._tiers.index.calibration.seen * (stays - np.median(stays))
        gained = [replace(each, score=each.score + gain) for each, gain in zip(best, gains.tolist(), strict=True)]
        return sorted([*gained, *found[_RANKED_ANEW:]], key=lambda each: -each.score)

    def _preference(self, sighting: Sighting) -> float:
        """Ranks frames for showing to the model. Whether the thing was in view is for the score alone to say."""
        return sighting.score + _KEYFRAME_BONUS * self._tiers.index.calibration.seen * sighting.frame.keyframe

    def _best_support(self, thing: Thing, found: Sequence[Sighting], now: FrameRef) -> float | None:
        """That of the thing alone, among the best keyframes."""
        alone = self._encoder.probe(thing.name)
        gains = {each.frame: each.support - each.match for each in found if each.support is not None}
        witnesses = list(gains)[:_WITNESSES]
        return max((self._tiers.look_at(frame, alone, now).match + gains[frame] for frame in witnesses), default=None)

    def _probe(self, thing: Thing) -> Probe:
        if thing.is_in_use:
            return self._encoder.probe(thing.setting)
        alone = self._encoder.probe(thing.name)
        return alone if thing.setting == thing.name else between(alone, self._encoder.probe(thing.setting))

    def _matched_alone(
        self, thing: Thing, chosen: Sequence[Sighting], found: Sequence[Sighting], now: FrameRef
    ) -> list[Sighting]:
        """Scores the thing alone: its surroundings do not show that it was seen. A neighbour may show it best."""
        alone = self._encoder.probe(thing.name)
        matched = []
        for sighting in chosen:
            moment = [each.frame for each in found if near(each.frame, sighting.frame)]
            match = max(self._tiers.look_at(frame, alone, now).match for frame in moment)
            matched.append(replace(sighting, match=match))
        return matched


def _explain_ranking(
    thing: Thing, order: Order | None, chosen: list[Sighting], base: FrameRef | None, now: FrameRef
) -> None:
    """The first is not always the one with the best score, so the explanation says why it leads."""
    step = f'Frames found for "{thing.name}", by score'
    first, *others = chosen
    if first.frame == now:
        why = "it is the present view"
    elif first.frame == base:
        why = "the earlier answer rested on it"
    else:
        why = f"the {order} good sighting" if order else "the best, with keyframes preferred"
    trail().weighed(step, first.frame, f"first choice: {why}", first.score)
    for each in others:
        is_kept = first.frame != base and each.match >= _RUNNER_UP * first.match
        trail().weighed(step, each.frame, "runner-up" if is_kept else "dropped", each.score)


def _weighted(
    found: Sequence[Sighting], frames: Sequence[FrameRef], weight: float, seconds: float = APART_SECONDS
) -> list[Sighting]:
    """Ranks the sightings anew, with the scores of those near any of `frames` multiplied."""

    def weighed(sighting: Sighting) -> Sighting:
        is_near = any(near(sighting.frame, frame, seconds) for frame in frames)
        return replace(sighting, score=sighting.score * weight) if is_near else sighting

    return sorted(map(weighed, found), key=lambda each: -each.score)


def _favouring(found: Sequence[Sighting], times: Sequence[Span], *, may_have_moved: bool) -> list[Sighting]:
    """Ranks the sightings anew. Every kitchen has a sponge, so one at another time must be far clearer to lead.

    A thing that `may_have_moved` counts in full wherever it was seen after its best sighting at those `times`.
    """
    frames = [each.frame for each in found]
    there = are_during(frames, times)
    since = frames[there.index(True)].wall if may_have_moved and any(there) else math.inf
    weighed = (
        each if is_there or each.frame.wall > since else replace(each, score=min(each.score, _ELSEWHERE * each.score))
        for each, is_there in zip(found, there, strict=True)
    )
    return sorted(weighed, key=lambda each: -each.score)


def _at_the_end(found: Sequence[Sighting], order: Order) -> list[Sighting]:
    """The frames from the last, or the first, time that the thing was in view."""
    least_score = found[0].score - (1 - _AS_GOOD) * abs(found[0].score)
    good = [each for each in found if each.score >= least_score]
    choose = max if order == "last" else min
    end = choose(good, key=lambda each: each.frame.wall)
    return [each for each in good if near(each.frame, end.frame, _SAME_VISIT_SECONDS)]
