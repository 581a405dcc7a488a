"""The reason owner: takes a question through filter, rephrasing, cues and retrieval to its answer."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from wearbuddy.english import voice
from wearbuddy.english.intent import Intent
from wearbuddy.english.when import When, read_when, say_ago
from wearbuddy.english.words import content_words, is_adjective
from wearbuddy.memory.entries import Exchange, FrameRef
from wearbuddy.memory.reader import StoreReader
from wearbuddy.memory.tiers import Sighting, Tiers
from wearbuddy.reasoning.answering import Answerer, Brief
from wearbuddy.reasoning.asking import Asking
from wearbuddy.reasoning.background import Background, Job
from wearbuddy.reasoning.cues import CueFinder, around
from wearbuddy.reasoning.decisions import Decisions
from wearbuddy.reasoning.prompted import PromptedDecisions
from wearbuddy.reasoning.protocols import Encoder
from wearbuddy.reasoning.question_filter import OLDER, RECENT, find_base, pair_of
from wearbuddy.reasoning.retrieval import Retriever
from wearbuddy.reasoning.roles import Role, Roles
from wearbuddy.reasoning.rollups import RollUps, typical
from wearbuddy.reasoning.scored import ScoredDecisions
from wearbuddy.reasoning.summaries import Summariser, describe, sentences, spread
from wearbuddy.records import Cue, Evidence
from wearbuddy.settings import Settings
from wearbuddy.telemetry.timing import Timer
from wearbuddy_models.arrays import Floats
from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.manifest import Manifest
from wearbuddy_models.prompt import WHOLE, Box, Picture, chat

_NOTES = 6


@dataclass(frozen=True)
class _Findings:
    """No sightings means not seen."""

    sightings: Sequence[Sighting] = ()
    pictures: tuple[Picture, ...] = ()
    notes: tuple[str, ...] = ()
    cues: list[Cue] = field(default_factory=list)


def make_decisions(role: Role, manifest: Manifest) -> Decisions:
    if role.able.form == "prompted":
        return PromptedDecisions(role.model)
    return ScoredDecisions(role.model, manifest.index.calibration.seen)


class Reasoner:
    def __init__(
        self,
        settings: Settings,
        manifest: Manifest,
        roles: Roles,
        encoder: Encoder,
        tiers: Tiers,
        store: StoreReader,
        timer: Timer,
    ) -> None:
        self._form = roles.answer.able.form
        self._encoder, self._tiers, self._store, self._timer = encoder, tiers, store, timer
        self._without, self._describe = settings.without, settings.describe_frames or not roles.answer.able.vision
        self._decisions = make_decisions(roles.filter, manifest)
        grounder = roles.filter.model if roles.filter.able.grounding else None
        self._cues = CueFinder(encoder, tiers, grounder, manifest.index.calibration.seen)
        self._retriever = Retriever(encoder, tiers)
        self._rollups = RollUps(store, roles.summary.model if roles.summary.able.form == "prompted" else None)
        self._answerer = Answerer(roles.answer.model, self._form, timer)
        self._seer = (roles.filter if self._describe else roles.answer).model
        summariser = Summariser(settings, roles.summary.model, store)
        self._background = Background(self._seer, roles.filter, summariser, self._rollups, store, timer)

    def next_job(self, now: FrameRef) -> Job | None:
        return self._background.next_job(now)

    def prepare(self, now: FrameRef, cancel: Cancellation) -> None:
        """Reads ahead what a question about the present will most likely be shown."""
        for picture in self._views(now, self._cues.likely_focus(now)):
            self._seer.prepare(chat(picture), cancel)

    def answer(self, asking: Asking) -> Exchange:
        with self._timer.collect() as timings:
            base, rephrased = self._resolve(asking)
            with self._timer.span("rephrase"):
                when = read_when(rephrased, asking.wall)
                intent = self._decisions.read_intent(when.rest, when.period is not None, asking.cancel)
            findings = self._gather(asking, intent, when, base)
            if findings.sightings:
                self._reply(asking, intent, when, base, findings)
            else:
                asking.say(voice.not_seen(when.rest, intent.subject, bounded=bool(when.period or when.relation)))
            reply, best = asking.text, next(iter(findings.sightings), None)
            if best and intent.source != "activity" and not asking.question.choices:
                ago = say_ago(asking.wall - best.frame.wall)
                if best.frame == asking.now and asking.stale:
                    asking.say(f" That was {ago}, and I have seen nothing since.")
                elif best.frame != asking.now or intent.source == "memory":
                    asking.say(f" That was {ago}.")
        closely = {picture.frame: picture.box for picture in findings.pictures if picture.box != WHOLE}
        evidence = [
            Evidence(
                t=each.frame.t,
                tier=each.tier,
                frame=each.frame.id,
                wall=each.frame.wall,
                box=closely.get(each.frame.id, WHOLE),
            )
            for each in findings.sightings
        ]
        answer = asking.finish(
            rephrased, evidence, timings, seen=bool(evidence), base=base.answer.id if base else None, cues=findings.cues
        )
        return Exchange(answer=answer, reply=reply, recording=asking.now.recording)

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
            return base, self._decisions.resolve(question, pair_of(base), asking.cancel)

    def _gather(self, asking: Asking, intent: Intent, when: When, base: Exchange | None) -> _Findings:
        if intent.source == "activity":
            with self._timer.span("retrieval"):
                return self._recount(asking, when)
        if intent.source == "present":
            return self._look(asking, intent)
        with self._timer.span("retrieval"):
            earlier = self._store.frame(base.answer.evidence[0].frame) if base and base.answer.evidence else None
            found = self._retriever.retrieve(intent, when, asking.now, earlier)
        # A follow-up is about something that was seen, even if the search is unsure of it.
        if found and intent.checkable and not earlier and not asking.question.choices:
            with self._timer.span("verify"):
                confirmed = self._decisions.confirm(intent.subject, found, asking.cancel)
            if not confirmed and not intent.presupposed and intent.source == "either":
                return self._look(asking, intent)
            found = confirmed if confirmed or intent.presupposed else found
        if not found:
            return _Findings()
        first, *others = (Picture(each.frame.id) for each in found)
        close_up = (
            [Picture(first.frame, around(found[0].box))] if intent.subject and "cues" not in self._without else []
        )
        return _Findings(found, (first, *close_up, *([] if when.order else others[:1])))

    def _look(self, asking: Asking, intent: Intent) -> _Findings:
        now = asking.now
        present = [Sighting(now, "active", 0.0, WHOLE)]
        if "cues" in self._without:
            return _Findings(present, (Picture(now.id),))
        with self._timer.span("cues"):
            attention = self._cues.find(asking.question.question, intent.subject, now, asking.cancel)
        return _Findings(present, self._views(now, attention.focus), cues=attention.cues)

    def _views(self, now: FrameRef, focus: Box) -> tuple[Picture, ...]:
        """What the wearer is known to look at is all that "this" can mean."""
        return (Picture(now.id, focus),) if now.gaze else (Picture(now.id), Picture(now.id, focus))

    def _recount(self, asking: Asking, when: When) -> _Findings:
        """An account of a period comes from its summaries; one too short or too fresh for any, from a frame."""
        now = asking.now
        span = self._tiers.allowed(self._retriever.span(when, now), now)
        summaries = [] if when.relation or when.order or span.end - span.start < 90 else self._rollups.covering(span)
        frames = [
            frame for each in spread(summaries, 3) if each.frames and (frame := self._store.frame(each.frames[0]))
        ]
        if not frames:
            found = self._retriever.retrieve(Intent("activity"), when, now, None)
            return _Findings(found, tuple(Picture(each.frame.id) for each in found))
        notes = typical([sentence for each in summaries for sentence in sentences(each.text)], _NOTES)
        return _Findings([Sighting(f, self._tiers.tier_of(f, now), 0.0, WHOLE) for f in frames], notes=tuple(notes))

    def _reply(self, asking: Asking, intent: Intent, when: When, base: Exchange | None, findings: _Findings) -> None:
        if findings.notes and self._form == "scored" and not asking.question.choices:
            return asking.say(voice.recount(findings.notes))
        # A small model copies an earlier answer instead of looking, so it gets one only where it must.
        told = base and (
            self._form == "prompted" or "rephrasing" in self._without or (base.feedback and base.feedback.answer)
        )
        brief = Brief(
            question="What am I doing?" if intent.source == "activity" and findings.pictures else when.rest,
            pictures=findings.pictures,
            earlier=((base.answer.rephrased, base.trusted_answer),) if base and told and base.trusted_answer else (),
            notes=findings.notes,
            choices=asking.question.choices,
            subject=intent.subject,
            look_at_all=intent.source == "present",
        )
        if self._describe and brief.pictures:
            with self._timer.span("describe"):
                notes = tuple(describe(self._seer, each, asking.cancel, intent.subject) for each in brief.pictures)
            brief = replace(brief, pictures=(), notes=notes)
        return self._answerer.answer(
            brief, asking.say, asking.cancel, partial(self._resembles, findings.sightings[0].frame, intent.subject)
        )

    def _resembles(self, frame: FrameRef, subject: str, answers: Sequence[str]) -> Floats:
        """An answer such as "red" describes the subject, and is looked for together with it."""
        phrases = [
            f"{text} {subject}".strip() if all(map(is_adjective, content_words(text))) else text
            for text in (answer.strip(" .").lower() for answer in answers)
        ]
        return np.array(
            [self._tiers.look_at(frame, self._encoder.embed_phrase(each), frame).score for each in phrases], np.float32
        )
