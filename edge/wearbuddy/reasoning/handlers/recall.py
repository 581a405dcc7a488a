"""Questions about something that was seen earlier, or may still be in view."""

from dataclasses import replace

from wearbuddy.engines.engine import Commission
from wearbuddy.language.plan import Plan
from wearbuddy.reasoning.findings import Findings
from wearbuddy.reasoning.handlers.handler import Handler
from wearbuddy.reasoning.handlers.look import Look
from wearbuddy.reasoning.reasoning import Inquiry
from wearbuddy.search.retriever import Leaning
from wearbuddy.search.sighting import Sighting
from wearbuddy_models.prompt import Picture


class Recall(Handler):
    def gather(self, inquiry: Inquiry, plan: Plan, commission: Commission) -> Findings:
        retriever = self.means.retriever
        base = self.frame_behind_base(plan)
        with self.means.timer.span("retrieval"):
            span, drew_on = self.bounds(inquiry, plan, commission)
            if plan.thing.name:
                leaning = Leaning(base, self.means.corrections.doubted(plan), to_the_present=not plan.past_only)
                found = retriever.by_thing(plan.thing, plan.timing.order, span, inquiry.now, leaning)
            else:
                found = retriever.by_time(plan.timing, span, inquiry.now, base)
        if found and self.must_confirm(inquiry, plan):
            confirmed = self.confirm(plan.thing, found, commission)
            if confirmed or plan.presupposed:
                found = confirmed
            elif not plan.past_only:
                return replace(Look(self.means).gather(inquiry, plan, commission), drew_on=drew_on)
        return Findings(found, pictures=self._pictures(plan, found), drew_on=drew_on)

    def _pictures(self, plan: Plan, found: list[Sighting]) -> tuple[Picture, ...]:
        """The best sighting and a close-up of it. The runner-up joins them unless the first or last was asked for."""
        if not found:
            return ()
        pictures = [Picture(found[0].frame.id)]
        if plan.thing.name:
            pictures += self.means.cues.close_ups(found[0])
        if len(found) > 1 and not plan.timing.order:
            pictures.append(Picture(found[1].frame.id))
        return tuple(pictures)


class Fact(Recall):
    """A fact of the wearer's own that no note gives. The camera may have seen the thing that is named."""

    def gather(self, inquiry: Inquiry, plan: Plan, commission: Commission) -> Findings:
        findings = super().gather(inquiry, plan, commission) if plan.checkable else Findings()
        return (
            findings if findings.sightings else Findings(statement="You have not told me that, and I have not seen it.")
        )
