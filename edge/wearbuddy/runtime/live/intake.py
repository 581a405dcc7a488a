"""The parent's loop from capture to the store, with the care of the clock and the disk."""

import logging
import shutil
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import numpy as np

from wearbuddy.capture.gaze import GazeTrack, Point
from wearbuddy.clock import boot_id, uptime
from wearbuddy.errors import StoreError
from wearbuddy.memory.frame_ring import SLOTS
from wearbuddy.memory.schema import frame_id
from wearbuddy.memory.store import Store
from wearbuddy.runtime.live.notes import Sample, SourceState
from wearbuddy.runtime.live.supervisor import Worker
from wearbuddy.settings import Settings
from wearbuddy.telemetry.timing import Timer
from wearbuddy_models.errors import WearbuddyError

log = logging.getLogger(__name__)

_RESERVE_BYTES = 256 << 20  # left free for answers, and for the rewriting that forgetting needs
_GAZE_SAMPLES = 2000
_CLOCK_STEP = 1.0


class Intake:
    """Samples wait in a queue as short as the frame ring. What falls out of it is counted as dropped."""

    def __init__(self, settings: Settings, store: Store, timer: Timer, gaze: GazeTrack | None) -> None:
        self._settings, self._store, self._timer, self._gaze = settings, store, timer, gaze
        self.stored = self.dropped = self.thinned = 0
        self.source, self.disk_problem = SourceState("connecting"), ""
        self.recording: int | None = None
        self.origin = uptime()
        self.arrivals: deque[float] = deque(maxlen=30)
        self._gap_reason = ""
        self._waiting: deque[Sample] = deque(maxlen=SLOTS)
        self._pushed_gaze: deque[tuple[float, float, float]] = deque(maxlen=_GAZE_SAMPLES)
        self._changed, self._taking = threading.Condition(), threading.Lock()
        self._heard = self._settled = -1  # numbers in the frame ring
        self._boot, self._booted = boot_id(), 0.0
        self._patience = 0.0

    def begin(self, source: str, encoder: str) -> None:
        self.origin = uptime()
        self.recording = self._store.begin_recording(source, time.time(), encoder, (self._boot, self.origin))
        self.watch_clock()

    def wall(self) -> float:
        """Now, as the store dates it."""
        return self._store.starts()[self.recording or 0] + uptime() - self.origin

    def hear(self, note: Sample | SourceState) -> None:
        with self._changed:
            if isinstance(note, SourceState):
                self.source = note
                self.expect_gap(note.reason)
                return
            self.dropped += len(self._waiting) == SLOTS
            self._waiting.append(note)
            self._heard = note.number
            self._changed.notify_all()

    def expect_gap(self, reason: str) -> None:
        self._gap_reason = self._gap_reason or reason

    def add_gaze(self, point: Point) -> None:
        self._pushed_gaze.append((uptime() - self.origin, *point))

    def catch_up(self, seconds: float) -> None:
        """Waits until the frames captured so far are in the store."""
        with self._changed:
            wanted = self._heard
            self._changed.wait_for(lambda: self._settled >= wanted, seconds)

    @contextmanager
    def held(self) -> Iterator[None]:
        """Nothing is stored inside the block, and what was captured before its end never is."""
        with self._taking:
            try:
                yield
            finally:
                with self._changed:
                    self._waiting.clear()
                    self._pushed_gaze.clear()
                    self._settled = self._heard
                    self._changed.notify_all()

    @contextmanager
    def giving_way(self) -> Iterator[None]:
        """Inside the block a frame waits up to one sampling interval, so that a question has the cores to itself."""
        self._patience = min(1.0, 1 / self._settings.fps)
        try:
            yield
        finally:
            with self._changed:
                self._patience = 0.0
                self._changed.notify_all()

    def run(self, perceive: Worker, stopping: threading.Event) -> None:
        while not stopping.is_set():
            with self._changed:
                if self._changed.wait_for(lambda: self._waiting, 0.25):
                    due = self._waiting[0].captured + self._patience
                    self._changed.wait_for(lambda: not self._patience, min(due - uptime(), self._patience))
            if not perceive.ready:
                self.expect_gap("perception restarted")
                stopping.wait(0.05)
                continue
            with self._taking:
                with self._changed:
                    sample = self._waiting.popleft() if self._waiting else None
                if sample:
                    taken = False
                    with suppress(WearbuddyError):  # logged where it arises
                        taken = self._take(sample, perceive)
                    with self._changed:
                        self.dropped += not taken
                        self._settled = sample.number
                        self._changed.notify_all()

    def watch_clock(self) -> None:
        booted = time.time() - uptime()
        if abs(booted - self._booted) > _CLOCK_STEP:
            if self._booted:
                log.info("The clock stepped by %+.0f s. The recording's times follow it.", booted - self._booted)
            self._store.anchor(self._boot, booted)
            self._booted = booted

    def _take(self, sample: Sample, perceive: Worker) -> bool:
        assert self.recording is not None
        t, last = round(sample.captured - self.origin, 3), self.arrivals[-1] if self.arrivals else None
        if last is not None and t <= last:
            return False
        try:
            self._make_room()
            pushed = [*self._pushed_gaze]
            track = GazeTrack(np.array(pushed)) if pushed else self._gaze
            frame = frame_id(self.recording, sample.number)
            seen = perceive.call("observe", sample.number, frame, t, track and track.at(t, sample.size))
            if seen is None:
                return False
            with self._timer.span("store"):
                self._store.add_frame(seen)
                if last is not None and t - last > self._settings.stale_seconds:
                    self._store.add_gap(self.recording, last, t, self._gap_reason or "no frames arrived")
        except StoreError as error:
            if not self.disk_problem:
                log.warning("Storing is paused. %s", error)
            self.disk_problem = str(error)
            self.expect_gap("the disk was full")
            raise
        if self.disk_problem:
            log.info("Storing has resumed.")
        self.disk_problem = self._gap_reason = ""
        self.arrivals.append(t)
        self.stored += 1
        return True

    def _make_room(self) -> None:
        disk = shutil.disk_usage(self._store.folder)
        if disk.free < min(_RESERVE_BYTES, disk.total // 20):
            raise StoreError(f"The disk under {self._store.folder} is full. Free some space, or lower quota_gb.")
        if self._store.bytes_used > self._settings.quota_gb * 1e9 and (count := self._store.thin()):
            self.thinned += count
            log.warning(
                "The memory reached its quota of %g GB, so %d old frames were thinned out.",
                self._settings.quota_gb,
                count,
            )
