"""Requests such as "remember this as my mug". The runtime does the teaching, since only it writes the store."""

from wearbuddy.bank.people import shows_a_person
from wearbuddy.engines.engine import Commission
from wearbuddy.language.plan import Plan
from wearbuddy.reasoning.deeds import Teaching
from wearbuddy.reasoning.doubt import CERTAIN, Assurance
from wearbuddy.reasoning.findings import Findings
from wearbuddy.reasoning.handlers.handler import Handler
from wearbuddy.reasoning.reasoning import Inquiry
from wearbuddy.search.sighting import Sighting
from wearbuddy_models.prompt import Picture

_ABOUT_PEOPLE = "People are remembered only through teach."


class Teach(Handler):
    def gather(self, inquiry: Inquiry, plan: Plan, commission: Commission) -> Findings:
        inquiry.require_view()
        view = [Sighting(inquiry.now, "active")]
        if not plan.names:
            return Findings(view, statement=f'Say "remember this as my ..." for a thing. {_ABOUT_PEOPLE}')
        if inquiry.stale:
            return Findings(view, statement="I cannot see anything at the moment.")
        (name,) = plan.names
        means = self.means
        views = means.encoder.embed_picture(Picture(inquiry.now.id), commission.cancel)
        if shows_a_person(means.encoder, views, name, means.tiers.index.calibration):
            return Findings(view, statement=f"That looks like a person. {_ABOUT_PEOPLE}")
        return Findings(view, statement=f"I will remember this as your {name}.", deed=Teaching(name))

    def reply(self, inquiry: Inquiry, plan: Plan, findings: Findings, commission: Commission) -> Assurance:
        commission.utterance.say(findings.statement)
        return CERTAIN
