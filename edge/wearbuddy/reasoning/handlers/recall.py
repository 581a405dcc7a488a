"""Questions about something that was seen earlier, or may still be in view."""

from dataclasses import replace

from wearbuddy.engines.engine import Commission
from wearbuddy.language.plan import Plan
from wearbuddy.reasoning.findings import Findings
from wearbuddy.reasoning.handlers.handler import Handler
from wearbuddy.reasoning.handlers.look import Look
from wearbuddy.reasoning.reasoning import Inquiry
from wearbuddy.search.sighting import Sighting
from wearbuddy_models.prompt import Picture


class Recall(Handler):
    def gather(self, inquiry: Inquiry, plan: Plan, commission: Commission) -> Findings:
        retriever = self.means.retriever
        base = self.frame_behind_base(plan)
        with self.means.timer.span("retrieval"):
            span, drew_on = retriever.bounds(plan.timing, inquiry.now)
            if plan.thing.name:
                order = plan.timing.order
                found = retriever.by_thing(plan.thing, order, span, inquiry.now, base, or_in_view=not plan.past_only)
            else:
                found = retriever.by_time(plan.timing, span, inquiry.now, base)
        # A follow-up is about something that was seen, even if the search is unsure of it.
        if found and plan.checkable and not base and not inquiry.question.choices:
            with self.means.timer.span("verify"):
                confirmed = self.means.decisions.confirm(plan.thing.name, found, commission.cancel)
            if confirmed or plan.presupposed:
                found = confirmed
            elif not plan.past_only:
                return replace(Look(self.means).gather(inquiry, plan, commission), drew_on=drew_on)
        return Findings(found, self._pictures(plan, found), drew_on=drew_on)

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
