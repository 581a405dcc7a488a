"""Chooses the frames in which to look for an answer."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from wearbuddy.perception.perception import Encoder
from wearbuddy.search.query import Order, Thing, Timing
from wearbuddy.search.sighting import APART_SECONDS, Sighting, distinct, near
from wearbuddy.search.tiers import Tiers
from wearbuddy.store.frames import FrameRef
from wearbuddy.store.spans import Span, StreamSpan
from wearbuddy_models.arrays import Floats

CANDIDATES = 3
_AS_GOOD = 0.85  # of the best score: still a sighting, when the first or the last is wanted
_RUNNER_UP = 0.4  # of the best match: below it, a frame shows something else
_IN_VIEW = 0.7  # of the best score: the thing is in the present view
_SAME_VISIT_SECONDS = 5.0
_BASE_BONUS = 1.15
_KEYFRAME_BONUS = 0.02  # it is sharp, and the model has probably read it already
_EVENT_SECONDS = 8.0


class Bounds(NamedTuple):
    """The span that a question is about. `drew_on` is the frame of the event that bounds it, if one does."""

    span: Span
    drew_on: frozenset[StreamSpan] = frozenset()


class Retriever:
    def __init__(self, encoder: Encoder, tiers: Tiers) -> None:
        self._encoder = encoder
        self._tiers = tiers

    def bounds(self, timing: Timing, now: FrameRef) -> Bounds:
        """The period that was named, narrowed by the event that was named if memory has it."""
        span = Span(*timing.period) if timing.period else Span()
        if timing.event is None:
            return Bounds(span)
        found = self._tiers.search(self._query(timing.event), timing.event.words, now, span)
        if not found:
            return Bounds(span)
        event = found[0].frame
        if timing.relation == "before":
            span = Span(span.start, event.wall - APART_SECONDS)
        elif timing.relation == "after":
            span = Span(event.wall + APART_SECONDS, span.end)
        else:
            span = Span(event.wall - _EVENT_SECONDS, event.wall + _EVENT_SECONDS)
        return Bounds(span, frozenset([event.moment]))

    def by_thing(
        self, thing: Thing, order: Order | None, span: Span, now: FrameRef, base: FrameRef | None, *, or_in_view: bool
    ) -> list[Sighting]:
        """The best few sightings of a thing, with the one to answer from first.

        `base` is the frame behind the exchange that the question follows up. `or_in_view` prefers the present view.
        """
        query = self._query(thing)
        found = self._tiers.search(query, thing.words, now, span)
        if not found:
            return []
        if base and order != "last":
            found = _favouring(base, found)
        top_score = found[0].score
        eligible = _at_the_end(found, order) if order else found
        found.insert(0, max(eligible, key=_preference))
        if or_in_view:
            present = self._tiers.look_at(now, query, now)
            if present.score >= _IN_VIEW * top_score:
                found.insert(0, present)
        chosen = distinct(self._tiers.without_repeats(found), CANDIDATES)
        first, *others = self._matched_alone(thing, chosen, found, now)
        return [first, *(each for each in others if each.match >= _RUNNER_UP * first.match)]

    def by_time(self, timing: Timing, span: Span, now: FrameRef, base: FrameRef | None) -> list[Sighting]:
        """With nothing to look for, the time alone names the frame."""
        span = Span(span.start, min(span.end, now.wall))
        if timing.order == "first" or timing.relation == "after":
            target = span.start
        elif timing.period and not timing.order and not timing.relation:
            target = sum(timing.period) / 2
        elif base and not timing.relation:
            target = base.wall
        else:
            target = span.end
        frame = self._tiers.nearest(target, span, now)
        return [self._tiers.whole(frame, now)] if frame else []

    def _query(self, thing: Thing) -> Floats:
        alone = self._encoder.embed_phrase(thing.name)
        if thing.setting == thing.name:
            return alone
        return (alone + self._encoder.embed_phrase(thing.setting)) / 2

    def _matched_alone(
        self, thing: Thing, chosen: Sequence[Sighting], found: Sequence[Sighting], now: FrameRef
    ) -> list[Sighting]:
        """Scores the thing alone: its surroundings do not show that it was seen. A neighbour may show it best."""
        alone = self._encoder.embed_phrase(thing.name)
        matched = []
        for sighting in chosen:
            moment = [each.frame for each in found if near(each.frame, sighting.frame)]
            match = max(self._tiers.look_at(frame, alone, now).match for frame in moment)
            matched.append(replace(sighting, match=match))
        return matched


def _favouring(base: FrameRef, found: Sequence[Sighting]) -> list[Sighting]:
    favoured = [replace(each, score=each.score * _BASE_BONUS) if near(each.frame, base) else each for each in found]
    return sorted(favoured, key=lambda each: -each.score)


def _preference(sighting: Sighting) -> float:
    """Ranks frames for showing to the model. Whether the thing was in view is for the score alone to say."""
    return sighting.score + _KEYFRAME_BONUS if sighting.frame.keyframe else sighting.score


def _at_the_end(found: Sequence[Sighting], order: Order) -> list[Sighting]:
    """The frames from the last, or the first, time that the thing was in view."""
    least_score = found[0].score - (1 - _AS_GOOD) * abs(found[0].score)
    good = [each for each in found if each.score >= least_score]
    choose = max if order == "last" else min
    end = choose(good, key=lambda each: each.frame.wall)
    return [each for each in good if near(each.frame, end.frame, _SAME_VISIT_SECONDS)]
