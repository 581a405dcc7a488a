"""Has a small model answer from the best frame, or the detector where its boxes measure the answer."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from wearbuddy.answering.from_places import resting_on
from wearbuddy.answering.phrase import FROM_KNOWLEDGE, not_surely_seen, signs_of_a_search
from wearbuddy.drafts import UNANSWERED, Draft, unanswered
from wearbuddy.evidence.cues import BoxMeasurer
from wearbuddy.evidence.gather import Gathered
from wearbuddy.evidence.notes import evidence_of, wants_a_figure
from wearbuddy.host.jobs import AnswerJob, FollowUpJob
from wearbuddy.host.runner import Caller, JobRunner, Utterance
from wearbuddy.language.phrasing import admits_doubt, admits_ignorance, quote, shortened
from wearbuddy.records.answers import Cue
from wearbuddy.search.places import with_surroundings
from wearbuddy.search.sighting import Sighting
from wearbuddy.skills.answerer import AnswerPrompt, Signs
from wearbuddy.store.trail import trail
from wearbuddy.understanding.details import has_a_figure
from wearbuddy.understanding.labels import speaks_of_an_allergen
from wearbuddy.understanding.requests import Query
from wearbuddy_models.errors import ModelError
from wearbuddy_models.prompt import Picture

_SAME_SECONDS = 10.0
_TOO_RISKY = "I cannot tell, and a wrong guess could hurt."
_NO_TRACE = 0.5  # of the threshold for "seen"
_DESCRIPTORS = 2  # of a taught thing, that the model is told


@dataclass(frozen=True)
class SmallModel:
    """Each public method is a route."""

    runner: JobRunner
    measurer: BoxMeasurer | None  # if there is a detector, and it is on

    def about_the_view(self, evidence: Gathered, caller: Caller) -> Draft:
        query = evidence.query
        context = evidence.context
        cues = evidence.sources.cues
        is_rough = cues.would_detect(context, query) and not _is_measured(query)  # then it looks in any case
        attention = cues.attention(context, query, evidence.cancel, roughly=is_rough)

        def with_better_cues(draft: Draft) -> Draft:
            with suppress(ModelError):  # the reply has been heard, so it must reach the history
                return replace(draft, cues=cues.attention(context, query, evidence.cancel).cues)
            return draft

        draft = Draft(
            [Sighting(context.now, "active")],
            pictures=tuple(Picture(context.now.id, box) for box in attention.boxes),
            cues=attention.cues,
            then=with_better_cues if is_rough else None,
        )
        if measured := self._measured(draft, evidence):
            return measured
        if _is_not_in_view(evidence):
            return unanswered(f"I see no {shortened(query.thing.name)} here, so I cannot tell.")
        return self.asked(draft, evidence)

    def about_the_past(self, evidence: Gathered, caller: Caller) -> Draft | None:
        """About something that was seen earlier, or may still be in view."""
        query = evidence.query
        if query.kind == "fact" and (wants_a_figure(query) or not query.checkable):
            return None
        found = evidence.frames
        drew_on = evidence.bounds.drew_on
        confirmed = evidence.seen.confirmed
        if signed := self._by_its_sign(evidence, confirmed):
            return self.asked(signed.drawing_on(drew_on), evidence)
        if not confirmed and found and not query.presupposed and not query.past_only:
            return self.about_the_view(evidence, caller).drawing_on(drew_on)
        if not confirmed and (query.presupposed or not found):
            return None if query.kind == "fact" else not_surely_seen(evidence).drawing_on(drew_on)
        found = confirmed or found
        signs = signs_of_a_search(evidence) if query.thing.name else {"unsought": 1.0}
        then = evidence.boxed if query.where and evidence.must_confirm else None
        draft = Draft(found, pictures=_pictures(evidence, found), drew_on=drew_on, signs=signs, then=then)
        return self._measured(draft, evidence) or self.asked(draft, evidence)

    def about_a_taught_thing(self, evidence: Gathered, caller: Caller) -> Draft | None:
        subject, sighting, _ = evidence.located
        if sighting is None:
            return None
        draft = Draft(
            [sighting],
            pictures=(Picture(sighting.frame.id), Picture(sighting.frame.id, sighting.box)),
            decisive=tuple(entry.id for entry in subject.active),
            drew_on=evidence.bounds.drew_on | evidence.sources.store.bank.drew_on([subject]),
            signs={"match": 1.0},
        )
        looks = [] if evidence.query.where else [entry.descriptor for entry in subject.active[:_DESCRIPTORS]]
        return self.asked(draft, evidence, looks)

    def about_unread_writing(self, evidence: Gathered, caller: Caller) -> Draft | None:
        """Where nothing could be read, the model tries. That is heard out first, so that no figure of its gets out."""
        unread = next((draft for draft in evidence.tried if draft.pictures), None)
        if unread is None:
            return None
        if evidence.context.question.choices:
            passages = [each.text for each in unread.words_at_hand]
            return self.asked(replace(unread, signs={}, words_at_hand=()), evidence, passages)

        def speak(caller: Caller) -> Draft:
            caller.utterance.say(unread.statement)
            attempt = Utterance()
            with trail().hiding_replies():
                self._ask(unread, evidence, replace(caller, utterance=attempt), (), evidence.query.timeless)
            if not has_a_figure(attempt.text) and not admits_ignorance(attempt.text):
                caller.utterance.by = attempt.by
                caller.utterance.say(f" I am not sure, but my guess is: {attempt.text}")
            return unread

        return replace(unread, speak=speak)

    def from_its_knowledge(self, evidence: Gathered, caller: Caller) -> Draft:
        """The model answers from what it was trained on, and the reply says so."""
        query = evidence.query
        if query.detail == "dose":
            return unanswered("I do not guess at doses. Show me the label and I will read it, or ask a pharmacist.")

        def speak(caller: Caller) -> Draft:
            self.runner.run(AnswerJob(brief=AnswerPrompt(query.timeless, pictures=())), caller)
            return Draft(signs={"knowledge": 1.0}, afterword=FROM_KNOWLEDGE)

        return Draft(speak=speak)

    def asked(self, draft: Draft, evidence: Gathered, notes: Sequence[str] = (), question: str = "") -> Draft:
        """The draft, for the model to speak from its pictures and these `notes`."""
        if _is_too_risky(evidence):
            return replace(draft, statement=_TOO_RISKY, signs={UNANSWERED: 1.0})

        def speak(caller: Caller) -> Draft:
            signs = self._ask(draft, evidence, caller, notes, question or evidence.query.timeless)
            said = replace(draft, signs=draft.signs | signs)
            return _with_surroundings(said, evidence, caller) if "place" in signs and caller.utterance.is_open else said

        return replace(draft, speak=speak)

    def _ask(self, draft: Draft, evidence: Gathered, caller: Caller, notes: Sequence[str], question: str) -> Signs:
        query, choices = evidence.query, evidence.context.question.choices
        base = query.base
        prompt = AnswerPrompt(
            question=question,
            pictures=draft.pictures,
            earlier=((base.answer.rephrased, base.trusted_answer),) if base and base.trusted_answer else (),
            notes=tuple(notes),
            choices=choices,
            subject=query.thing.name,
            wants=query.wants if question == query.timeless else None,
        )
        signs = self.runner.run(AnswerJob(brief=prompt) if query.tell_base else FollowUpJob(brief=prompt), caller)
        if admits_ignorance(caller.utterance.reply):
            return {UNANSWERED: 1.0, "declined": 1.0}
        signs = signs or {"capable" if self.runner.form.is_capable else "untried": 1.0}
        return signs | {"hedged": 1.0} if admits_doubt(caller.utterance.reply) and not choices else signs

    def _measured(self, draft: Draft, evidence: Gathered) -> Draft | None:
        """The draft with the detector's answer. None if it has none, so that a model answers."""
        if self.measurer is None or not _is_measured(evidence.query) or evidence.context.question.choices:
            return None
        measured = self.measurer.answer(evidence.query, Picture(draft.sightings[0].frame.id), evidence.cancel)
        if measured is None:
            return None
        cues = [*draft.cues, *(Cue(kind="described", box=box, source="detected") for box in measured.boxes)]
        signs = draft.signs | {"boxes": 1.0} | measured.signs
        return replace(draft, statement=measured.statement, cues=cues, signs=signs)

    def _by_its_sign(self, evidence: Gathered, confirmed: list[Sighting]) -> Draft | None:
        """Where a thing's name was read, unless the thing itself was seen at another time."""
        store, context = evidence.sources.store, evidence.context
        sign = evidence.sign() if evidence.query.where and not context.question.choices else None
        if sign is None:
            return None
        seen_at = confirmed[0].frame.wall if confirmed else sign.wall
        frame = next(store.frames.kept(filter(store.segments.is_whole, sign.frames)), None)
        if frame is None or not sign.wall - _SAME_SECONDS <= seen_at <= sign.end_wall + _SAME_SECONDS:
            return None
        return Draft(
            confirmed or [evidence.sources.tiers.whole(frame, context.now)],
            quoted=[evidence_of(sign, store)],
            pictures=_pictures(evidence, confirmed) or (Picture(frame.id),),
            drew_on=store.notes.drew_on([sign]),
            lead_in=f"I read {quote(' '.join(sign.text.split()))} ",
        )


def _with_surroundings(draft: Draft, evidence: Gathered, caller: Caller) -> Draft:
    """Adds what a small model's "on the table" lacks: what the thing stood by, and the room."""
    sighting = draft.sightings[0]
    name = evidence.query.thing.name
    place = evidence.sources.places.of(sighting.frame)
    neighbour = evidence.sources.resting.of(name, sighting, place.room).neighbour
    for part in with_surroundings(f"{name} {caller.utterance.reply}", neighbour, place.said):
        caller.utterance.add(f" {part}")
    return resting_on(draft, [place], evidence)


def _is_measured(query: Query) -> bool:
    """Whether the detector's boxes could answer it."""
    return query.counts or query.layout is not None


def _is_too_risky(evidence: Gathered) -> bool:
    """Whether the wearer may eat, take or use a thing on the strength of a yes or a no."""
    query = evidence.query
    if not query.risky or query.wants != "verdict" or query.past_only or evidence.context.question.choices:
        return False
    return query.pointing or speaks_of_an_allergen(query.rephrased)


def _is_not_in_view(evidence: Gathered) -> bool:
    """Whether a question names a thing of which the view has no trace. It may then be about the world at large."""
    query, sources = evidence.query, evidence.sources
    is_answered_anyway = query.wants in ("verdict", "choice") or evidence.context.question.choices
    if query.pointing or query.handled or query.base or not query.checkable or is_answered_anyway:
        return False
    goes_by_match = sources.decisions.goes_by_match(query.thing.name)
    return goes_by_match and sources.cues.match_in(query.thing.name, evidence.context.now) < _NO_TRACE


def _pictures(evidence: Gathered, found: list[Sighting]) -> tuple[Picture, ...]:
    """The best sighting and a close-up of it. The runner-up joins them unless the first or last was asked for."""
    if not found:
        return ()
    pictures = [Picture(found[0].frame.id)]
    if evidence.query.thing.name and evidence.sources.cues.shows_close_ups:
        pictures.append(found[0].close_up)
    if len(found) > 1 and not evidence.query.timing.order:
        pictures.append(Picture(found[1].frame.id))
    return tuple(pictures)
