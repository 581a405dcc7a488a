"""A fact of the wearer's own that no note of theirs gives. It may have been heard, read or seen."""

from wearbuddy.engines.engine import Commission
from wearbuddy.language.plan import Plan
from wearbuddy.reasoning.doubt import Assurance
from wearbuddy.reasoning.findings import Findings
from wearbuddy.reasoning.handlers.handler import Handler
from wearbuddy.reasoning.handlers.heard import Heard
from wearbuddy.reasoning.handlers.read import Read
from wearbuddy.reasoning.handlers.recall import Recall
from wearbuddy.reasoning.handlers.reread import Reread
from wearbuddy.reasoning.reasoning import Inquiry
from wearbuddy.search.wording import THE_SAME, notes_with, share_in
from wearbuddy.store.spans import Span
from wearbuddy.store.tables import Tables

_SECRETS = frozenset(("password", "passcode", "pin", "code"))  # a model would make one up


class Fact(Handler):
    def gather(self, inquiry: Inquiry, plan: Plan, commission: Commission) -> Findings:
        if plan.thing.words and not inquiry.question.choices:
            heard = Heard(self.means).gather(inquiry, plan, commission)
            if share_in(" ".join(each.text for each in heard.quoted), plan.thing.words) >= THE_SAME:
                return heard
        if plan.checkable or was_read(plan, self.means.store):
            findings = self._from_the_camera(plan).gather(inquiry, plan, commission)
            if findings.evidence():
                return findings
        return Findings(statement="You have not told me that, and I have not seen it.", signs={"absence": 1.0})

    def reply(self, inquiry: Inquiry, plan: Plan, findings: Findings, commission: Commission) -> Assurance:
        was_heard = any(each.source == "heard" for each in findings.quoted)
        handler = Heard(self.means) if was_heard else self._from_the_camera(plan)
        return handler.reply(inquiry, plan, findings, commission)

    def _from_the_camera(self, plan: Plan) -> Read | Recall:
        return Reread(self.means) if wants_a_figure(plan) else Recall(self.means)


def wants_a_figure(plan: Plan) -> bool:
    """Whether it asks for a price, a date, a code or the like, which is quoted and never left to a model."""
    return plan.detail is not None or not _SECRETS.isdisjoint((plan.thing.words or plan.topic)[-1:])


def was_read(plan: Plan, store: Tables) -> bool:
    """Whether some writing names the very figure that is asked for."""
    sought = plan.topic if wants_a_figure(plan) else ()
    return any(each.likeness >= THE_SAME for each in notes_with(store.notes, "read", sought, Span()))
