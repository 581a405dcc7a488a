"""Follows taught things through the stream: where each was left, and new views of it for the bank."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

from wearbuddy.background.tasks import Product, Progress
from wearbuddy.bank.lessons import bank_jpeg, is_mostly_a_person
from wearbuddy.bank.likeness import Likeness, Match, noun_of
from wearbuddy.errors import Unfinished
from wearbuddy.evidence.lookout import FOLLOWING, Lookout
from wearbuddy.host.jobs import AnswerJob
from wearbuddy.host.runner import Caller, JobRunner
from wearbuddy.language.alerts import thing_in
from wearbuddy.language.phrasing import to_wearer
from wearbuddy.records.subjects import MAX_DESCRIPTOR, Anchor, Subject
from wearbuddy.search.places import Places, with_surroundings
from wearbuddy.search.resting import RestingPlaces
from wearbuddy.search.sighting import Sighting
from wearbuddy.skills.answerer import AnswerPrompt
from wearbuddy.skills.describing import describe
from wearbuddy.store.bank_rows import Footage, Grown
from wearbuddy.store.frames import FrameRef
from wearbuddy.store.sensed import Reached
from wearbuddy.store.spans import StreamSpan
from wearbuddy.store.tables import Tables
from wearbuddy.store.thing_rows import Whereabouts
from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.prompt import Box, LanguageModel, Picture

_WINDOW_SECONDS = 10.0
_FIRST_REACH_SECONDS = 120.0  # back from when the first thing is taught
_LOOKS = 3  # careful ones, for one thing in one window
_PUT_DOWN_SECONDS = 30.0  # after it was last seen in the hand
_STAYED_SECONDS = 60.0

_MOST_WORDS = 25
_A_PLACE = r"(?i)\b(?:on top of|next to|in front of|on|in|inside|under|by|at|beside|near|behind) [^.,!?]{1,60}"

_MOST = 12  # views that one subject takes from the stream
_APART_SECONDS = 600.0
# Of the way from "the same thing" to identical.
_CONFIDENT = 0.25
_THE_SAME_VIEW = 0.5


@dataclass(frozen=True)
class PlaceFinder:
    runner: JobRunner
    places: Places
    resting: RestingPlaces

    def place_of(self, subject: Subject, frame: FrameRef, box: Box, cancel: Cancellation, *, is_held: bool) -> str:
        """Such as "on the desk by the window in the office". Any part may be missing."""
        noun = thing_in(noun_of(subject))
        picture = Picture(frame.id)
        parts = []
        if not is_held:
            caller = Caller(cancel, on_device=True)  # nobody asked, so nothing leaves for it
            question = f"Where is the {noun}?"
            self.runner.run(AnswerJob(brief=AnswerPrompt(question, (picture,), subject=noun)), caller)
            surfaces = re.findall(_A_PLACE, "".join(to_wearer([caller.utterance.reply], _MOST_WORDS, question)))
            parts += [surface[0].lower() + surface[1:] for surface in surfaces[:1]]
        room = self.places.kind_of([frame])
        boxed = Sighting(frame, "active", box=box, is_boxed=True)
        neighbour = "" if is_held else self.resting.of(noun, boxed, room).neighbour
        return " ".join([*parts, *with_surroundings(" ".join(parts), neighbour, room)])


@dataclass(frozen=True)
class BankGrower:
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


class ThingTracker:
    name = "Following taught things"
    module = "bank"
    in_order = True

    def __init__(self, lookout: Lookout, placing: PlaceFinder, growing: BankGrower | None) -> None:
        self._lookout = lookout
        self._store = lookout.store
        self._placing = placing
        self._growing = growing
        self._window: StreamSpan | None = None
        self._found: dict[str, list[Whereabouts | Grown]] = {}  # in that window, by subject

    def due(self, progress: Progress) -> Iterator[StreamSpan]:
        recording = progress.recording
        if recording is None or "object" not in self._store.bank.names().values():
            return
        first = self._first_waiting(recording, progress.until_t)
        while first and first.t + _WINDOW_SECONDS <= progress.until_t:
            end_t = first.t + _WINDOW_SECONDS
            yield StreamSpan(recording, first.t, end_t)
            first = self._store.frames.first_after(recording, end_t)

    def do(self, target: StreamSpan, cancel: Cancellation) -> Product:
        """One subject a step, so that an interruption loses little."""
        if self._window != target:
            self._window = target
            self._found = {}
        store = self._store
        frames = store.frames.within(store.recordings.wall_span(target), recording=target.recording)
        waiting = [name for name, kind in store.bank.names().items() if kind == "object" and name not in self._found]
        if waiting:
            self._found[waiting[0]] = self._follow(store.bank.subject(waiting[0]), frames, cancel)
        if len(waiting) > 1:
            raise Unfinished
        found = [each for own in self._found.values() for each in own]
        return [*found, Reached(FOLLOWING, target.recording, frames[-1].t if frames else target.end_t)]

    def reset(self) -> None:
        self._window = None
        self._found = {}

    def _first_waiting(self, recording: int, until_t: float) -> FrameRef | None:
        frames = self._store.frames
        done = self._store.sensed.until(FOLLOWING, recording)
        if done >= 0 or not math.isfinite(until_t):
            return frames.first_after(recording, done)
        # In whole steps, so that the first window stays the same while it is worked on.
        reach = _FIRST_REACH_SECONDS * (until_t // _FIRST_REACH_SECONDS - 1)
        return frames.last_by(recording, reach) or frames.first_after(recording, done)

    def _follow(self, subject: Subject, frames: list[FrameRef], cancel: Cancellation) -> list[Whereabouts | Grown]:
        sighted = self._last_sighting(subject, frames, cancel) if subject.active else None
        if sighted is None:
            return []
        frame, match = sighted
        grown = self._growing.from_sighting(subject, frame, match, cancel) if self._growing else None
        return [self._whereabouts(subject, frame, match, cancel), *([grown] if grown else [])]

    def _last_sighting(
        self, subject: Subject, frames: list[FrameRef], cancel: Cancellation
    ) -> tuple[FrameRef, Match] | None:
        """The most promising frames get a careful look, the newest first."""
        lookout = self._lookout
        reference = lookout.likeness.reference(subject, cancel)
        promises = {
            frame: lookout.promise_of_taught(regions, reference)
            for frame in frames
            if (regions := lookout.regions(frame)) is not None and self._store.segments.is_whole(frame.id)
        }
        promising = [frame for frame, promise in promises.items() if promise >= 1]
        best = sorted(promising[:-1], key=lambda frame: (-promises[frame], -frame.t))[: _LOOKS - 1]
        for frame in sorted([*best, *promising[-1:]], key=lambda frame: -frame.t):
            if match := lookout.confirm_taught(subject, reference, frame, cancel):
                return frame, match
        return None

    def _whereabouts(self, subject: Subject, frame: FrameRef, match: Match, cancel: Cancellation) -> Whereabouts:
        """The moment at which a thing left the hand stays its evidence, for as long as it lies there."""
        box = match.picture.box
        held = self._lookout.is_held(box, frame, cancel)
        last = self._store.whereabouts.last(subject.name)
        since = frame.wall - last.until_wall if last and last.frame_ref.recording == frame.recording else math.inf
        if last and since <= _STAYED_SECONDS and not held and self._lies_there_still(last, frame, box):
            return last.model_copy(update={"until_t": frame.t})
        return Whereabouts(
            subject=subject.name,
            frame=frame.id,
            t=frame.t,
            until_t=frame.t,
            wall=frame.wall,
            box=box,
            place=self._placing.place_of(subject, frame, box, cancel, is_held=held),
            held=held,
            put_down=bool(last and last.held) and not held and since <= _PUT_DOWN_SECONDS,
        )

    def _lies_there_still(self, last: Whereabouts, frame: FrameRef, box: Box) -> bool:
        """All views of one room can be alike, so the thing must also be in the same part of the picture."""
        is_in_place = box.common_area(last.box) > 0
        return not last.held and is_in_place and self._lookout.tiers.same_view(last.frame_ref, frame)
