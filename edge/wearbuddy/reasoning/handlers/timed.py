"""When, how long and how often. The answers come from the frames' timestamps, and no model words them.

The frames show that a thing was in view, not what was done with it, so that is all that a reply claims.
"""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace

from wearbuddy.engines.engine import Commission
from wearbuddy.language import phrasing
from wearbuddy.language.plan import Plan
from wearbuddy.language.time_phrasing import say_ago, say_day, say_length, say_moment, say_times
from wearbuddy.reasoning.findings import Findings, unanswered
from wearbuddy.reasoning.handlers.handler import Handler
from wearbuddy.reasoning.handlers.locate import Locate
from wearbuddy.reasoning.quoting import evidence_of, passage_of, read_out
from wearbuddy.reasoning.reasoning import Inquiry
from wearbuddy.search.sighting import Sighting
from wearbuddy.search.visits import Visit
from wearbuddy.store.frames import FrameRef
from wearbuddy.store.spans import Span

_EVIDENCE = 3
_PERHAPS_SEEN = 0.6  # of the encoder's threshold
_AS_GOOD = 0.05  # of the best score


class FromVisits(Handler):
    """A handler that answers from the occasions on which the thing was in view."""

    def gather(self, inquiry: Inquiry, plan: Plan, commission: Commission) -> Findings:
        if not plan.thing.name:
            return unanswered("I cannot tell what to look for. Name a thing that I would have seen.")
        if plan.names:  # a taught thing's name may say nothing of how it looks
            located = Locate(self.means).gather(inquiry, plan, commission)
            visits = [self.means.retriever.visit_like(located.sightings[0], inquiry.now)] if located.sightings else []
            drew_on = located.drew_on
        else:
            with self.means.timer.span("retrieval"):
                span, drew_on = self.bounds(inquiry, plan, commission)
                visits = self._undoubted(plan, self.means.retriever.visits(plan.thing, span, inquiry.now))
            if visits and self.must_confirm(inquiry, plan):
                clearest = self.means.retriever.by_thing(plan.thing, None, span, inquiry.now)
                if not (clearest and self.confirm(plan.thing, clearest, commission)):
                    unconfirmed = self._unconfirmed(plan, clearest)
                    findings = self._from_its_sign(inquiry, plan, span) or unconfirmed
                    return replace(findings, drew_on=findings.drew_on | drew_on)
        if not visits:
            return Findings(drew_on=drew_on)
        findings = self.from_visits(inquiry, plan, visits, commission)
        return replace(findings, drew_on=findings.drew_on | drew_on)

    @abstractmethod
    def from_visits(self, inquiry: Inquiry, plan: Plan, visits: list[Visit], commission: Commission) -> Findings:
        """There is at least one visit. The oldest is first."""

    def when_it_was(self, inquiry: Inquiry, plan: Plan, frame: FrameRef) -> str:
        """The statement says so itself."""
        return ""

    def meant(self, plan: Plan, visits: list[Visit]) -> Visit:
        """The first or the last, or the one that an earlier answer told of."""
        timing = plan.timing
        if timing.order == "first" or (timing.relation == "after" and not timing.order):
            return visits[0]
        base = None if timing.order or timing.bounded else self.frame_behind_base(plan)
        told_of = [visit for visit in visits if base and visit.covers(base.wall)]
        if timing.order or timing.relation:
            return visits[-1]
        # "When did I rinse the mug?" means the visit that looks most like it.
        best = max(visit.best.score for visit in visits)
        return (told_of or [visit for visit in visits if visit.best.score >= best - _AS_GOOD * abs(best)])[-1]

    def _undoubted(self, plan: Plan, visits: list[Visit]) -> list[Visit]:
        """The visits to answer from. Any that gave a wrong answer is left out, as long as another is left."""
        doubted = self.means.corrections.doubted(plan)
        return [visit for visit in visits if not any(visit.covers(frame.wall) for frame in doubted)] or visits

    def _from_its_sign(self, inquiry: Inquiry, plan: Plan, span: Span) -> Findings | None:
        sign = None if plan.state else self.sign_for(inquiry, plan, span)
        if sign is None:
            return None
        store = self.means.store
        when = f"{say_moment(sign.wall, inquiry.wall)}, {say_ago(inquiry.wall - sign.wall)}"
        statement = f"I read {read_out([passage_of(sign)])} That was {when}."
        quoted = [evidence_of(sign, store)]
        return Findings(quoted=quoted, statement=statement, drew_on=store.notes.drew_on([sign]), signs={"read": 1.0})

    def _unconfirmed(self, plan: Plan, clearest: list[Sighting]) -> Findings:
        """A frame that comes close is too little to give a time by, and too much for a flat denial."""
        least = _PERHAPS_SEEN * self.means.tiers.index.calibration.seen
        if any(each.match >= least for each in clearest):
            return unanswered(f"I have not seen {phrasing.named(plan)} clearly, so I cannot tell.")
        return Findings()


class When(FromVisits):
    def from_visits(self, inquiry: Inquiry, plan: Plan, visits: list[Visit], commission: Commission) -> Findings:
        visit = self.meant(plan, visits)
        order = plan.timing.order
        dated = {"first": visit.first, "last": visit.last, None: visit.best}[order]
        wall = dated.frame.wall
        seeing = f"I {order} saw" if order else "I saw"
        if plan.closed:
            seeing = f"Yes. {seeing}"
        when = f"{say_moment(wall, inquiry.wall)}, {say_ago(inquiry.wall - wall)}"
        shown = [dated] if visit.best == dated else [dated, visit.best]
        return Findings(shown, statement=f"{seeing} {phrasing.named(plan)} {when}.", signs={"when": 1.0})


class Duration(FromVisits):
    def from_visits(self, inquiry: Inquiry, plan: Plan, visits: list[Visit], commission: Commission) -> Findings:
        is_about_one = plan.timing.order or (plan.base and not plan.timing.bounded)
        counted = [self.meant(plan, visits)] if is_about_one else _of_one_day(inquiry, plan, visits)
        length = say_length(sum(visit.seconds for visit in counted))
        if len(counted) == 1:
            when = f"from {say_moment(counted[0].first.frame.wall, inquiry.wall).removeprefix('at ')}"
        else:
            when = f"{say_times(len(counted))}{_day_of(inquiry, plan, counted)}"
        return _resting_on(counted, f"About {length}. I had {phrasing.named(plan)} in view {when}.")


class Count(FromVisits):
    def from_visits(self, inquiry: Inquiry, plan: Plan, visits: list[Visit], commission: Commission) -> Findings:
        counted = _of_one_day(inquiry, plan, visits)
        times = f"{say_times(len(counted))}{_day_of(inquiry, plan, counted)}"
        last = say_ago(inquiry.wall - counted[-1].last.frame.wall)
        return _resting_on(counted, f"I saw {phrasing.named(plan)} {times}, most recently {last}.")


def _of_one_day(inquiry: Inquiry, plan: Plan, visits: list[Visit]) -> list[Visit]:
    """With no period named, people mean today. If there was no visit today, it is the day of the last."""
    if plan.timing.bounded:
        return visits
    day = say_day(visits[-1].last.frame.wall, inquiry.wall)
    return [visit for visit in visits if say_day(visit.last.frame.wall, inquiry.wall) == day]


def _day_of(inquiry: Inquiry, plan: Plan, visits: list[Visit]) -> str:
    return "" if plan.timing.bounded else f" {say_day(visits[-1].last.frame.wall, inquiry.wall)}"


def _resting_on(visits: Sequence[Visit], statement: str) -> Findings:
    """The newest visits are shown. The sum draws on them all."""
    return Findings(
        [visit.best for visit in reversed(visits[-_EVIDENCE:])],
        statement=statement,
        signs={"tally": 1.0},
        drew_on=frozenset(span for visit in visits for span in visit.spans),
    )
