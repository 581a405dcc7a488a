"""The bank joined to the stream: its background work, its answers, and searching memory by its pictures."""

import re
from dataclasses import replace
from functools import partial
from typing import Protocol

from wearbuddy.bank.entries import FRAMES_PER_CLIP, Clip, Kind, Merge, Subject
from wearbuddy.bank.likeness import Likeness, noun_of
from wearbuddy.bank.prompted_building import PromptedBuilder
from wearbuddy.bank.prompted_judging import PromptedJudge
from wearbuddy.bank.queries import BankQuery, Judge, Judgement, Task
from wearbuddy.bank.routing import Route, asks_if_correct, route
from wearbuddy.bank.scored_building import ScoredBuilder
from wearbuddy.bank.scored_judging import ScoredJudge
from wearbuddy.memory.entries import FrameRef, Span
from wearbuddy.memory.reader import StoreReader
from wearbuddy.memory.tiers import Sighting, Tiers, distinct
from wearbuddy.reasoning.answering import Answerer
from wearbuddy.reasoning.asking import Asking
from wearbuddy.reasoning.background import Job
from wearbuddy.reasoning.offload import Offload
from wearbuddy.reasoning.roles import Role
from wearbuddy.reasoning.summaries import spread
from wearbuddy.telemetry.timing import Timer
from wearbuddy_models.cancellation import Cancellation

_CHECKED = 6  # frames looked at closely in one search
_BEHAVIOUR_SECONDS = 30.0
_ROUTINE_SLACK = 1.5
_CLIP_WORDS = r"(?i)\b(clip|video|recording)\b"


class Builder(Protocol):
    def build(self, subject: Subject, clip: Clip, cancel: Cancellation) -> Merge | None:
        """None if there is more to do."""


def bank_workers(role: Role, likeness: Likeness | None, timer: Timer) -> tuple[Builder, Judge]:
    """Stages I and II, in the form that suits the model."""
    if likeness and role.able.form == "scored":
        return ScoredBuilder(role.model, likeness), ScoredJudge(likeness, Answerer(role.model, "scored", timer))
    return PromptedBuilder(role.model), PromptedJudge(role.model)


class Bank:
    def __init__(
        self,
        role: Role,
        likeness: Likeness,
        tiers: Tiers,
        store: StoreReader,
        offload: Offload,
        timer: Timer,
        *,
        people: bool,
    ) -> None:
        self._likeness, self._tiers, self._store, self._offload, self._people = likeness, tiers, store, offload, people
        self._builder, self.judge = bank_workers(role, likeness, timer)

    def next_job(self) -> Job | None:
        subject = self._store.bank.waiting() if self._offload.can_build else None
        return partial(self._build, subject) if subject else None

    def route(self, question: str) -> Route | None:
        known: dict[str, Kind] = {
            name: kind for name, kind in self._store.bank.names().items() if self._people or kind != "person"
        }
        return route(question, known)

    def subjects(self, names: list[str]) -> list[Subject]:
        return [*map(self._store.bank.subject, names)]

    def answer(self, asking: Asking, task: Task, names: list[str], question: str, at: FrameRef) -> Judgement:
        subjects = self.subjects(names)
        if not (usable := [subject for subject in subjects if subject.active]):
            if pending := next((subject for subject in subjects if subject.pending), None):
                return Judgement(answer=f"I am still studying {pending.spoken}. Ask again in a moment.")
            return Judgement(answer="I cannot tell: you have not taught me what to compare it with.")
        seconds = 0.0
        if task in ("routine_error", "routine_qa", "wearer_id"):
            seconds = max(_BEHAVIOUR_SECONDS, *(_ROUTINE_SLACK * clip.seconds for clip in usable[0].clips))
        start = at.wall - (at.t if re.search(_CLIP_WORDS, question) else seconds)
        frames = spread(self._store.frames(Span(start, at.wall), recording=at.recording), FRAMES_PER_CLIP)
        inverted = task == "routine_error" and asks_if_correct(question)
        asked = "Did I make a mistake?" if inverted else question
        query = BankQuery(
            task=task,
            question=asked,
            subjects=tuple(usable),
            frames=tuple(f.id for f in frames),
            choices=asking.question.choices,
        )
        judgement = self._offload.judge(asking, query, partial(self.judge.judge, query, asking.cancel))
        if inverted and judgement.verdict:
            verdict = "no" if judgement.verdict == "yes" else "yes"
            answer = re.sub(r"^(Yes|No)\b", verdict.capitalize(), judgement.answer)
            return judgement.model_copy(update={"verdict": verdict, "answer": answer})
        return judgement

    def sightings(
        self, subject: Subject, now: FrameRef, span: Span, cancel: Cancellation, *, first: bool = False
    ) -> list[Sighting]:
        """The last, or `first`, time that the thing itself was in view, and not a lookalike."""
        likeness, noun = self._likeness, noun_of(subject)
        reference = likeness.reference(subject, cancel)
        found = self._tiers.search(likeness.query(reference, noun), [subject.name], now, span)
        found.sort(key=lambda each: -each.match)
        for sighting in sorted(distinct(found, _CHECKED), key=lambda each: each.frame.wall, reverse=not first):
            match = likeness.find(sighting.frame.id, reference, noun, cancel)
            if match.similarity >= likeness.same:
                return [replace(sighting, box=match.picture.box)]
        return []

    def _build(self, subject: Subject, cancel: Cancellation) -> Merge | None:
        """Signatures are added here, so that memory can be searched by picture whichever form built the entry."""
        clip = subject.pending[0]
        if (merge := self._offload.build(subject, clip, partial(self._builder.build, subject, clip, cancel))) is None:
            return None
        operations = []
        for each in merge.operations:
            if each.anchor and set(each.anchor.frames) <= set(clip.frames):
                noun = noun_of(subject, each.anchor.descriptor) if subject.kind in ("object", "person") else None
                each = each.model_copy(update={"anchor": self._likeness.signed(each.anchor, noun, cancel)})
            operations.append(each)
        return merge.model_copy(update={"operations": tuple(operations)})
