"""Plays a recording through a pipeline, asking each question at its time and before any later frame."""

import logging
import math
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from wearbuddy.capture.frame import Frame
from wearbuddy.capture.gaze import GazeTrack
from wearbuddy.capture.recording import Recording
from wearbuddy.records import Answer, Question
from wearbuddy.runtime.pipeline import Pipeline
from wearbuddy_models.cancellation import Cancellation, Cancelled

log = logging.getLogger(__name__)

_MAX_LAG_SECONDS = 3.0


class Player:
    """Unless `realtime`, due background jobs finish before the clock advances, so that a replay is repeatable."""

    def __init__(
        self,
        pipeline: Pipeline,
        *,
        realtime: bool = False,
        gaze: GazeTrack | None = None,
        progress: Callable[[float], None] | None = None,
    ) -> None:
        self._pipeline, self._realtime, self._progress = pipeline, realtime, progress
        self._gaze, self._origin = gaze, 0.0
        self.dropped = 0

    def play(
        self,
        recording: Recording,
        questions: Sequence[Question] = (),
        until: float = math.inf,
        started: float | None = None,
    ) -> Iterator[tuple[int, Answer]]:
        """Yields each answer, in order of time, with its question's place in `questions`."""
        pipeline = self._pipeline
        waiting = deque(sorted(enumerate(questions), key=lambda entry: entry[1].at))
        moments = [question.at for question in questions] + ([until] if until < math.inf else [])
        for number, frame in enumerate(self._decode(recording, moments)):
            if frame.t > until:
                break
            if not number:
                pipeline.begin(str(recording.path), started)
                self._origin = time.monotonic()
            while waiting and waiting[0][1].at < frame.t:
                yield self._ask(*waiting.popleft())
            self._show(frame, waiting[0][1].at if waiting else math.inf)
        for entry in waiting:
            yield self._ask(*entry)
        if self.dropped:
            log.warning("%d frames were dropped to keep up with real time.", self.dropped)

    def _decode(self, recording: Recording, moments: list[float]) -> Iterator[Frame]:
        frames = recording.frames(self._pipeline.settings.fps, moments)
        while True:
            with self._pipeline.timer.span("decode"):
                frame = next(frames, None)
            if frame is None:
                return
            yield frame

    def _show(self, frame: Frame, next_question: float) -> None:
        pipeline = self._pipeline
        if self._realtime:
            self._idle(frame.t, next_question)
            asked_about = next_question - frame.t < 1 / pipeline.settings.fps
            if self._clock() - frame.t > _MAX_LAG_SECONDS and not asked_about:
                self.dropped += 1
                return
        with pipeline.timer.span("convert"):
            image = frame.load()
        pipeline.observe(frame.t, image, self._gaze.at(frame.t, frame.size) if self._gaze else None)
        if not self._realtime:
            pipeline.settle()
        if self._progress:
            self._progress(frame.t)

    def _ask(self, place: int, question: Question) -> tuple[int, Answer]:
        if not self._realtime:
            return place, self._pipeline.ask(question)
        self._idle(question.at, question.at)
        return place, self._pipeline.ask(question, arrived=self._origin + question.at)

    def _clock(self) -> float:
        return time.monotonic() - self._origin

    def _idle(self, until: float, next_question: float) -> None:
        """Works in the background until stream time `until`. A frame waits for a job; a question stops it."""
        cancel = Cancellation()
        alarm = threading.Timer(min(next_question - self._clock(), threading.TIMEOUT_MAX), cancel.cancel)
        alarm.start()
        try:
            with suppress(Cancelled):
                while self._clock() < until and self._pipeline.work(cancel):
                    pass
        finally:
            alarm.cancel()
        time.sleep(max(0.0, until - self._clock()))
