"""Hands a question to a capable model, where there is one, unless the device can answer it exactly."""

from contextlib import suppress
from dataclasses import replace

from wearbuddy.engines.engine import Commission
from wearbuddy.language.plan import Plan, PlanKind
from wearbuddy.language.time_phrasing import say_ago
from wearbuddy.reasoning.bounds import Unseen
from wearbuddy.reasoning.consulting.compiler import Compiler
from wearbuddy.reasoning.consulting.consultation import Consultation
from wearbuddy.reasoning.consulting.verdict import findings_from
from wearbuddy.reasoning.doubt import UNANSWERED, Assurance, assurance_from
from wearbuddy.reasoning.findings import Findings
from wearbuddy.reasoning.handlers.chat import FROM_KNOWLEDGE
from wearbuddy.reasoning.handlers.fact import wants_a_figure
from wearbuddy.reasoning.handlers.handler import Handler, Replied, risk_of
from wearbuddy.reasoning.hedging import advise, hedge
from wearbuddy.reasoning.reasoning import Inquiry
from wearbuddy.skills.answerer import CANNOT_TELL, Signs

# A small model's answer to these would be a guess, so no time is spent on it.
_GUESSED: tuple[PlanKind, ...] = ("look", "recall", "state", "recount", "knowledge", "unclear")
# The device tries these first.
_QUOTED: tuple[PlanKind, ...] = ("read", "reread", "fact", "heard")
_TIMED: tuple[PlanKind, ...] = ("when", "duration", "count")
CONSULTED = (*_GUESSED, *_QUOTED, *_TIMED, "locate")


class Consulting(Handler):
    """It wraps the handler that answers when no capable model is at hand."""

    def __init__(self, handler: Handler, compiler: Compiler, consultation: Consultation) -> None:
        super().__init__(handler.means)
        self.needs_a_view = handler.needs_a_view
        self._handler = handler
        self._compiler = compiler
        self._consultation = consultation

    def gather(self, inquiry: Inquiry, plan: Plan, commission: Commission) -> Findings:
        consultant = self.means.engine.consultant_for(commission)
        must_be_quoted = wants_a_figure(plan) and plan.kind not in _TIMED
        is_about_unheard_speech = plan.kind == "heard" and not self.means.hears
        if consultant is None or commission.without_a_dossier or must_be_quoted or is_about_unheard_speech:
            return self._handler.gather(inquiry, plan, commission)
        leads = Findings()
        if plan.kind not in _GUESSED:
            with suppress(Unseen):
                leads = self._handler.gather(inquiry, plan, commission)
            if _is_settled(plan, leads):
                return leads
        return self._compiler.compile(inquiry, plan, leads, consultant, commission)

    def conclude(self, inquiry: Inquiry, plan: Plan, findings: Findings, commission: Commission) -> Replied:
        if findings.case is None:
            return self._handler.conclude(inquiry, plan, findings, commission)
        utterance = commission.utterance
        is_free_to_word = not inquiry.question.choices
        with utterance.stop_held():
            outcome = self._consultation.hold(inquiry, findings.case, commission)
            if not utterance.text:
                utterance.say(CANNOT_TELL)
            own_words = "" if utterance.said in inquiry.question.choices else utterance.said
            findings = findings_from(outcome, findings, own_words, None if plan.past_only else inquiry.now.id)
            assurance = assurance_from(findings.signs | self._signs_of_frame(inquiry, findings) | risk_of(plan))
            if is_free_to_word:
                hedge(assurance, utterance)
        if is_free_to_word:
            self._add_asides(inquiry, plan, findings, assurance, commission)
        return Replied(replace(plan, rephrased=outcome.opinion.question or plan.rephrased), findings, assurance)

    def _signs_of_frame(self, inquiry: Inquiry, findings: Findings) -> Signs:
        """The model has judged the picture for itself. Only what the wearer should be warned of is added."""
        first = next((each for each in findings.quoted[:1] if each.source == "seen"), None)
        frame = self.means.store.frames.get(first.frame) if first else None
        signs = self.signs_of_frame(inquiry, frame) if frame else {}
        faults: Signs = {name: signs[name] for name in ("dark", "blurred") if name in signs}
        return faults | {"earlier": 1.0} if "recalled" in signs else faults

    def _add_asides(
        self, inquiry: Inquiry, plan: Plan, findings: Findings, assurance: Assurance, commission: Commission
    ) -> None:
        """The clock dates an answer, and not the model."""
        first = findings.quoted[0] if findings.quoted else None
        if "knowledge" in assurance.signs:
            commission.utterance.say_aside(f" {FROM_KNOWLEDGE}")
        elif first and plan.kind not in ("recount", *_TIMED):
            frame = self.means.store.frames.get(first.frame) if first.source == "seen" else None
            if frame:
                self.date(inquiry, plan, frame, commission)
            elif first.frame != inquiry.now.id:
                commission.utterance.say_aside(f" That was {say_ago(inquiry.wall - first.wall)}.")
        advise(assurance, commission.utterance)


def _is_settled(plan: Plan, findings: Findings) -> bool:
    """Whether the device has the answer in words of its own. So it has when it says that no writing is in view."""
    if not findings.statement or not findings.evidence():
        return False
    if plan.kind in _TIMED and plan.timing.event:  # when that happened is a guess
        return False
    return UNANSWERED not in findings.signs or (plan.kind == "read" and not findings.quoted)
