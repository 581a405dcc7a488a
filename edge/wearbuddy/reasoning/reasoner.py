"""The reason owner: takes a question through filter, rephrasing, cues and retrieval to its answer."""

import re
from dataclasses import replace
from functools import partial

from wearbuddy.bank.companion import Bank
from wearbuddy.bank.lessons import bank_name
from wearbuddy.bank.likeness import Likeness
from wearbuddy.bank.queries import Task
from wearbuddy.bank.routing import read_lesson
from wearbuddy.english import voice
from wearbuddy.english.intent import Intent
from wearbuddy.english.when import When, read_when, say_ago
from wearbuddy.english.words import content_words
from wearbuddy.memory.entries import Exchange, FrameRef
from wearbuddy.memory.reader import StoreReader
from wearbuddy.memory.tiers import Sighting, Tiers
from wearbuddy.reasoning.answering import Answerer, Brief
from wearbuddy.reasoning.asking import Asking
from wearbuddy.reasoning.background import Background, Job
from wearbuddy.reasoning.cues import CueFinder, gazed_at
from wearbuddy.reasoning.decisions import Decisions
from wearbuddy.reasoning.gathering import Findings, Gatherer
from wearbuddy.reasoning.offload import Offload
from wearbuddy.reasoning.prompted import PromptedDecisions
from wearbuddy.reasoning.protocols import Encoder
from wearbuddy.reasoning.question_filter import OLDER, RECENT, find_base, pair_of
from wearbuddy.reasoning.retrieval import Retriever
from wearbuddy.reasoning.roles import Role, Roles
from wearbuddy.reasoning.rollups import RollUps
from wearbuddy.reasoning.scored import ScoredDecisions
from wearbuddy.reasoning.summaries import Summariser, describe
from wearbuddy.records import Evidence
from wearbuddy.settings import Settings
from wearbuddy.telemetry.timing import Timer
from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.manifest import Form, Manifest
from wearbuddy_models.prompt import WHOLE, Picture, chat


def make_decisions(role: Role, seen_above: float) -> Decisions:
    if role.able.form == "prompted":
        return PromptedDecisions(role.model)
    return ScoredDecisions(role.model, seen_above)


class Reasoner:
    def __init__(
        self,
        settings: Settings,
        manifest: Manifest,
        roles: Roles,
        encoder: Encoder,
        tiers: Tiers,
        store: StoreReader,
        offload: Offload,
        timer: Timer,
    ) -> None:
        self._offload = offload
        self._form = roles.answer.able.form
        self._encoder, self._tiers, self._store, self._timer = encoder, tiers, store, timer
        self._without, self._describe = settings.without, settings.describe_frames or not roles.answer.able.vision
        self._decisions = make_decisions(roles.filter, manifest.index.calibration.seen)
        grounder = roles.filter.model if roles.filter.able.grounding else None
        cues = CueFinder(encoder, tiers, grounder, manifest.index.calibration.seen)
        rollups = RollUps(store, roles.summary.model if roles.summary.able.form == "prompted" else None)
        retriever = Retriever(encoder, tiers)
        self._gatherer = Gatherer(self._decisions, cues, retriever, rollups, tiers, store, timer, settings.without)
        self._answerer = Answerer(roles.answer.model, self._form, timer)
        likeness = Likeness(encoder, manifest.index, store.image)
        self.bank = Bank(roles.bank, likeness, tiers, store, offload, timer, people=settings.remember_people)
        self._seer = (roles.filter if self._describe else roles.answer).model

        def caption(picture: Picture, cancel: Cancellation) -> str:
            return offload.describe(picture, cancel, partial(describe, roles.summary.model, picture, cancel))

        summariser = Summariser(settings, caption, store)
        self._background = Background(self._seer, roles.filter, summariser, rollups, store, timer)

    def next_job(self, now: FrameRef | None) -> Job | None:
        return self._background.next_job(now, self.bank.next_job())

    def prepare(self, now: FrameRef, cancel: Cancellation) -> None:
        """Reads ahead what a question about the present will be shown first."""
        self._seer.prepare(chat(Picture(now.id, gazed_at(now) or WHOLE)), cancel)

    def answer(self, asking: Asking) -> Exchange:
        if lesson := read_lesson(asking.question.question):
            return self._learn(asking, *lesson)
        with self._timer.collect() as timings:
            # "Is that my backpack?" names what it means, whatever was asked before.
            known = self.bank.route(asking.question.question)
            alone = known and known.task and not re.search(r"(?i)\b(it|mine|they)\b", asking.question.question)
            base, rephrased = (None, asking.question.question) if alone else self._resolve(asking)
            known = known if alone or (known and known.task == "wearer_id") else self.bank.route(rephrased)
            if known and known.task:
                findings = self._consult(asking, known.task, known.names, rephrased, base)
                reply = asking.text
            else:
                findings, reply = self._reason(asking, rephrased, base, known.names if known else [])
        closely = {picture.frame: picture.box for picture in findings.pictures if picture.box != WHOLE}
        evidence = [
            Evidence(t=frame.t, tier=tier, frame=frame.id, wall=frame.wall, box=closely.get(frame.id, WHOLE))
            for frame, tier in ((each.frame, each.tier) for each in findings.sightings)
        ]
        answer = asking.finish(
            rephrased, evidence, timings, seen=bool(evidence), base=base.answer.id if base else None, cues=findings.cues
        )
        answer = answer.model_copy(update={"verdict": findings.verdict, "decisive": list(findings.decisive)})
        return Exchange(answer=answer, reply=reply, recording=asking.now.recording)

    def _learn(self, asking: Asking, name: str, may_be_a_person: bool) -> Exchange:
        lesson = None if may_be_a_person or asking.stale else bank_name(name)
        if lesson:
            asking.say(f"I will remember this as your {lesson}.")
        elif may_be_a_person:
            asking.say('Say "remember this as my ..." for a thing. People are remembered only through teach.')
        else:
            asking.say("I cannot see anything at the moment.")
        now = asking.now
        answer = asking.finish(
            asking.question.question, [Evidence(t=now.t, tier="active", frame=now.id, wall=now.wall)], {}
        )
        return Exchange(answer=answer, reply=asking.text, recording=now.recording, lesson=lesson)

    def _consult(self, asking: Asking, task: Task, names: list[str], question: str, base: Exchange | None) -> Findings:
        at = (self._frame_behind(base) if task in ("object_id", "person_id") else None) or asking.now
        with self._timer.span("bank"):
            judgement = self.bank.answer(asking, task, names, question, at)
        asking.say(judgement.answer)
        frame = (self._store.frame(judgement.frame) if judgement.frame else None) or at
        self._say_when(asking, frame, always=False)
        return Findings(
            [Sighting(frame, self._tiers.tier_of(frame, asking.now), 0.0, WHOLE)],
            (Picture(frame.id, judgement.box or WHOLE),),
            verdict=judgement.verdict,
            decisive=judgement.decisive,
        )

    def _reason(self, asking: Asking, question: str, base: Exchange | None, names: list[str]) -> tuple[Findings, str]:
        """Also returns the reply without its note of when."""
        with self._timer.span("rephrase"):
            when = read_when(question, asking.wall)
            intent = self._decisions.read_intent(when.rest, when.period is not None, asking.cancel)
        taught = [subject for subject in self.bank.subjects(names) if subject.active]
        if taught and intent.source in ("memory", "either"):
            findings = self._gatherer.recognise(asking, self.bank, taught[0], when)
        else:
            findings = self._gatherer.gather(asking, intent, when, self._frame_behind(base))
        if not findings.sightings:
            asking.say(voice.not_seen(when.rest, intent.subject, bounded=bool(when.period or when.relation)))
            return findings, asking.text
        self._reply(asking, intent, when, base, findings)
        reply = asking.text
        if intent.source != "activity":
            self._say_when(asking, findings.sightings[0].frame, always=intent.source == "memory")
        return findings, reply

    def _frame_behind(self, base: Exchange | None) -> FrameRef | None:
        return self._store.frame(base.answer.evidence[0].frame) if base and base.answer.evidence else None

    def _say_when(self, asking: Asking, frame: FrameRef, *, always: bool) -> None:
        ago = say_ago(asking.wall - frame.wall)
        if asking.question.choices:
            return
        if frame == asking.now and asking.stale:
            asking.say(f" That was {ago}, and I have seen nothing since.")
        elif frame != asking.now or always:
            asking.say(f" That was {ago}.")

    def _resolve(self, asking: Asking) -> tuple[Exchange | None, str]:
        question = asking.question.question
        if "history" in self._without:
            return None, question
        with self._timer.span("filter"):
            recent, older = (
                self._store.history(RECENT),
                partial(self._store.older_history, content_words(question), RECENT, OLDER),
            )
            base = find_base(question, recent, older, pair_of, self._decisions, Picture(asking.now.id), asking.cancel)
        if base is None or "rephrasing" in self._without:
            return base, question
        with self._timer.span("rephrase"):
            pair = pair_of(base)
            return base, self._offload.rephrase(
                asking, pair, partial(self._decisions.resolve, question, pair, asking.cancel)
            )

    def _reply(self, asking: Asking, intent: Intent, when: When, base: Exchange | None, findings: Findings) -> None:
        def brief(form: Form) -> Brief:
            # A small model copies an earlier answer instead of looking, so it gets one only where it must.
            told = (
                form == "prompted" or "rephrasing" in self._without or (base and base.feedback and base.feedback.answer)
            )
            return Brief(
                question="What am I doing?" if intent.source == "activity" and findings.pictures else when.rest,
                pictures=findings.pictures,
                earlier=((base.answer.rephrased, base.trusted_answer),)
                if base and told and base.trusted_answer
                else (),
                notes=findings.notes,
                choices=asking.question.choices,
                subject=intent.subject,
            )

        def on_device() -> None:
            own = brief(self._form)
            if self._describe and own.pictures:
                with self._timer.span("describe"):
                    notes = tuple(describe(self._seer, each, asking.cancel, intent.subject) for each in own.pictures)
                own = replace(own, pictures=(), notes=notes)
            self._answerer.answer(own, asking.say, asking.cancel)

        form = self._offload.form or self._form
        if findings.notes and form == "scored" and not asking.question.choices:
            return asking.say(voice.recount(findings.notes))
        return self._offload.answer(asking, brief(form), on_device)
