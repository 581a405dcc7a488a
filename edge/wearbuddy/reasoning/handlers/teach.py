"""Requests such as "remember this as my mug". The runtime does the teaching, since only it writes the store."""

from wearbuddy.engines.engine import Commission
from wearbuddy.language.plan import Plan
from wearbuddy.reasoning.findings import Findings
from wearbuddy.reasoning.handlers.handler import Handler
from wearbuddy.reasoning.reasoning import Inquiry
from wearbuddy.search.sighting import Sighting


class Teach(Handler):
    def gather(self, inquiry: Inquiry, plan: Plan, commission: Commission) -> Findings:
        view = [Sighting(inquiry.now, "active")]
        if not plan.names:
            refusal = 'Say "remember this as my ..." for a thing. People are remembered only through teach.'
            return Findings(view, statement=refusal)
        if inquiry.stale:
            return Findings(view, statement="I cannot see anything at the moment.")
        (name,) = plan.names
        return Findings(view, statement=f"I will remember this as your {name}.", lesson=name)

    def reply(self, inquiry: Inquiry, plan: Plan, findings: Findings, commission: Commission) -> None:
        commission.utterance.say(findings.statement)
