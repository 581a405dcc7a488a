"""Stage II for a small model, which says yes to every lookalike: embeddings of the entries' evidence decide."""

import numpy as np

from wearbuddy.bank.entries import Entry, Subject
from wearbuddy.bank.likeness import Likeness, Match, noun_of
from wearbuddy.bank.queries import BankQuery, Judgement, in_words
from wearbuddy.bank.scored_building import wearer_views
from wearbuddy.reasoning.answering import Answerer, Brief
from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.prompt import Picture

_FRAMES_SEARCHED = 2
_WEARER_CUES = 3
_DESCRIBED = 2.0  # times the score for "seen": a whole descriptor fits


def _ids(entries: list[Entry]) -> tuple[str, ...]:
    return tuple(entry.id for entry in entries)


class ScoredJudge:
    def __init__(self, likeness: Likeness, answerer: Answerer) -> None:
        self._likeness, self._answerer = likeness, answerer

    def judge(self, query: BankQuery, cancel: Cancellation) -> Judgement:
        if query.task in ("person_relation", "routine_qa"):
            return self._explain(query, cancel)
        if query.evidence == "none":
            return self._by_descriptors(query, cancel)
        if query.task == "routine_error":
            return self._check_routine(query, cancel)
        return self._check_wearer(query, cancel) if query.task == "wearer_id" else self._identify(query, cancel)

    def _best_match(self, subject: Subject, frames: tuple[int, ...], cancel: Cancellation) -> Match:
        likeness, reference = self._likeness, self._likeness.reference(subject, cancel)
        likeliest = sorted(
            frames, key=lambda frame: -(likeness.encoder.embed_picture(Picture(frame), cancel) @ reference).max()
        )
        matches = [likeness.find(frame, reference, noun_of(subject), cancel) for frame in likeliest[:_FRAMES_SEARCHED]]
        return max(matches, key=lambda match: match.similarity)

    def _identify(self, query: BankQuery, cancel: Cancellation) -> Judgement:
        matches = [(subject, self._best_match(subject, query.frames, cancel)) for subject in query.subjects]
        subject, match = max(matches, key=lambda each: each[1].similarity)
        found, box = match.similarity >= self._likeness.same, match.picture.box
        if query.task == "object_box":
            answer = (
                f"It is {in_words(box)}."
                if found
                else f"I do not see {subject.spoken}. The closest is {in_words(box)}."
            )
        elif found:
            answer = f"Yes, that is {subject.spoken}."
        else:
            answer = (
                f"No, I do not see {subject.spoken} there."
                if len(matches) == 1
                else "No, that is none that you taught me."
            )
        return Judgement(
            answer=answer,
            verdict="yes" if found else "no",
            frame=match.picture.frame,
            box=box if found or query.task == "object_box" else None,
            decisive=_ids(subject.active),
            requested=_ids(query.entries),
        )

    def _check_wearer(self, query: BankQuery, cancel: Cancellation) -> Judgement:
        """Behaviour entries are left out: whole frames show the room, which any wearer would see."""
        likeness, entries = self._likeness, [entry for entry in query.entries if entry.type != "behaviour"]
        views = [
            (type_, likeness.encoder.embed_picture(view, cancel)[0])
            for type_, view in wearer_views(query.frames, likeness, cancel)
        ]
        scores = {
            entry.id: max(
                (
                    float(vector @ likeness.of_entry(entry, None, cancel))
                    for type_, vector in views
                    if type_ == entry.type
                ),
                default=0.0,
            )
            for entry in entries
        }
        best = sorted(scores, key=lambda id_: -scores[id_])[:_WEARER_CUES]
        same = bool(best) and np.mean([scores[id_] for id_ in best]) >= likeness.same
        return Judgement(
            answer="Yes, it looks like you." if same else "No, it does not look like you.",
            verdict="yes" if same else "no",
            decisive=tuple(id_ for id_ in scores if id_ in best or scores[id_] >= likeness.same),
            requested=_ids(entries),
        )

    def _check_routine(self, query: BankQuery, cancel: Cancellation) -> Judgement:
        """Each phase that most of the taught clips share must appear, and in its order."""
        likeness, subject = self._likeness, query.subjects[0]
        usual = [
            entry for entry in subject.active if 2 * len({a.clip for a in entry.evidence}) > len(subject.clips)
        ] or subject.active
        # A phase of one frame is a glance, which another sampling of the same routine can miss.
        usual = [entry for entry in usual if any(len(anchor.frames) > 1 for anchor in entry.evidence)] or usual
        frames = np.array([likeness.encoder.embed_picture(Picture(frame), cancel)[0] for frame in query.frames])
        reached = 0
        for phase in usual:
            shown = np.flatnonzero(frames @ likeness.of_entry(phase, None, cancel) >= likeness.same)
            if not (later := shown[shown >= reached]).size:
                fault = "did this out of order" if shown.size else "seem to have skipped this"
                return Judgement(
                    answer=f"Yes, you {fault}: {phase.descriptor}",
                    verdict="yes",
                    decisive=(phase.id,),
                    requested=_ids(usual),
                )
            reached = int(later[0])
        return Judgement(
            answer="No, I saw every phase, in order.", verdict="no", decisive=_ids(usual), requested=_ids(usual)
        )

    def _explain(self, query: BankQuery, cancel: Cancellation) -> Judgement:
        """The bank becomes notes, and the model answers from them and a frame."""
        if query.task == "routine_qa":
            frame, looked = query.frames[len(query.frames) // 2], []
            notes = [f"Usual step {number}: {entry.descriptor}" for number, entry in enumerate(query.entries, 1)]
        else:
            frame, looked = self._best_match(query.subjects[0], query.frames, cancel).picture.frame, query.entries
            places = {
                subject.name: self._best_match(subject, (frame,), cancel).picture.box for subject in query.subjects
            }
            notes = [f"{name} is {in_words(box)}." for name, box in places.items()]
        words: list[str] = []
        self._answerer.answer(
            Brief(query.question, (Picture(frame),), notes=tuple(notes), choices=query.choices), words.append, cancel
        )
        return Judgement(answer="".join(words), frame=frame, decisive=_ids(query.entries), requested=_ids(looked))

    def _by_descriptors(self, query: BankQuery, cancel: Cancellation) -> Judgement:
        encoder = self._likeness.encoder
        regions = np.concatenate([encoder.embed_picture(Picture(frame), cancel) for frame in query.frames])
        fitting = [
            e
            for e in query.entries
            if (regions @ encoder.embed_phrase(e.descriptor)).max() >= _DESCRIBED * self._likeness.seen
        ]
        yes = len(fitting) < len(query.entries) if query.task == "routine_error" else bool(fitting)
        return Judgement(answer="Yes." if yes else "No.", verdict="yes" if yes else "no", decisive=_ids(fitting))
