"""Follows the taught things through a recording: where each was left, and new views of it for the bank."""

import math
from collections.abc import Iterator

from wearbuddy.bank.likeness import Match
from wearbuddy.errors import Unfinished
from wearbuddy.reasoning.chores import Product, Progress
from wearbuddy.reasoning.noticing.growing import Growing
from wearbuddy.reasoning.noticing.lookout import Lookout
from wearbuddy.reasoning.noticing.placing import Placing
from wearbuddy.records.subjects import Subject
from wearbuddy.store.bank_rows import Grown
from wearbuddy.store.frames import FrameRef
from wearbuddy.store.sensed import Reached
from wearbuddy.store.spans import StreamSpan
from wearbuddy.store.whereabouts_rows import Whereabouts
from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.prompt import Box

FOLLOWING = "following"  # its name among the senses
_WINDOW_SECONDS = 10.0
_FIRST_REACH_SECONDS = 120.0  # back from when the first thing is taught
_LOOKS = 3  # careful ones, for one thing in one window
_PUT_DOWN_SECONDS = 30.0  # after it was last seen in the hand
_STAYED_SECONDS = 60.0


class Following:
    name = "Following taught things"
    module = "bank"
    in_order = True

    def __init__(self, lookout: Lookout, placing: Placing, growing: Growing | None) -> None:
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
