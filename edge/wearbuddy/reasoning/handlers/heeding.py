"""Puts the wearer's own words before a guess from a picture: their notes, and their corrections."""

from dataclasses import replace

from wearbuddy.engines.engine import Commission
from wearbuddy.language import phrasing
from wearbuddy.language.parse import QUESTIONS
from wearbuddy.language.plan import Plan, PlanKind
from wearbuddy.language.time_phrasing import say_ago
from wearbuddy.reasoning.bounds import Unseen
from wearbuddy.reasoning.doubt import assurance_from
from wearbuddy.reasoning.findings import Findings, unanswered
from wearbuddy.reasoning.handlers.fact import was_read
from wearbuddy.reasoning.handlers.handler import Handler, Replied
from wearbuddy.reasoning.hedging import hedge
from wearbuddy.reasoning.quoting import evidence_of
from wearbuddy.reasoning.reasoning import Inquiry
from wearbuddy.reasoning.told_notes import Match
from wearbuddy.records.answers import Evidence
from wearbuddy.records.memories import Note
from wearbuddy.store.history import Exchange
from wearbuddy.store.spans import Span

# How like a question a note must be to answer it. The less the pictures could say, the less it takes.
_ANSWERS = 0.5
_ANSWERS_BY_KIND: dict[PlanKind, float] = {"fact": 0.2, "unsupported": 0.45, "duration": 0.7, "count": 0.7}
_ANSWERS_ALL_THE_SAME = 0.9  # "is the window shut" is much like any note about the window
_VIEW_SECONDS = 60.0
_MAY_ANSWER = 0.3  # if nothing that was seen or heard does


class Heeding(Handler):
    """It wraps the handler that answers when the wearer has said nothing on the matter."""

    def __init__(self, handler: Handler) -> None:
        super().__init__(handler.means)
        self._handler = handler

    def gather(self, inquiry: Inquiry, plan: Plan, commission: Commission) -> Findings:
        match = self._note_for(inquiry, plan)
        noted = match if match and self._outranks(match, plan) else None
        findings = self._from_note(inquiry, noted) if noted else self._from_the_rest(inquiry, plan, commission)
        seen = findings.sightings[0].frame if findings.sightings else None
        corrected = None if inquiry.question.choices else self.means.corrections.standing(plan, seen)
        if corrected and not (noted and self._is_newer(noted.note, corrected)):
            return self._from_correction(corrected)
        may_fall_back = plan.kind == "heard" or (self._handler.needs_a_view and _may_fall_back(plan))
        if not (match and match.likeness >= _MAY_ANSWER and may_fall_back):
            return findings
        if findings.case:
            return replace(findings, last_resort=self._from_note(inquiry, match))
        opening = "I have not heard that. " if plan.kind == "heard" else "I have not seen that. "
        return findings if findings.evidence() else self._from_note(inquiry, match, opening)

    def conclude(self, inquiry: Inquiry, plan: Plan, findings: Findings, commission: Commission) -> Replied:
        if any(each.source == "told" for each in findings.quoted):
            return self._quote(inquiry, plan, findings, commission)
        replied = self._handler.conclude(inquiry, plan, findings, commission)
        note = findings.last_resort
        if note is None or replied.findings.evidence():
            return replied
        commission.utterance.say(" ")
        both = replace(replied.findings, quoted=note.quoted, drew_on=replied.findings.drew_on | note.drew_on)
        return Replied(replied.plan, both, self._quote(inquiry, plan, note, commission).assurance)

    def _quote(self, inquiry: Inquiry, plan: Plan, findings: Findings, commission: Commission) -> Replied:
        # A follow-up builds on the wearer's words alone.
        source, _, words = findings.statement.partition(": ")
        commission.utterance.say_aside(f"{source}: ")
        commission.utterance.say(words)
        assurance = assurance_from(findings.signs)
        hedge(assurance, commission.utterance)
        if plan.pointing and inquiry.stale:
            self.date(inquiry, plan, inquiry.now, commission)
        return Replied(plan, findings, assurance)

    def _from_the_rest(self, inquiry: Inquiry, plan: Plan, commission: Commission) -> Findings:
        if self._handler.needs_a_view:
            inquiry.require_view()
        try:
            return self._handler.gather(inquiry, plan, commission)
        except Unseen as unseen:
            return unanswered(phrasing.never_there(unseen.thing.name))

    def _note_for(self, inquiry: Inquiry, plan: Plan) -> Match | None:
        wants_no_fact = plan.closed and plan.kind not in QUESTIONS and not self._handler.needs_a_view
        if plan.pointing or plan.kind == "recount" or wants_no_fact or inquiry.question.choices:
            return None
        # A fact's period is that of the appointment, say, and not when it was told.
        period = None if plan.kind == "fact" else plan.timing.period
        with self.means.timer.span("notes"):
            return self.means.told.best_for(plan.rephrased, Span(period.start, period.end) if period else Span())

    def _outranks(self, match: Match, plan: Plan) -> bool:
        """Whether a note answers before the camera. One that is only near the matter gives way to writing on it."""
        return match.likeness >= _outranks_from(plan) and (match.is_plain or not was_read(plan, self.means.store))

    def _is_newer(self, note: Note, corrected: Exchange) -> bool:
        return note.wall >= corrected.wall and all(evidence.text != note.text for evidence in corrected.answer.evidence)

    def _from_note(self, inquiry: Inquiry, match: Match, opening: str = "") -> Findings:
        note = match.note
        ago = say_ago(inquiry.wall - note.wall)
        source = f"You told me {ago}" if match.is_plain else f"The closest note that I have is from {ago}"
        return Findings(
            quoted=[evidence_of(note, self.means.store)],
            statement=f"{opening}{source}: {phrasing.quote(note.text)}",
            drew_on=self.means.store.notes.drew_on([note]),
            signs={"told" if match.is_plain else "near_note": 1.0},
        )

    def _from_correction(self, corrected: Exchange) -> Findings:
        history = self.means.store.history
        text = corrected.trusted_answer
        wall = corrected.wall
        view = self.means.store.frames.nearest(wall, Span(wall - _VIEW_SECONDS, wall))
        frame = view.id if view and view.recording == corrected.recording else 0
        said = Evidence(t=corrected.answer.at, tier="low-active", frame=frame, wall=wall, source="told", text=text)
        return Findings(
            quoted=[said],
            statement=f"You corrected me: {phrasing.quote(text)}",
            drew_on=history.drew_on(corrected),
            signs={"told": 1.0},
        )


def _outranks_from(plan: Plan) -> float:
    is_about_a_sighting = plan.kind == "when" and plan.timing.order is not None
    if (plan.closed and plan.kind != "fact") or is_about_a_sighting:
        return _ANSWERS_ALL_THE_SAME
    return _ANSWERS_BY_KIND.get(plan.kind, _ANSWERS)


def _may_fall_back(plan: Plan) -> bool:
    """A note may say where or what a thing is. It does not say whether, when or how often it was seen."""
    return plan.where or not plan.past_only or (plan.kind == "recall" and not plan.closed)
