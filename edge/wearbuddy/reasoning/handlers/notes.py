"""Keeping what the wearer says, listing it, and deleting it."""

from wearbuddy.engines.engine import Commission
from wearbuddy.language import phrasing
from wearbuddy.language.facts import topic_of
from wearbuddy.language.plan import Plan
from wearbuddy.reasoning.deeds import DeletingNotes, Noting
from wearbuddy.reasoning.findings import Findings
from wearbuddy.reasoning.handlers.handler import Talk
from wearbuddy.reasoning.quoting import evidence_of
from wearbuddy.reasoning.reasoning import Inquiry
from wearbuddy.records.answers import Evidence
from wearbuddy.records.memories import Note
from wearbuddy.store.history import Offer
from wearbuddy.store.notes import NewNote
from wearbuddy.store.spans import Span, StreamSpan

_READ_OUT = 10
_ON_THAT_TOPIC = 0.35  # how like the wearer's words a note must be to be meant
_NONE_KEPT = 'You have no notes. Say "remember that ..." to make one.'
_NOT_FOUND = 'I found no such note, so I deleted nothing. Say "list my notes" to hear them.'
_ONLY_BY_TIME = 'What I overheard goes only with its time: say "forget the last five minutes".'


class KeepNote(Talk):
    def gather(self, inquiry: Inquiry, plan: Plan, commission: Commission) -> Findings:
        at = inquiry.question.at
        view = [] if inquiry.stale else [inquiry.now]
        note = NewNote(
            "told",
            StreamSpan(inquiry.now.recording, at, at),
            plan.text,
            frames=tuple(frame.id for frame in view),
            drew_on=frozenset(frame.moment for frame in view),
        )
        frame = view[0].id if view else 0
        said = Evidence(t=at, tier="active", frame=frame, wall=inquiry.wall, source="told", text=plan.text)
        with self.means.timer.span("notes"):
            outdated = self.means.told.replaced_by(plan.text)
        # The earlier words stay in the history, so a wrong replacement loses nothing.
        replacing = " It replaces your earlier note." if outdated else ""
        no_alert = ' I will not speak up about it, unless you say "remind me" and when.' if plan.to_do else ""
        return Findings(
            quoted=[said],
            statement=f"Noted: {phrasing.quote(plan.text)}{replacing}{no_alert}",
            deed=Noting(note, tuple(each.id for each in outdated)),
            drew_on=self.means.store.notes.drew_on(outdated),
        )


class ListNotes(Talk):
    def gather(self, inquiry: Inquiry, plan: Plan, commission: Commission) -> Findings:
        period = plan.timing.period
        notes = self.means.told.all(Span(period.start, period.end) if period else Span())
        if not notes:
            return Findings(statement=f"You made no notes {period.said}." if period else _NONE_KEPT)
        newest = notes[::-1][:_READ_OUT]
        count = "one note" if len(notes) == 1 else f"{len(notes)} notes"
        opening = f"You made {count} {period.said}" if period else f"You have {count}"
        if len(notes) > _READ_OUT:
            opening += f". The newest {_READ_OUT} are"
        return Findings(
            quoted=[evidence_of(note, self.means.store) for note in newest],
            statement=f"{opening}: {' '.join(phrasing.quote(note.text) for note in newest)}",
            drew_on=self.means.store.notes.drew_on(newest),
        )


class DeleteNote(Talk):
    """In any doubt it reads the note out and asks. That exchange then goes with the note."""

    def gather(self, inquiry: Inquiry, plan: Plan, commission: Commission) -> Findings:
        notes = self.means.told.all()
        confirm = phrasing.how_to_confirm(is_hands_free=self.means.is_hands_free)
        of_the_heard = f" {_ONLY_BY_TIME}" if self.means.hears else ""
        if not notes:
            return Findings(statement=_NONE_KEPT + of_the_heard)
        if plan.everything:
            question = f"Delete all your notes, for good? You have {len(notes)}. {confirm}"
            return Findings(statement=question, offer=Offer(notes=tuple(note.id for note in notes)))
        meant, is_clear = self._meant_by(plan, notes)
        if meant is None:
            return Findings(statement=_NOT_FOUND + of_the_heard)
        if is_clear:
            return Findings(statement="I have deleted that note.", deed=DeletingNotes((meant.id,)))
        return Findings(
            quoted=[evidence_of(meant, self.means.store)],
            statement=f'Delete the note "{meant.text}"? {confirm}',
            offer=Offer(notes=(meant.id,)),
            drew_on=self.means.store.notes.drew_on([meant]),
        )

    def _meant_by(self, plan: Plan, notes: list[Note]) -> tuple[Note | None, bool]:
        """The likeliest note, and whether there can be no doubt of it."""
        if plan.text:
            match = self.means.told.best_for(plan.text)
            if match is None or match.likeness < _ON_THAT_TOPIC:
                return None, False
            on_the_topic = [note for note in notes if topic_of(plan.text) <= topic_of(note.text)]
            return match.note, on_the_topic == [match.note]
        if plan.timing.order == "first":
            return notes[0], False
        last = self.means.store.history.last()
        just_said = [evidence.text for evidence in last.answer.evidence] if last else []
        quoted = [note for note in notes if just_said == [note.text]]
        if quoted and not plan.timing.order:
            return quoted[-1], True
        return notes[-1], plan.timing.order == "last"
