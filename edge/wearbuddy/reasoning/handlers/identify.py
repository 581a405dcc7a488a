"""The bank's own tasks, such as "is this my backpack?" and "did I make a mistake?"."""

import re

from wearbuddy.bank.queries import BankQuery, Judgement
from wearbuddy.engines.engine import Commission
from wearbuddy.engines.jobs import JudgeJob
from wearbuddy.language.plan import Plan
from wearbuddy.reasoning.doubt import NO_ANSWER
from wearbuddy.reasoning.findings import Findings
from wearbuddy.reasoning.handlers.handler import Handler
from wearbuddy.reasoning.reasoning import Inquiry
from wearbuddy.records.subjects import FRAMES_PER_CLIP, Subject
from wearbuddy.sequences import spread
from wearbuddy.skills.answerer import Signs
from wearbuddy.store.frames import FrameRef
from wearbuddy.store.spans import Span, StreamSpan
from wearbuddy_models.prompt import WHOLE, Picture

_ABOUT_ONE_THING = ("object_id", "person_id")
_ABOUT_BEHAVIOUR = ("routine_error", "routine_qa", "wearer_id")
_BEHAVIOUR_SECONDS = 30.0
_ROUTINE_SLACK = 1.5  # times as long as it took when it was taught


class Identify(Handler):
    def gather(self, inquiry: Inquiry, plan: Plan, commission: Commission) -> Findings:
        store = self.means.store
        if plan.lists_steps and not inquiry.question.choices and (routine := store.bank.subject(plan.names[0])).active:
            return self._steps_of(routine)
        inquiry.require_view()
        followed = self.frame_behind_base(plan) if plan.task in _ABOUT_ONE_THING else None
        at = followed or inquiry.now
        subjects = [store.bank.subject(name) for name in plan.names]
        usable = [subject for subject in subjects if subject.active]
        frames = self._frames_asked_about(plan, usable[0], at) if usable else [at]
        with self.means.timer.span("bank"):
            judgement = self._judge(inquiry, plan, usable, frames, commission) if usable else _cannot_tell(subjects)
        shown = next((frame for frame in frames if frame.id == judgement.frame), at)
        return Findings(
            [self.means.tiers.whole(shown, inquiry.now)],
            pictures=(Picture(shown.id, judgement.box or WHOLE),),
            drew_on=store.bank.drew_on(subjects) | {StreamSpan(at.recording, frames[0].t, frames[-1].t)},
            statement=judgement.answer or "I cannot tell.",
            signs=_signs_of(plan, judgement),
            verdict=judgement.verdict,
            decisive=judgement.decisive,
        )

    def _steps_of(self, routine: Subject) -> Findings:
        steps = [f"Step {number}: {phase.descriptor.rstrip('.')}." for number, phase in enumerate(routine.active, 1)]
        return Findings(
            statement=" ".join(steps),
            decisive=tuple(phase.id for phase in routine.active),
            drew_on=self.means.store.bank.drew_on([routine]),
        )

    def _frames_asked_about(self, plan: Plan, subject: Subject, at: FrameRef) -> list[FrameRef]:
        if plan.whole_recording:
            seconds = at.t
        elif plan.task in _ABOUT_BEHAVIOUR:
            seconds = max(_BEHAVIOUR_SECONDS, *(_ROUTINE_SLACK * clip.seconds for clip in subject.clips))
        else:
            seconds = 0.0
        frames = self.means.store.frames.within(Span(at.wall - seconds, at.wall), recording=at.recording)
        return spread(frames, FRAMES_PER_CLIP) or [at]

    def _judge(
        self, inquiry: Inquiry, plan: Plan, subjects: list[Subject], frames: list[FrameRef], commission: Commission
    ) -> Judgement:
        assert plan.task is not None
        query = BankQuery(
            task=plan.task,
            question="Did I make a mistake?" if plan.inverted else plan.rephrased,
            subjects=tuple(subjects),
            frames=tuple(frame.id for frame in frames),
            choices=inquiry.question.choices,
        )
        judgement = self.means.engine.run(JudgeJob(query=query), commission)
        return _opposite(judgement) if plan.inverted else judgement


def _signs_of(plan: Plan, judgement: Judgement) -> Signs:
    """Only the telling of one thing from its lookalikes has been measured, and does well."""
    if not judgement.answer or not (judgement.verdict or judgement.decisive):
        return NO_ANSWER.signs
    return {"bank" if plan.task in ("object_id", "object_box") else "untried": 1.0}


def _cannot_tell(subjects: list[Subject]) -> Judgement:
    for subject in subjects:
        if subject.pending:
            return Judgement(answer=f"I am still studying {subject.spoken}. Ask again in a moment.")
    return Judgement(answer="I cannot tell: you have not taught me what to compare it with.")


def _opposite(judgement: Judgement) -> Judgement:
    if judgement.verdict is None:
        return judgement
    verdict = "no" if judgement.verdict == "yes" else "yes"
    answer = re.sub(r"^(Yes|No)\b", verdict.capitalize(), judgement.answer)
    return judgement.model_copy(update={"verdict": verdict, "answer": answer})
