"""Requests that are not about pictures, and change nothing."""

from datetime import datetime

from wearbuddy.engines.engine import Commission
from wearbuddy.engines.jobs import AnswerJob
from wearbuddy.language.plan import Plan, PlanKind
from wearbuddy.language.time_phrasing import say_clock, say_date
from wearbuddy.reasoning.doubt import NO_ANSWER, Assurance, assurance_from
from wearbuddy.reasoning.findings import Findings, unanswered
from wearbuddy.reasoning.handlers.handler import Talk
from wearbuddy.reasoning.reasoning import Inquiry
from wearbuddy.skills.answerer import Brief

FROM_KNOWLEDGE = "That is general knowledge, not from the camera, and may be wrong."
REPLIES: dict[PlanKind, str] = {
    "thanks": "You're welcome.",
    "hello": "Hello. What would you like to know?",
    "bye": "Goodbye.",
    "chat": "I'm not much good at small talk, but I'm here. Ask me what you see, or where you left something.",
    "help": (
        "I am wearbuddy. I can say what is in view, where and when you saw something, and whether it is yours. "
        "I read text aloud and keep notes, and you can tell me to pause, or to forget."
    ),
    "unsupported": "I can't do that. I can answer about what I have seen, keep notes, and set or cancel reminders.",
    "foreign": "I can't read that language with this model. Please ask in English.",
    "unclear": "I did not understand that. Could you say it another way?",
}


class Chat(Talk):
    def gather(self, inquiry: Inquiry, plan: Plan, commission: Commission) -> Findings:
        if plan.kind == "unclear" and plan.text:
            return unanswered(f'I do not know what you mean by "{plan.text}". Could you say it another way?')
        if plan.kind in ("unclear", "foreign"):
            return unanswered(REPLIES[plan.kind])
        return Findings(statement=REPLIES[plan.kind])


class Clock(Talk):
    def gather(self, inquiry: Inquiry, plan: Plan, commission: Commission) -> Findings:
        today = datetime.fromtimestamp(inquiry.wall)
        return Findings(statement=f"It is {say_clock(inquiry.wall)} on {say_date(today, inquiry.wall)} {today.year}.")


class Knowledge(Talk):
    """The model answers from what it was trained on, and the reply says so."""

    def gather(self, inquiry: Inquiry, plan: Plan, commission: Commission) -> Findings:
        return Findings()

    def reply(self, inquiry: Inquiry, plan: Plan, findings: Findings, commission: Commission) -> Assurance:
        if plan.detail == "dose":
            commission.utterance.say(
                "I do not guess at doses. Show me the label and I will read it, or ask a pharmacist."
            )
            return NO_ANSWER
        self.means.engine.run(AnswerJob(brief=Brief(plan.timeless, pictures=())), commission)
        commission.utterance.say_aside(f" {FROM_KNOWLEDGE}")
        return assurance_from({"knowledge": 1.0})
