"""The parent's loop from capture to the store. It gives each sample its stream time and its gaze."""

import threading
from collections import deque
from collections.abc import Callable

import numpy as np

from wearbuddy.live.sample_queue import Sample, SampleQueue
from wearbuddy.perception.perception import RingSlot
from wearbuddy.runtime.recorder import Recorder
from wearbuddy.sources.frame import Point
from wearbuddy.sources.gaze import GazeTrack
from wearbuddy_models.errors import WearbuddyError

_GAZE_SAMPLES = 2000


class Intake:
    """`gaze` is a track that was recorded with the source. Gaze that a client pushes takes its place.

    A sample's own comes before either.
    """

    def __init__(self, samples: SampleQueue, recorder: Recorder, gaze: GazeTrack | None) -> None:
        self._samples = samples
        self._recorder = recorder
        self._recorded_gaze = gaze
        self._pushed_gaze: deque[tuple[float, float, float]] = deque(maxlen=_GAZE_SAMPLES)

    def add_gaze(self, point: Point, captured: float) -> None:
        recorder = self._recorder
        if recorder.origin is not None and captured >= recorder.fence:
            self._pushed_gaze.append((captured - recorder.origin, *point))

    def drop_gaze(self) -> None:
        self._pushed_gaze.clear()

    def run(self, can_perceive: Callable[[], bool], stopping: threading.Event) -> None:
        while not stopping.is_set():
            self._samples.wait_for_sample()
            if can_perceive():
                self._samples.hand_over(self._store)
            else:
                self._recorder.expect_gap("perception restarted")
                stopping.wait(0.05)

    def _store(self, sample: Sample) -> bool:
        assert self._recorder.origin is not None
        t = round(sample.captured - self._recorder.origin, 3)
        pushed = sorted(self._pushed_gaze.copy())
        track = GazeTrack(np.array(pushed)) if pushed else self._recorded_gaze
        gaze = sample.gaze or (track.at(t, sample.size) if track else None)
        try:
            return self._recorder.take(t, RingSlot(sample.number), gaze)
        except WearbuddyError:  # the recorder has logged it, and `status` shows it
            return False
