"""The capture owner. It keeps the source's newest frame, writes samples to the frame ring, and notes each one."""

import logging
import math
import threading
from contextlib import closing

import av
from PIL import Image

from wearbuddy.capture.frame import Frame
from wearbuddy.capture.live import STALL_SECONDS, live_frames
from wearbuddy.capture.sources import Source, redact
from wearbuddy.clock import uptime
from wearbuddy.errors import InputError
from wearbuddy.memory.frame_ring import FrameRing
from wearbuddy.runtime.live.channel import Call, Channel
from wearbuddy.runtime.live.notes import Sample, SourceState
from wearbuddy.telemetry.timing import Timer

log = logging.getLogger(__name__)

_MAX_BACKOFF = 8.0
_STUCK_SECONDS = 4 * STALL_SECONDS


class Capturing:
    def __init__(self, parent: Channel, timer: Timer, source: Source, fps: float, frames: FrameRing) -> None:
        self._parent, self._timer, self._source, self._fps, self._frames = parent, timer, source, fps, frames
        self._lock, self._stop = threading.Lock(), threading.Event()
        self._reader: threading.Thread | None = None
        self._newest: Frame | None = None
        self._origin, self._interval, self._progress = 0.0, -math.inf, math.inf
        self._state: SourceState | None = None
        self._slowdown = 1
        self._stop.set()

    def backends(self) -> dict[str, str]:
        return {"decode": "GStreamer" if self._source.kind == "gstreamer" else "FFmpeg"}

    def tend(self, _call: Call, origin: float, wanted: bool, slowdown: int) -> None:
        """Called each second and at each pause, so that a new process takes up where the last one was."""
        self._origin, self._slowdown = origin, slowdown
        if not wanted:
            self.release()
        elif self._stop.is_set():
            self._stop, self._state = threading.Event(), None
            if self._source.kind != "push":
                self._reader = threading.Thread(target=self._read, args=(self._stop,), daemon=True)
                self._reader.start()
        elif uptime() - self._progress > max(_STUCK_SECONDS, 3 / self._fps):  # in a driver, where no timeout reaches
            log.warning("%r has stalled.", self._source)
            self._parent.hang_up()

    def push(self, _call: Call, image: Image.Image, captured: float) -> bool:
        return self._offer(Frame(captured, image.size, lambda: image), self._stop)

    def grab(self, _call: Call) -> None:
        """Samples the newest frame out of turn."""
        with self._lock:
            self._publish()

    def forget(self, _call: Call) -> None:
        with self._lock:
            self._newest = None
            self._frames.ring.clear()

    def release(self) -> None:
        with self._lock:
            self._stop.set()
            self._newest, self._progress = None, math.inf
        if self._reader:
            self._reader.join(1.2)
            self._reader = None

    def _read(self, stop: threading.Event) -> None:
        backoff = 0.0
        while not stop.wait(backoff):
            self._progress, reason = uptime(), "the stream ended"
            try:
                with closing(live_frames(self._source, self._origin, self._fps, stop)) as frames:
                    for frame in frames:
                        if stop.is_set():
                            return None
                        self._progress, backoff = uptime(), 0.0
                        self._tell(SourceState("live"))
                        self._offer(frame, stop)
                if self._source.kind == "file" and not stop.is_set():
                    self._progress = math.inf
                    return self._tell(SourceState("ended", "the file ended"))
            except av.ExitError:
                reason = f"no frame for {STALL_SECONDS:.0f} s"
            except (av.FFmpegError, OSError, InputError) as error:
                reason = getattr(error, "strerror", None) or str(error)
            if not stop.is_set():
                self._tell(SourceState("lost", redact(reason)))
            backoff = min(2 * backoff + 0.25, _MAX_BACKOFF)
        return None

    def _tell(self, state: SourceState) -> None:
        if state != self._state:
            if state.name == "lost":
                log.warning("%r is lost: %s. Reconnecting.", self._source, state.reason)
            else:
                log.info("%r %s.", self._source, "is live" if state.name == "live" else "has ended")
            self._state = state
            self._parent.note(("capture", state))

    def _offer(self, frame: Frame, stop: threading.Event) -> bool:
        """True if it is the first frame of its sampling interval."""
        interval = math.floor((frame.t - self._origin) * self._fps + 1e-6)
        with self._lock:
            if stop.is_set():
                return False
            self._newest = frame
            if interval < self._interval + self._slowdown:
                return False
            self._interval = interval
            self._publish()
            return True

    def _publish(self) -> None:
        if frame := self._newest:
            self._newest = None
            with self._timer.span("decode"):
                number = self._frames.write(frame.load())
            self._parent.note(("capture", Sample(number, frame.t, frame.size)))
