"""Gathers the evidence for a question. Each part is searched for when a route first wants it, and only once."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import NamedTuple

from wearbuddy.drafts import Draft
from wearbuddy.evidence.cues import CueFinder
from wearbuddy.evidence.notes import Corrections, Match, ToldNotes
from wearbuddy.evidence.taught_things import Located, TaughtSearch
from wearbuddy.language.phrasing import shortened
from wearbuddy.language.words import content_words, mentions, singular
from wearbuddy.records.memories import Note
from wearbuddy.records.requests import QUESTIONS
from wearbuddy.search.places import Places
from wearbuddy.search.resting import RestingPlaces
from wearbuddy.search.retriever import Leaning, Retriever
from wearbuddy.search.sighting import APART_SECONDS, Relation, Sighting, Thing, Timing
from wearbuddy.search.tiers import Tiers
from wearbuddy.search.wording import THE_SAME, notes_with
from wearbuddy.skills.decisions import Decisions
from wearbuddy.store.frames import FrameRef
from wearbuddy.store.history import Exchange
from wearbuddy.store.spans import Span, StreamSpan
from wearbuddy.store.tables import Tables
from wearbuddy.store.trail import trail
from wearbuddy.telemetry.timing import Timer
from wearbuddy.understanding.requests import Context, Query
from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.errors import ModelError

_EVENT_SECONDS = 8.0  # "when I opened the door" reaches at least this far each way
_ROUNDING_SECONDS = 0.01
_SIGN_WORDS = 12  # a longer text may mention anything


@dataclass(frozen=True)
class Sources:
    """Where evidence comes from. `decisions` checks that a frame shows a thing."""

    store: Tables
    tiers: Tiers
    retriever: Retriever
    places: Places
    resting: RestingPlaces
    cues: CueFinder
    told: ToldNotes
    corrections: Corrections
    taught: TaughtSearch
    decisions: Decisions
    timer: Timer


class Bounds(NamedTuple):
    """The time that a request is about. `drew_on` is the frame of the event that bounds it, if one does."""

    span: Span
    drew_on: frozenset[StreamSpan] = frozenset()


class Verified(NamedTuple):
    """`match` is how well the thing is borne out, and `trace` how like it the best frame is, by the index alone.

    Both are in multiples of the threshold for "seen".
    """

    confirmed: list[Sighting]
    match: float = 0.0
    trace: float = 0.0


class Unseen(Exception):
    """A request takes for granted an event or a place that is not in the memory."""

    def __init__(self, thing: Thing) -> None:
        super().__init__(f'I have not seen anything like "{shortened(thing.name)}", so I cannot tell when that was.')


@dataclass
class Gathered:
    """The evidence for one question. A small model is shown the first of its `frames`; `ranking.py` goes on from it."""

    sources: Sources
    query: Query
    context: Context
    cancel: Cancellation
    tried: list[Draft] = field(default_factory=list)  # by the routes that did not settle the question

    @cached_property
    def frames(self) -> list[Sighting]:
        """The frames that are likeliest to answer it, best first. Whether they show the thing is not checked."""
        sources = self.sources
        query = self.query
        now = self.context.now
        if query.kind in ("look", "read"):
            return [Sighting(now, "active")]
        if query.kind == "locate":
            return [self.located.sighting] if self.located.sighting else []
        base = self.frame_behind_base
        with sources.timer.span("retrieval"):
            span = self.bounds.span
            if not query.thing.name:
                return sources.retriever.by_time(query.timing, span, now, base)
            is_unbounded = not (query.timing.bounded or query.timing.order)
            is_of_its_state = query.kind == "state"
            says_where_or_when = query.place or query.timing.bounded or query.timing.order == "first"
            leaning = Leaning(
                base,
                sources.corrections.doubted(query),
                to_the_present=not query.past_only or (is_of_its_state and is_unbounded),
                starts_from_base=query.is_of_its_base and is_unbounded,
                in_its_place=partial(sources.places.only_in, self.named_place) if self.named_place else None,
                hereabouts=() if says_where_or_when else sources.places.times_at(base or now),
            )
            # A thing is where, and as, it was last seen.
            order = query.timing.order or ("last" if query.where or is_of_its_state else None)
            return sources.retriever.by_thing(query.thing, order, span, now, leaning)

    @cached_property
    def seen(self) -> Verified:
        """The `frames`, if they do show the thing."""
        if not (self.frames and self.must_confirm):
            return Verified(self.frames)
        return self.verify(self.query.thing, self.frames, vouched_for=self.query.vouched_for)

    @cached_property
    def located(self) -> Located:
        """Where the taught thing that it names was seen."""
        with self.sources.timer.span("bank"):
            doubted = self.sources.corrections.doubted(self.query)
            return self.sources.taught.locate(self.query, self.context, self.bounds.span, doubted, self.cancel)

    @cached_property
    def note(self) -> Match | None:
        """The wearer's note that is most like the question."""
        query = self.query
        wants_no_fact = query.closed and query.kind not in (*QUESTIONS, "locate")
        if query.pointing or query.kind == "recount" or wants_no_fact or self.context.question.choices:
            return None
        # A fact's period is that of the appointment, say, and not when it was told.
        span = Span() if query.kind == "fact" else period_of(query.timing)
        with self.sources.timer.span("notes"):
            return self.sources.told.best_for(query.rephrased, span, where=query.where)

    @cached_property
    def sensed(self) -> list[Match]:
        """The notes from sensors that are most like the question, best first."""
        query = self.query
        if self.context.question.choices:
            return []
        period = period_of(query.timing)
        span = Span(period.start, min(period.end, self.context.wall + _ROUNDING_SECONDS))
        with self.sources.timer.span("notes"):
            return self.sources.told.sensed(query.timeless or query.rephrased, span, query.timing.order)

    @cached_property
    def bounds(self) -> Bounds:
        """It raises `Unseen` for an event or a place that is not in the memory."""
        query = self.query
        named = self.named_place
        span, drew_on = self.bounds_of(query.timing, query.thing, None if named else query.place)
        return Bounds(span, drew_on | self.sources.store.notes.drew_on([named] if named else []))

    @cached_property
    def named_place(self) -> Note | None:
        """The note in which the wearer named the place that the question is about."""
        return self.sources.places.naming(self.query.place.name) if self.query.place else None

    @cached_property
    def frame_behind_base(self) -> FrameRef | None:
        """The best evidence of the exchange that the request follows up, unless the wearer rejected it."""
        base = self.query.base
        if base is None or not base.answer.evidence or not base.trusted_answer:
            return None
        return self.sources.store.frames.get(base.answer.evidence[0].frame)

    @property
    def must_confirm(self) -> bool:
        """What an earlier answer spoke of was seen, even if the search is unsure. Any other thing may not have been."""
        query = self.query
        if not query.checkable or self.context.question.choices or query.kind in ("look", "read", "locate"):
            return False
        base = query.base
        if base is None or query.timing.bounded or not base.answer.seen:
            return True
        if not any(each.source == "seen" for each in base.answer.evidence):
            return True
        return not all(mentions(_vouched_for(base), singular(word)) for word in content_words(query.thing.name))

    def verify(self, thing: Thing, found: Sequence[Sighting], *, vouched_for: bool = False) -> Verified:
        """The sightings, if they show the thing. If the wearer has `vouched_for` it, a good likeness will do."""
        sources = self.sources
        seen = sources.tiers.index.calibration.seen
        goes_by_match = sources.decisions.goes_by_match(thing.name)
        trace = max(each.match for each in found) / seen
        needs_judging = goes_by_match and not (vouched_for and trace >= 1)
        with sources.timer.span("verify"):
            judged = sources.retriever.judged(thing, found, self.cancel) if needs_judging else found
            confirmed = sources.decisions.confirm(thing.name, judged, self.cancel)
        step = f'Checking that "{thing.name}" was really seen'
        best = max(judged, key=lambda each: each.match)
        if goes_by_match:
            trail().weighed(step, best.frame, "seen" if confirmed else "not seen", best.match, seen)
        else:
            for each in judged:
                trail().weighed(step, each.frame, f"the model {'saw' if each in confirmed else 'did not see'} it")
        return Verified(confirmed, best.match / seen, trace)

    def boxed(self, draft: Draft) -> Draft:
        """The draft with the detector's box in its first frame, which only a keyframe has without a fresh look."""
        first, *others = draft.sightings
        with suppress(ModelError):  # the reply has been heard, so it must reach the history
            first = self.sources.retriever.boxed(self.query.thing, first, self.cancel)
        return replace(draft, sightings=[first, *others])

    def sign(self) -> Note | None:
        """The last, or first, sign that names the thing. A sign about keys is not the wearer's keys."""
        query = self.query
        if query.owned or query.thing.is_an_action:
            return None
        span = self.sources.tiers.allowed(self.bounds.span, self.context.now)
        found = notes_with(self.sources.store.notes, "read", content_words(query.thing.name), span)
        signs = [note for note, likeness in found if likeness >= THE_SAME and len(note.text.split()) <= _SIGN_WORDS]
        choose = min if query.timing.order == "first" else max
        return choose(signs, key=lambda note: note.end_wall, default=None)

    def bounds_of(self, timing: Timing, thing: Thing, place: Thing | None = None) -> Bounds:
        """A period, narrowed by an event or by an earlier answer."""
        retriever, now = self.sources.retriever, self.context.now
        span = period_of(timing)

        def sighting_of(sought: Thing) -> FrameRef:
            found = retriever.by_thing(sought, None, span, now)
            confirmed = self.verify(sought, found, vouched_for=True).confirmed if found else []
            if not confirmed:
                raise Unseen(sought)
            return confirmed[0].frame

        def stay_at(sought: Thing, wall: float) -> Span:
            """The visit to a thing that a moment lies in, or else the moment alone."""
            visits = retriever.visits(sought, span, now) if sought.name else []
            stays = (Span(visit.first.frame.wall, visit.last.frame.wall) for visit in visits if visit.covers(wall))
            return next(stays, Span(wall, wall))

        if place:
            sighting_of(place)
        if timing.relation and timing.event:
            event = sighting_of(timing.event)
            is_during = timing.relation == "during"
            happened = stay_at(timing.event, event.wall) if is_during else Span(event.wall, event.wall)
            return Bounds(narrowed(span, timing.relation, happened), frozenset([event.moment]))
        if timing.relation and timing.moment is not None:
            # "And before that?" asks for another occasion, not for an earlier frame of the same one.
            return Bounds(narrowed(span, timing.relation, stay_at(thing, timing.moment)))
        return Bounds(span)


def period_of(timing: Timing) -> Span:
    return Span(timing.period.start, timing.period.end) if timing.period else Span()


def narrowed(span: Span, relation: Relation, event: Span) -> Span:
    """The part of `span` that lies before, after or around an event."""
    if relation == "before":
        return Span(span.start, min(span.end, event.start - APART_SECONDS))
    if relation == "after":
        return Span(max(span.start, event.end + APART_SECONDS), span.end)
    middle = (event.start + event.end) / 2
    return Span(min(event.start, middle - _EVENT_SECONDS), max(event.end, middle + _EVENT_SECONDS))


def _vouched_for(base: Exchange) -> str:
    """The words that name what an exchange's frame shows. A corrected name does, and a corrected place does not."""
    if not base.marked_wrong:
        return base.text
    return "" if base.request is None or base.request.wants == "place" else base.trusted_answer
