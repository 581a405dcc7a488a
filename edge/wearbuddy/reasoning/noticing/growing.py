"""Lets a confident sighting of a taught thing confirm one of its entries, or add a view."""

from dataclasses import dataclass

from wearbuddy.bank.lessons import bank_jpeg
from wearbuddy.bank.likeness import Likeness, Match, noun_of
from wearbuddy.bank.people import is_mostly_a_person
from wearbuddy.records.subjects import MAX_DESCRIPTOR, Anchor, Subject
from wearbuddy.skills.describing import describe
from wearbuddy.store.bank_rows import Footage, Grown
from wearbuddy.store.frames import FrameRef
from wearbuddy.store.tables import Tables
from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.prompt import LanguageModel

_MOST = 12  # views that one subject takes from the stream
_APART_SECONDS = 600.0
# Of the way from "the same thing" to identical.
_CONFIDENT = 0.25
_THE_SAME_VIEW = 0.5


@dataclass(frozen=True)
class Growing:
    store: Tables
    likeness: Likeness
    describer: LanguageModel

    def from_sighting(self, subject: Subject, frame: FrameRef, match: Match, cancel: Cancellation) -> Grown | None:
        """A view is held against what the wearer taught, and never against other views, so the bank cannot drift."""
        taught = subject.as_taught()
        if not taught.active or not self._has_room(subject, frame):
            return None
        likeness = self.likeness
        noun = noun_of(subject)
        signature = likeness.signature(match.picture, noun, cancel)
        if signature @ likeness.reference(taught, cancel) < self._beyond_same(_CONFIDENT):
            return None
        if is_mostly_a_person(likeness.encoder, likeness.encoder.embed_picture(match.picture, cancel)[0]):
            return None
        alike = {entry: float(signature @ likeness.of_entry(entry, noun, cancel)) for entry in subject.active}
        likest = max(alike, key=alike.__getitem__)
        repeats = alike[likest] >= self._beyond_same(_THE_SAME_VIEW)
        # Always in its own words: the entry's may come from a clip that is later forgotten.
        descriptor = describe(self.describer, match.picture, cancel)[:MAX_DESCRIPTOR]
        seen = Anchor(clip=0, type="owned_object", descriptor=descriptor, frames=(frame.id,), box=match.picture.box)
        footage = Footage((bank_jpeg(self.store.image(match.picture)),), cut_from=frame.moment)
        return Grown(subject.name, footage, likeness.signed(seen, noun, cancel), likest.id if repeats else None)

    def _has_room(self, subject: Subject, frame: FrameRef) -> bool:
        grown = [clip for clip in subject.clips if clip.grown]
        spans = [span for clip in grown for span in self.store.provenance.of("bank_clips", clip.id)]
        is_a_new_occasion = all(
            abs(frame.wall - self.store.recordings.wall_span(span).end) >= _APART_SECONDS for span in spans
        )
        return len(grown) < _MOST and is_a_new_occasion

    def _beyond_same(self, share: float) -> float:
        return self.likeness.same + share * (1 - self.likeness.same)
