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
        cues = self.means.cues
        is_measured = plan.counts or plan.layout is not None  # so the detector looks at the view in any case
        is_rough = cues.would_detect(inquiry, plan) and not is_measured
        attention = cues.attention(inquiry, plan, commission.cancel, roughly=is_rough)
        pictures = tuple(Picture(inquiry.now.id, box) for box in attention.boxes)
        findings = Findings(
            [Sighting(inquiry.now, "active")], pictures=pictures, cues=attention.cues, has_rough_cues=is_rough
        )
        return self.measured(inquiry, plan, findings, commission)
