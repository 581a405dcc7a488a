"""Quoting what was overheard. It does not know who spoke."""

from dataclasses import replace

from wearbuddy.engines.engine import Commission
from wearbuddy.language import phrasing
from wearbuddy.language.echoes import echoes
from wearbuddy.language.plan import Plan
from wearbuddy.language.time_phrasing import say_ago
from wearbuddy.reasoning.doubt import NO_ANSWER
from wearbuddy.reasoning.findings import Findings
from wearbuddy.reasoning.handlers.handler import Talk
from wearbuddy.reasoning.quoting import evidence_of
from wearbuddy.reasoning.reasoning import Inquiry
from wearbuddy.records.memories import Note
from wearbuddy.search.wording import THE_SAME, notes_with, share_in
from wearbuddy.store.spans import Span

_RUNS_ON_SECONDS = 3.0  # between two notes of one remark
_MOST_NOTES = 3
_AROUND_SECONDS = 90.0
_REQUESTS_KNOWN = 20
_CANDIDATES = 50


class Heard(Talk):
    def gather(self, inquiry: Inquiry, plan: Plan, commission: Commission) -> Findings:
        span, drew_on = self.bounds(inquiry, plan, commission)
        with self.means.timer.span("notes"):
            notes = self.remark(inquiry, plan, Span(span.start, min(span.end, inquiry.wall)))
            notes = notes or self._naming_the_time(inquiry, plan)
        if not notes:
            signs = {"absence": 1.0} if self.means.hears else NO_ANSWER.signs
            return Findings(statement=phrasing.not_heard(plan, hears=self.means.hears), drew_on=drew_on, signs=signs)
        store = self.means.store
        words = phrasing.quote(" ".join(note.text for note in notes))
        return Findings(
            quoted=[evidence_of(note, store) for note in notes],
            statement=f"{say_ago(inquiry.wall - notes[0].wall).capitalize()} I heard {words}",
            drew_on=drew_on | store.notes.drew_on(notes),
            signs={"heard": 1.0},
        )

    def remark(self, inquiry: Inquiry, plan: Plan, span: Span) -> list[Note]:
        """What was said on the topic, with what followed it. With no topic, it is the last that was said."""
        notes = self.means.store.notes
        wants_the_first = plan.timing.order == "first" or plan.timing.relation == "after"
        if plan.thing.words:
            found = notes_with(notes, "heard", plan.thing.words, span)
            fits = {each.note: (each.likeness, share_in(each.note.text, plan.topic)) for each in found}
        else:
            candidates = notes.at_the_end("heard", span, _CANDIDATES, first=wants_the_first)
            fits = {note: (0.0, share_in(note.text, plan.topic)) for note in candidates}
        requests = self._requests(inquiry)
        ranked = sorted(fits, key=lambda note: (fits[note], -note.wall if wants_the_first else note.wall), reverse=True)
        best = next((note for note in ranked if not _is_among(note, requests)), None)
        if best is None:
            return []
        around = Span(max(span.start, best.wall - _AROUND_SECONDS), min(span.end, best.end_wall + _AROUND_SECONDS))
        near = [note for note in notes.within(around, "heard") if note == best or not _is_among(note, requests)]
        if any(fits[best]) or wants_the_first:
            return _running_on(near[near.index(best) :])
        return _running_on(near[near.index(best) :: -1])[::-1]

    def _naming_the_time(self, inquiry: Inquiry, plan: Plan) -> list[Note]:
        """In "about the party on Friday", that may be when the party is, and not when it was spoken of."""
        if not (plan.thing.words and plan.time_words):
            return []
        notes = self.remark(inquiry, replace(plan, topic=plan.time_words), Span(end=inquiry.wall))
        return notes if share_in(" ".join(note.text for note in notes), plan.time_words) >= THE_SAME else []

    def _requests(self, inquiry: Inquiry) -> list[str]:
        """A microphone that is always on also hears the wearer ask."""
        earlier = self.means.store.history.newest(_REQUESTS_KNOWN)
        return [inquiry.question.question, *(each.answer.question for each in earlier)]


def _is_among(note: Note, requests: list[str]) -> bool:
    return any(echoes(note.text, request) for request in requests)


def _running_on(notes: list[Note]) -> list[Note]:
    """The first few, as far as each is next to the one before it."""
    kept = notes[:1]
    for note in notes[1:_MOST_NOTES]:
        if max(note.wall - kept[-1].end_wall, kept[-1].wall - note.end_wall) > _RUNS_ON_SECONDS:
            break
        kept.append(note)
    return kept
