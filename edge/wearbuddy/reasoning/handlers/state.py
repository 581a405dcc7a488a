"""Whether a thing was left open, on or full. The model is never shown the wording, so opposite questions agree."""

from wearbuddy.engines.engine import Commission
from wearbuddy.language import phrasing
from wearbuddy.language.plan import Plan
from wearbuddy.language.states import AskedState
from wearbuddy.language.time_phrasing import say_ago
from wearbuddy.reasoning.findings import Findings, unanswered
from wearbuddy.reasoning.handlers.timed import FromVisits
from wearbuddy.reasoning.reasoning import Inquiry
from wearbuddy.search.sighting import Sighting
from wearbuddy.search.visits import Visit

_VISITS_CHECKED = 3  # for whether a thing was ever opened


class State(FromVisits):
    def from_visits(self, inquiry: Inquiry, plan: Plan, visits: list[Visit], commission: Commission) -> Findings:
        asked = plan.state
        assert asked is not None
        if asked.ever:
            for visit in reversed(visits[-_VISITS_CHECKED:]):
                if self._state_in(visit.best, plan, asked, commission) == asked.state:
                    ago = say_ago(inquiry.wall - visit.best.frame.wall)
                    return Findings(
                        [visit.best],
                        statement=f"{_yes_or_no(asked, asked.state)}I saw {phrasing.named(plan)} {asked.state} {ago}.",
                        signs={"state": 1.0},
                    )
        last = visits[-1].last
        state = None if asked.ever else self._state_in(last, plan, asked, commission)
        ago = say_ago(inquiry.wall - last.frame.wall)
        if state is None:
            return unanswered(f"I cannot tell. Here is my last view of {phrasing.named(plan)}, from {ago}.", last)
        statement = f"{_yes_or_no(asked, state)}I last saw {phrasing.named(plan)} {state}, {ago}."
        return Findings([last], statement=statement, signs={"state": 1.0})

    def _state_in(self, sighting: Sighting, plan: Plan, asked: AskedState, commission: Commission) -> str | None:
        if not asked.states.visible:
            return None
        with self.means.timer.span("verify"):
            return self.means.decisions.tell_state(plan.thing.name, asked.states, sighting, commission.cancel)


def _yes_or_no(asked: AskedState, state: str) -> str:
    if asked.negated:
        return ""
    return "Yes. " if state == asked.state else "No. "
