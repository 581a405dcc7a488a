"""Questions about where a taught thing was seen. Memory is searched by the bank's pictures, not by its name."""

from dataclasses import replace

from wearbuddy.bank.likeness import noun_of
from wearbuddy.engines.engine import Commission
from wearbuddy.language.plan import Plan
from wearbuddy.reasoning.findings import Findings
from wearbuddy.reasoning.handlers.handler import Handler
from wearbuddy.reasoning.reasoning import Inquiry
from wearbuddy.records.subjects import Subject
from wearbuddy.search.sighting import Sighting, distinct
from wearbuddy.store.frames import FrameRef
from wearbuddy.store.spans import Span
from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.prompt import Picture

_CHECKED = 6  # frames looked at closely in one search


class Locate(Handler):
    def gather(self, inquiry: Inquiry, plan: Plan, commission: Commission) -> Findings:
        bank = self.means.store.bank
        subject = bank.subject(plan.names[0])
        with self.means.timer.span("bank"):
            span, drew_on = self.bounds(inquiry, plan, commission)
            found = self._sighting(subject, span, inquiry.now, commission.cancel, first=plan.timing.order == "first")
        unseen = Findings(
            decisive=tuple(entry.id for entry in subject.active), drew_on=drew_on | bank.drew_on([subject])
        )
        if found is None:
            return unseen
        pictures = Picture(found.frame.id), Picture(found.frame.id, found.box)
        return replace(unseen, sightings=[found], pictures=pictures, signs={"match": 1.0})

    def _sighting(
        self, subject: Subject, span: Span, now: FrameRef, cancel: Cancellation, *, first: bool
    ) -> Sighting | None:
        """The last, or `first`, time that the thing itself was in view, and not a lookalike."""
        likeness = self.means.likeness
        noun = noun_of(subject)
        reference = likeness.reference(subject, cancel)
        tiers = self.means.tiers
        # Frames that an earlier encoder indexed can be searched only by words.
        probe = self.means.encoder.probe(noun) | {tiers.index.identity: likeness.query(reference, noun)}
        found = tiers.search(probe, [subject.name], now, span)
        likeliest = [
            sighting
            for group in tiers.by_encoder(found)
            for sighting in distinct(sorted(group, key=lambda each: -each.match), _CHECKED)
        ]
        for sighting in sorted(likeliest, key=lambda each: each.frame.wall, reverse=not first):
            match = likeness.find(sighting.frame.id, reference, noun, cancel)
            if match.similarity >= likeness.same:
                return replace(sighting, box=match.picture.box, is_boxed=True)
        return None
