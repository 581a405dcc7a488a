"""Pausing, forgetting and correcting, by voice."""

from wearbuddy.engines.engine import Commission
from wearbuddy.language import phrasing
from wearbuddy.language.plan import Plan
from wearbuddy.language.time_phrasing import say_span
from wearbuddy.reasoning.bounds import Unseen
from wearbuddy.reasoning.deeds import DeletingNotes, Forgetting, Marking, Pausing
from wearbuddy.reasoning.findings import Findings
from wearbuddy.reasoning.handlers.handler import Talk
from wearbuddy.reasoning.reasoning import Inquiry
from wearbuddy.records.answers import Feedback
from wearbuddy.store.folder import is_paused
from wearbuddy.store.history import Exchange, Offer
from wearbuddy.store.spans import Span

_OFFER_SECONDS = 120.0  # for which a yes is still the reply to a question
_PAUSED = 'Recording is paused, from now until you say "resume recording".'
_PAUSED_AND_DEAF = "Recording is paused, and so is listening. Resume on the page."


class Pause(Talk):
    def gather(self, inquiry: Inquiry, plan: Plan, commission: Commission) -> Findings:
        if plan.kind == "pause":
            return Findings(statement=_PAUSED_AND_DEAF if self.means.is_hands_free else _PAUSED, deed=Pausing(True))
        # Saying so also tells a wearer whose "stop" was misheard.
        was_paused = is_paused(self.means.store.folder)
        said = "I am recording again." if was_paused else 'I am recording already. To stop me, say "stop recording".'
        return Findings(statement=said, deed=Pausing(False))


class Status(Talk):
    def gather(self, inquiry: Inquiry, plan: Plan, commission: Commission) -> Findings:
        if is_paused(self.means.store.folder):
            return Findings(statement='Recording is paused. Say "resume recording" to go on.')
        if inquiry.stale or inquiry.lacking:
            return Findings(statement="Recording is not paused, but no pictures are coming.")
        return Findings(statement='I am recording. To stop me, say "stop recording".')


class Forget(Talk):
    """It erases nothing: it says what would go, and asks."""

    def gather(self, inquiry: Inquiry, plan: Plan, commission: Commission) -> Findings:
        confirm = phrasing.how_to_confirm(is_hands_free=self.means.is_hands_free)
        if plan.everything:
            question = "Forget everything, with your notes, reminders and all that you taught me, for good?"
            return Findings(statement=f"{question} {confirm}", offer=Offer(everything=True))
        if not plan.timing.bounded:
            return Findings(statement='How much should I forget? Say, for example, "forget the last five minutes".')
        try:
            span, drew_on = self.bounds(inquiry, plan, commission)
        except Unseen as unseen:
            return Findings(statement=f"{phrasing.never_there(unseen.thing.name)} Tell me the time instead.")
        end = min(span.end, inquiry.wall)
        if span.start > end:
            return Findings(statement="That time is still to come, so there is nothing to forget.")
        period = plan.timing.period
        said = period.said if period and not plan.timing.relation else say_span(span.start, end, inquiry.wall)
        takes_watches = self.means.store.provenance.rows_from("watches", Span(span.start, end))
        warning = " That also cancels what you asked me then to remind or tell you of." if takes_watches else ""
        return Findings(
            statement=f"Forget all that I saw and was told {said}, for good?{warning} {confirm}",
            offer=Offer(span=(max(span.start, 0.0), end)),
            drew_on=drew_on,
        )


class Confirm(Talk):
    """A yes or a no. It settles an offer only as the very next request."""

    def gather(self, inquiry: Inquiry, plan: Plan, commission: Commission) -> Findings:
        last = self.means.store.history.last()
        offer = _open_offer(last, inquiry)
        if offer is None and plan.kind == "no" and last and last.answer.kind == "watch":
            return Findings(statement='I have changed nothing. To take it back, say "cancel the last watch".')
        if offer is None:
            return Findings(statement="All right. Nothing was waiting for a yes or a no.")
        if plan.kind == "no":
            return Findings(statement="All right, I have erased nothing.")
        if offer.notes:
            return Findings(statement="That is deleted.", deed=DeletingNotes(offer.notes))
        span = Span(*offer.span) if offer.span else Span()
        return Findings(statement="I have forgotten it.", deed=Forgetting(span))


class Mark(Talk):
    """The wearer's verdict on the last answer to a question."""

    def gather(self, inquiry: Inquiry, plan: Plan, commission: Commission) -> Findings:
        if _open_offer(self.means.store.history.last(), inquiry):  # "that's right" is too weak a consent to erase on
            return Findings(statement="I have erased nothing. Ask again, and say yes to confirm.")
        answered = self.means.store.history.newest_questions(1)
        if not answered:
            return Findings(statement="I have not answered any question yet.")
        return self._marking(answered[0], plan)

    def _marking(self, exchange: Exchange, plan: Plan) -> Findings:
        if plan.kind == "right":
            statement = "Good, thank you."
        elif plan.text:
            statement = f"Thank you. I will go by that: {phrasing.quote(plan.text)}"
        else:
            statement = 'Sorry. I have marked that as wrong. To correct it, say "no, it was ...".'
        # After a correction, "that's right" is said of the correction.
        correction = plan.text or exchange.correction
        feedback = Feedback(right=plan.kind == "right" and not correction, answer=correction)
        drew_on = self.means.store.history.drew_on(exchange)
        return Findings(statement=statement, deed=Marking(exchange.answer.id, feedback), drew_on=drew_on)


def _open_offer(last: Exchange | None, inquiry: Inquiry) -> Offer | None:
    """What the last exchange offered to erase, while a yes would still be the reply to it."""
    is_fresh = last is not None and -1 < inquiry.wall - last.wall <= _OFFER_SECONDS
    return last.offer if last and is_fresh else None
