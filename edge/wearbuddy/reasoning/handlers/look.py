"""Questions about the present view."""

from wearbuddy.engines.engine import Commission
from wearbuddy.language.plan import Plan
from wearbuddy.reasoning.findings import Findings
from wearbuddy.reasoning.handlers.handler import Handler
from wearbuddy.reasoning.reasoning import Inquiry
from wearbuddy.search.sighting import Sighting
from wearbuddy_models.prompt import Picture


class Look(Handler):
    def gather(self, inquiry: Inquiry, plan: Plan, commission: Commission) -> Findings:
        attention = self.means.cues.attention(inquiry, plan, commission.cancel)
        pictures = tuple(Picture(inquiry.now.id, box) for box in attention.boxes)
        findings = Findings([Sighting(inquiry.now, "active")], pictures=pictures, cues=attention.cues)
        return self.measured(inquiry, plan, findings, commission)
