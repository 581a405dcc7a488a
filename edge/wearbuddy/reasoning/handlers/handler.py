"""The shape of a handler, and what every handler may use."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from wearbuddy.bank.likeness import Likeness
from wearbuddy.engines.engine import Commission, Engine
from wearbuddy.engines.jobs import AnswerJob, FollowUpJob
from wearbuddy.language import phrasing
from wearbuddy.language.plan import Plan
from wearbuddy.language.when import say_ago
from wearbuddy.reasoning.cue_finder import CueFinder
from wearbuddy.reasoning.findings import Findings
from wearbuddy.reasoning.reasoning import Inquiry
from wearbuddy.search.retriever import Retriever
from wearbuddy.search.tiers import Tiers
from wearbuddy.skills.answerer import Brief
from wearbuddy.skills.decisions import Decisions
from wearbuddy.store.frames import FrameRef
from wearbuddy.store.tables import Tables
from wearbuddy.telemetry.timing import Timer


@dataclass(frozen=True)
class Means:
    """What handlers work with."""

    store: Tables
    tiers: Tiers
    retriever: Retriever
    cues: CueFinder
    likeness: Likeness
    decisions: Decisions
    engine: Engine
    timer: Timer


class Handler(ABC):
    def __init__(self, means: Means) -> None:
        self.means = means

    @abstractmethod
    def gather(self, inquiry: Inquiry, plan: Plan, commission: Commission) -> Findings:
        """Finds what the reply will rest on, and names every span that it used."""

    def reply(self, inquiry: Inquiry, plan: Plan, findings: Findings, commission: Commission) -> None:
        """Says what was found and when, or that nothing was."""
        if not findings.sightings:
            commission.utterance.say(phrasing.not_seen(plan.thing.name, owned=plan.owned, bounded=plan.timing.bounded))
            return
        self.tell(inquiry, plan, findings, commission)
        when = self.when_it_was(inquiry, plan, findings.sightings[0].frame)
        if when and not inquiry.question.choices:
            commission.utterance.say_aside(f" {when}")

    def tell(self, inquiry: Inquiry, plan: Plan, findings: Findings, commission: Commission) -> None:
        """Says the findings' own statement, or has a model answer from their pictures and notes."""
        if findings.statement:
            commission.utterance.say(findings.statement)
            return
        base = plan.base
        brief = Brief(
            question=plan.timeless,
            pictures=findings.pictures,
            earlier=((base.answer.rephrased, base.trusted_answer),) if base and base.trusted_answer else (),
            notes=findings.notes,
            choices=inquiry.question.choices,
            subject=plan.thing.name,
        )
        self.means.engine.run(AnswerJob(brief=brief) if plan.tell_base else FollowUpJob(brief=brief), commission)

    def when_it_was(self, inquiry: Inquiry, plan: Plan, frame: FrameRef) -> str:
        """A sentence that dates the evidence. Empty for the present view."""
        ago = say_ago(inquiry.wall - frame.wall)
        if frame == inquiry.now and inquiry.stale:
            return f"That was {ago}, and I have seen nothing since."
        if frame != inquiry.now or plan.past_only:
            return f"That was {ago}."
        return ""

    def frame_behind_base(self, plan: Plan) -> FrameRef | None:
        """The best evidence of the exchange that the request follows up."""
        if plan.base is None or not plan.base.answer.evidence:
            return None
        return self.means.store.frames.get(plan.base.answer.evidence[0].frame)
