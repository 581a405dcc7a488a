"""The span of time that a request is about: its period, narrowed by an event or by an earlier answer."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

from wearbuddy.language.plan import Plan
from wearbuddy.search.query import Relation, Thing
from wearbuddy.search.retriever import Retriever
from wearbuddy.search.sighting import APART_SECONDS, Sighting
from wearbuddy.store.frames import FrameRef
from wearbuddy.store.spans import Span, StreamSpan

_EVENT_SECONDS = 8.0  # "when I opened the door" reaches at least this far each way

Confirm: TypeAlias = Callable[[Thing, Sequence[Sighting]], list[Sighting]]


class Bounds(NamedTuple):
    """`drew_on` is the frame of the event that bounds the span, if one does."""

    span: Span
    drew_on: frozenset[StreamSpan] = frozenset()


class Unseen(Exception):
    """A request takes for granted an event or a place that is not in the memory."""

    def __init__(self, thing: Thing) -> None:
        super().__init__(thing.name)
        self.thing = thing


def period_of(plan: Plan) -> Span:
    period = plan.timing.period
    return Span(period.start, period.end) if period else Span()


def bounds_of(plan: Plan, now: FrameRef, retriever: Retriever, confirm: Confirm) -> Bounds:
    timing = plan.timing
    span = period_of(plan)

    def sighting_of(thing: Thing) -> FrameRef:
        found = retriever.by_thing(thing, None, span, now)
        confirmed = confirm(thing, found) if found else []
        if not confirmed:
            raise Unseen(thing)
        return confirmed[0].frame

    def stay_at(thing: Thing, wall: float) -> Span:
        """The visit to a thing that a moment lies in, or else the moment alone."""
        visits = retriever.visits(thing, span, now) if thing.name else []
        stays = (Span(visit.first.frame.wall, visit.last.frame.wall) for visit in visits if visit.covers(wall))
        return next(stays, Span(wall, wall))

    if plan.place:
        sighting_of(plan.place)
    if timing.relation and timing.event:
        event = sighting_of(timing.event)
        happened = stay_at(timing.event, event.wall) if timing.relation == "during" else Span(event.wall, event.wall)
        return Bounds(narrowed(span, timing.relation, happened), frozenset([event.moment]))
    if timing.relation and timing.moment is not None:
        # "And before that?" asks for another occasion, not for an earlier frame of the same one.
        return Bounds(narrowed(span, timing.relation, stay_at(plan.thing, timing.moment)))
    return Bounds(span)


def narrowed(span: Span, relation: Relation, event: Span) -> Span:
    """The part of `span` that lies before, after or around an event."""
    if relation == "before":
        return Span(span.start, min(span.end, event.start - APART_SECONDS))
    if relation == "after":
        return Span(max(span.start, event.end + APART_SECONDS), span.end)
    middle = (event.start + event.end) / 2
    return Span(min(event.start, middle - _EVENT_SECONDS), max(event.end, middle + _EVENT_SECONDS))
