"""Answers from what is on record: when, how long, how often, and where a taught thing was left.

No model words them. The frames show that a thing was in view, not what was done with it, so no more is claimed.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from wearbuddy.answering.phrase import named, not_seen
from wearbuddy.drafts import Draft, unanswered
from wearbuddy.evidence.gather import Gathered
from wearbuddy.evidence.notes import evidence_of, passage_of, read_out
from wearbuddy.host.runner import Caller
from wearbuddy.language.phrasing import quote, say_ago, say_day, say_length, say_moment, say_times, say_when
from wearbuddy.search.sighting import Sighting, Visit
from wearbuddy.store.spans import Span
from wearbuddy.understanding.periods import midnight
from wearbuddy.understanding.requests import Query

_EVIDENCE = 3
_MIN_MATCH_FOR_PERHAPS = 0.6  # of the encoder's threshold for "seen"
_AS_CLEAR = 0.05  # of the best score


def from_visits(evidence: Gathered, caller: Caller) -> Draft:
    """From the occasions on which the thing was in view."""
    query = evidence.query
    sources = evidence.sources
    now = evidence.context.now
    if not query.thing.name:
        return unanswered("I cannot tell what to look for. Name a thing that I would have seen.")
    span, drew_on = evidence.bounds
    if query.names:  # a taught thing's name may say nothing of how it looks
        subject, sighting, _ = evidence.located
        visits = [sources.retriever.visit_like(sighting, now)] if sighting else []
        drew_on |= sources.store.bank.drew_on([subject])
    else:
        if evidence.must_confirm:  # first, since tracing a thing that was never there reads the most frames
            clearest = sources.retriever.by_thing(query.thing, None, span, now)
            if not (clearest and evidence.verify(query.thing, clearest).confirmed):
                return (_from_its_sign(evidence) or _unconfirmed(evidence, clearest)).drawing_on(drew_on)
        with sources.timer.span("retrieval"):
            visits = _visits_needed(evidence, span)
    if not visits:
        return not_seen(evidence).drawing_on(drew_on)
    answer = {"when": _when, "duration": _how_long, "count": _how_often, "state": _last_view}[query.kind]
    return replace(answer(evidence, visits), says_when=True).drawing_on(drew_on)


def from_whereabouts(evidence: Gathered, caller: Caller) -> Draft | None:
    """For a taught thing. None if it was found in a frame, which a model must then put into words."""
    query = evidence.query
    subject, sighting, noted = evidence.located
    taught = Draft(
        decisive=tuple(entry.id for entry in subject.active),
        drew_on=evidence.bounds.drew_on | evidence.sources.store.bank.drew_on([subject]),
    )
    if sighting and noted:
        if noted.held:
            told = f"I last saw {subject.spoken} in your hand {noted.place}"
        elif noted.put_down:
            told = f"You put {subject.spoken} down {noted.place or 'here'}"
        else:
            told = f"I last saw {subject.spoken} {noted.place or 'here'}"
        stated = replace(taught, sightings=[sighting], statement=f"{told.strip()}.", signs={"bank": 1.0})
        return stated.drawing_on(noted.drew_on)
    if sighting:
        return None
    # What it looks like was taught, whether or not it has been seen since.
    if not (query.where or query.closed or query.timing.bounded or evidence.context.question.choices):
        looks = quote(subject.active[0].descriptor)
        statement = f"I have not seen {subject.spoken} since you taught me. I noted then: {looks}"
        return replace(taught, statement=statement, signs={"near_note": 1.0})
    return replace(not_seen(evidence), decisive=taught.decisive, drew_on=taught.drew_on)


def _when(evidence: Gathered, visits: list[Visit]) -> Draft:
    query, now = evidence.query, evidence.context.wall
    visit = _meant(evidence, visits)
    order = query.timing.order
    dated = {"first": visit.first, "last": visit.last, None: visit.best}[order]
    wall = dated.frame.wall
    seeing = f"{'Yes. ' if query.closed else ''}I {f'{order} ' if order else ''}saw"
    shown = [dated] if visit.best == dated else [dated, visit.best]
    statement = f"{seeing} {named(query)} {say_when(wall, now)}."
    return Draft(shown, statement=statement, signs={"when": 1.0})


def _how_long(evidence: Gathered, visits: list[Visit]) -> Draft:
    query = evidence.query
    counted = _of_one_day(evidence, visits) if _adds_up(query) else [_meant(evidence, visits)]
    length = say_length(sum(visit.seconds for visit in counted))
    if len(counted) == 1:
        when = f"from {say_moment(counted[0].first.frame.wall, evidence.context.wall).removeprefix('at ')}"
    else:
        when = _times(evidence, counted)
    return _resting_on(counted, f"About {length}. I had {named(query)} in view {when}.")


def _how_often(evidence: Gathered, visits: list[Visit]) -> Draft:
    counted = _of_one_day(evidence, visits)
    last = say_ago(counted[-1].last.frame.wall, evidence.context.wall)
    return _resting_on(counted, f"I saw {named(evidence.query)} {_times(evidence, counted)}, most recently {last}.")


def _last_view(evidence: Gathered, visits: list[Visit]) -> Draft:
    """For a thing's state, which a small model tells no better than a guess."""
    last = visits[-1].last
    ago = say_ago(last.frame.wall, evidence.context.wall)
    return unanswered(
        f"I cannot tell without a capable model. This is my last view of {named(evidence.query)}, {ago}.", last
    )


def _meant(evidence: Gathered, visits: list[Visit]) -> Visit:
    """The first or the last, or the one that an earlier answer told of."""
    timing = evidence.query.timing
    if timing.order == "first" or (timing.relation == "after" and not timing.order):
        return visits[0]
    if timing.order or timing.relation:
        return visits[-1]
    base = None if timing.bounded else evidence.frame_behind_base
    told_of = [visit for visit in visits if base and visit.covers(base.wall)]
    # "When did I rinse the mug?" means the visit that looks most like it.
    best = max(visit.best.score for visit in visits)
    return (told_of or [visit for visit in visits if visit.best.score >= best - _AS_CLEAR * abs(best)])[-1]


def _visits_needed(evidence: Gathered, span: Span) -> list[Visit]:
    """The visits to answer from. Any that gave a wrong answer is left out, as long as another is left."""
    query, sources, now = evidence.query, evidence.sources, evidence.context.now
    visits_in = partial(sources.retriever.visits, query.thing, now=now)
    if doubted := sources.corrections.doubted(query):
        visits = visits_in(span)
        return [visit for visit in visits if not any(visit.covers(frame.wall) for frame in doubted)] or visits
    if query.kind in ("when", "state"):
        return visits_in(span, only_the="last" if query.kind == "state" else query.timing.order)
    earlier_days = Span(span.start, midnight(now.wall).timestamp())
    if _adds_up(query) and not query.timing.bounded and sources.store.frames.nearest(span.start, earlier_days):
        # Only one day is counted, and the others would use up the frames that one search may trace.
        last = visits_in(span, only_the="last")
        return last and visits_in(Span(max(span.start, midnight(last[-1].last.frame.wall).timestamp()), span.end))
    return visits_in(span)


def _adds_up(query: Query) -> bool:
    """Whether a count or a length is of several visits."""
    return query.kind == "count" or not (query.timing.order or (query.base and not query.timing.bounded))


def _from_its_sign(evidence: Gathered) -> Draft | None:
    sign = None if evidence.query.kind == "state" else evidence.sign()
    if sign is None:
        return None
    store, now = evidence.sources.store, evidence.context.wall
    statement = f"I read {read_out([passage_of(sign)])} That was {say_when(sign.wall, now)}."
    quoted = [evidence_of(sign, store)]
    return Draft(quoted=quoted, statement=statement, drew_on=store.notes.drew_on([sign]), signs={"read": 1.0})


def _unconfirmed(evidence: Gathered, clearest: list[Sighting]) -> Draft:
    """A frame that comes close is too little to give a time by, and too much for a flat denial."""
    least = _MIN_MATCH_FOR_PERHAPS * evidence.sources.tiers.index.calibration.seen
    if any(each.match >= least for each in clearest):
        return unanswered(f"I have not seen {named(evidence.query)} clearly, so I cannot tell.")
    return not_seen(evidence)


def _of_one_day(evidence: Gathered, visits: list[Visit]) -> list[Visit]:
    """With no period named, people mean today. If there was no visit today, it is the day of the last."""
    if evidence.query.timing.bounded:
        return visits
    now = evidence.context.wall
    day = say_day(visits[-1].last.frame.wall, now)
    return [visit for visit in visits if say_day(visit.last.frame.wall, now) == day]


def _times(evidence: Gathered, visits: list[Visit]) -> str:
    """Such as "twice today"."""
    day = "" if evidence.query.timing.bounded else f" {say_day(visits[-1].last.frame.wall, evidence.context.wall)}"
    return f"{say_times(len(visits))}{day}"


def _resting_on(visits: Sequence[Visit], statement: str) -> Draft:
    """The newest visits are shown. The sum draws on them all."""
    return Draft(
        [visit.best for visit in reversed(visits[-_EVIDENCE:])],
        statement=statement,
        signs={"tally": 1.0},
        drew_on=frozenset(span for visit in visits for span in visit.spans),
    )
