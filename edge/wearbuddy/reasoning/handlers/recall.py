"""Questions about something that was seen earlier, or may still be in view."""

from dataclasses import replace

from wearbuddy.engines.engine import Commission
from wearbuddy.language import phrasing
from wearbuddy.language.plan import Plan
from wearbuddy.reasoning.findings import Findings
from wearbuddy.reasoning.handlers.handler import Handler
from wearbuddy.reasoning.handlers.look import Look
from wearbuddy.reasoning.quoting import evidence_of
from wearbuddy.reasoning.reasoning import Inquiry
from wearbuddy.search.retriever import Leaning
from wearbuddy.search.sighting import Sighting
from wearbuddy.skills.answerer import Signs
from wearbuddy.store.spans import Span
from wearbuddy_models.prompt import Picture

_SAME_SECONDS = 10.0
_CLEAREST = 2.0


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
        confirmed = found
        match = 0.0
        if found and self.must_confirm(inquiry, plan):
            confirmed, match = self.verify(plan.thing, found, commission)
            if confirmed and plan.where:
                confirmed = [retriever.boxed(plan.thing, confirmed[0], commission.cancel), *confirmed[1:]]
        signed = self._by_its_sign(inquiry, plan, span, confirmed)
        if signed:
            return replace(signed, drew_on=signed.drew_on | drew_on)
        if confirmed or plan.presupposed:
            found = confirmed
        elif found and not plan.past_only:
            return replace(Look(self.means).gather(inquiry, plan, commission), drew_on=drew_on)
        if not found:
            trace = max(match / self.means.tiers.index.calibration.seen, 0.0)
            return Findings(drew_on=drew_on, signs={"trace": min(trace, _CLEAREST)})
        signs = self._signs_of(found) if plan.thing.name else {"unsought": 1.0}
        findings = Findings(found, pictures=self._pictures(plan, found), drew_on=drew_on, signs=signs)
        return self.measured(inquiry, plan, findings, commission)

    def tell(self, inquiry: Inquiry, plan: Plan, findings: Findings, commission: Commission) -> Signs:
        for sign in findings.quoted:
            commission.utterance.say_aside(f"I read {phrasing.quote(' '.join(sign.text.split()))} ")
        return super().tell(inquiry, plan, findings, commission)

    def _signs_of(self, found: list[Sighting]) -> Signs:
        """How well the best frame matches, and how far it leads the next, against the threshold for "seen"."""
        seen = self.means.tiers.index.calibration.seen
        rival = max((each.score for each in found[1:]), default=0.0)
        return {
            "match": min(found[0].match / seen, _CLEAREST) - 1,
            "frame_lead": min(max((found[0].score - rival) / seen, -1.0), 1.0),
        }

    def _by_its_sign(self, inquiry: Inquiry, plan: Plan, span: Span, confirmed: list[Sighting]) -> Findings | None:
        """Where a thing's name was read, unless the thing itself was seen at another time."""
        store = self.means.store
        sign = self.sign_for(inquiry, plan, span) if plan.where and not inquiry.question.choices else None
        if sign is None:
            return None
        is_elsewhere = (
            confirmed and not sign.wall - _SAME_SECONDS <= confirmed[0].frame.wall <= sign.end_wall + _SAME_SECONDS
        )
        frame = next(store.frames.kept(filter(store.segments.is_whole, sign.frames)), None)
        if is_elsewhere or frame is None:
            return None
        return Findings(
            confirmed or [self.means.tiers.whole(frame, inquiry.now)],
            quoted=[evidence_of(sign, store)],
            pictures=self._pictures(plan, confirmed) or (Picture(frame.id),),
            drew_on=store.notes.drew_on([sign]),
        )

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
