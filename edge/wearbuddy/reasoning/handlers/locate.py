"""Questions about where a taught thing was seen. Memory is searched by the bank's pictures, not by its name."""

from dataclasses import replace

from wearbuddy.bank.likeness import noun_of
from wearbuddy.engines.engine import Commission
from wearbuddy.language.phrasing import quote
from wearbuddy.language.plan import Plan
from wearbuddy.reasoning.findings import Findings
from wearbuddy.reasoning.handlers.handler import Handler
from wearbuddy.reasoning.noticing.following import FOLLOWING
from wearbuddy.reasoning.reasoning import Inquiry
from wearbuddy.records.subjects import Subject
from wearbuddy.search.sighting import Sighting, distinct
from wearbuddy.store.frames import FrameRef
from wearbuddy.store.spans import Span
from wearbuddy.store.whereabouts_rows import Whereabouts
from wearbuddy_models.arrays import Floats
from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.prompt import Picture

_TOLD = 2  # of the descriptors
_CHECKED = 6  # frames looked at closely in one search


class Locate(Handler):
    def gather(self, inquiry: Inquiry, plan: Plan, commission: Commission) -> Findings:
        bank = self.means.store.bank
        subject = bank.subject(plan.names[0])
        noted = self._noted(subject, inquiry, plan)
        with self.means.timer.span("bank"):
            span, drew_on = self.bounds(inquiry, plan, commission)
            found = self._sighting(
                subject, span, noted, inquiry.now, commission.cancel, first=plan.timing.order == "first"
            )
        unseen = Findings(
            decisive=tuple(entry.id for entry in subject.active), drew_on=drew_on | bank.drew_on([subject])
        )
        if found is None and noted:
            return self._from_whereabouts(subject, noted, inquiry, unseen)
        # What it looks like was taught, whether or not it has been seen since.
        looks = (
            () if plan.where or plan.kind != "locate" else tuple(entry.descriptor for entry in subject.active[:_TOLD])
        )
        if found is None and looks and not (plan.closed or plan.timing.bounded or inquiry.question.choices):
            statement = f"I have not seen {subject.spoken} since you taught me. I noted then: {quote(looks[0])}"
            return replace(unseen, statement=statement, signs={"near_note": 1.0})
        if found is None:
            return unseen
        pictures = Picture(found.frame.id), Picture(found.frame.id, found.box)
        return replace(unseen, sightings=[found], pictures=pictures, notes=looks, signs={"match": 1.0})

    def _noted(self, subject: Subject, inquiry: Inquiry, plan: Plan) -> Whereabouts | None:
        """Where the thing was last seen, if that is the question."""
        wants_the_last = plan.where and plan.timing.order != "first" and not plan.timing.bounded
        if not wants_the_last or plan.kind != "locate" or inquiry.question.choices:
            return None
        noted = self.means.store.whereabouts.last(subject.name)
        allowed = self.means.tiers.allowed(Span(), inquiry.now)
        if noted is None or not allowed.start <= noted.wall <= allowed.end:
            return None
        doubted = {frame.moment for frame in self.means.corrections.doubted(plan)}
        return None if doubted & noted.drew_on else noted

    def _from_whereabouts(self, subject: Subject, noted: Whereabouts, inquiry: Inquiry, unseen: Findings) -> Findings:
        if noted.held:
            told = f"I last saw {subject.spoken} in your hand {noted.place}"
        elif noted.put_down:
            told = f"You put {subject.spoken} down {noted.place or 'here'}"
        else:
            told = f"I last saw {subject.spoken} {noted.place or 'here'}"
        last_seen = None if noted.put_down else self.means.store.frames.at(noted.last_moment)
        frame = last_seen or noted.frame_ref
        sighting = replace(self.means.tiers.whole(frame, inquiry.now), box=noted.box, is_boxed=True)
        return replace(
            unseen,
            sightings=[sighting],
            statement=f"{told.strip()}.",
            signs={"bank": 1.0},
            drew_on=unseen.drew_on | noted.drew_on,
        )

    def _sighting(
        self,
        subject: Subject,
        span: Span,
        noted: Whereabouts | None,
        now: FrameRef,
        cancel: Cancellation,
        *,
        first: bool,
    ) -> Sighting | None:
        """The last, or `first`, time that the thing itself was in view, and not a lookalike.

        If it is `noted` already, only the later frames that have not been followed yet are looked at.
        """
        likeness = self.means.likeness
        noun = noun_of(subject)
        reference = likeness.reference(subject, cancel)
        tiers = self.means.tiers
        # Frames that an earlier encoder indexed can be searched only by words.
        probe = self.means.encoder.probe(noun) | {tiers.index.identity: likeness.query(reference, noun)}
        found = tiers.search(probe, [subject.name], now, Span(noted.until_wall, span.end) if noted else span)
        if noted:
            found = [each for each in found if self._may_be_news(each.frame, reference)]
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

    def _may_be_news(self, frame: FrameRef, reference: Floats) -> bool:
        if frame.t <= self.means.store.sensed.until(FOLLOWING, frame.recording):
            return False
        regions = self.means.lookout.regions(frame)
        return regions is None or self.means.lookout.promise_of_taught(regions, reference) >= 1
