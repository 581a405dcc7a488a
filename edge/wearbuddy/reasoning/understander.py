"""The first step: a request becomes a `Plan`."""

from dataclasses import dataclass, replace

from wearbuddy.engines.engine import Commission
from wearbuddy.language.plan import Plan
from wearbuddy.language.planning import may_point_back, plan_lesson, plan_question, plan_task
from wearbuddy.language.routing import Route, route
from wearbuddy.language.when import read_when
from wearbuddy.reasoning.follow_ups import FollowUps, Resolved
from wearbuddy.reasoning.reasoning import Inquiry
from wearbuddy.skills.decisions import Decisions
from wearbuddy.store.tables import Tables
from wearbuddy.telemetry.timing import Timer


@dataclass(frozen=True)
class Understander:
    follow_ups: FollowUps
    decisions: Decisions
    store: Tables
    timer: Timer
    knows_people: bool

    def understand(self, inquiry: Inquiry, commission: Commission) -> Plan:
        asked = inquiry.question.question
        lesson = plan_lesson(asked)
        if lesson:
            return lesson
        routed = self._route(asked)
        stands_alone = routed.task is not None and not may_point_back(asked)
        resolved = Resolved(asked) if stands_alone else self.follow_ups.resolve(inquiry, commission)
        # In "is it me wearing the camera?", "it" stands for nothing earlier.
        if resolved.rephrased != asked and routed.task != "wearer_id":
            routed = self._route(resolved.rephrased)
        if routed.task:
            plan = plan_task(resolved.rephrased, routed.task, tuple(routed.names))
        else:
            plan = self._plan_question(inquiry, resolved.rephrased, routed.names, commission)
        return replace(plan, base=resolved.base, tell_base=resolved.tell_base)

    def _route(self, request: str) -> Route:
        """Which of the bank's subjects a request names, and which of its tasks it is."""
        known = {name: kind for name, kind in self.store.bank.names().items() if self.knows_people or kind != "person"}
        return route(request, known) or Route(None, [])

    def _plan_question(self, inquiry: Inquiry, rephrased: str, names: list[str], commission: Commission) -> Plan:
        with self.timer.span("rephrase"):
            when = read_when(rephrased, inquiry.wall)
            intent = self.decisions.read_intent(when.rest, when.period is not None, commission.cancel)
        recognisable = tuple(name for name in names if self.store.bank.subject(name).active)
        return plan_question(inquiry.question.question, rephrased, when, intent, recognisable)
