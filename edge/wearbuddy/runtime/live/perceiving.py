"""The perceive owner as a worker. It reads the frame ring, and serves the encoders to the others."""

from wearbuddy.capture.gaze import Point
from wearbuddy.memory.entries import Observation
from wearbuddy.memory.frame_ring import FrameRing
from wearbuddy.memory.reader import StoreReader
from wearbuddy.memory.rings import Rings
from wearbuddy.memory.schema import recording_of
from wearbuddy.runtime.live.channel import Call, Channel
from wearbuddy.runtime.perceiver import Perceiver
from wearbuddy.settings import Settings
from wearbuddy.telemetry.timing import Timer
from wearbuddy_models.arrays import Array, Floats
from wearbuddy_models.bundle import Bundle
from wearbuddy_models.cores import share_cores
from wearbuddy_models.prompt import Picture


class Perceiving:
    def __init__(
        self, _parent: Channel, timer: Timer, settings: Settings, bundle: Bundle, rings: Rings, frames: FrameRing
    ) -> None:
        self._store, self._frames = StoreReader(settings.home), frames
        restarted = bool(rings.embeddings.written)
        self._perceiver = Perceiver(settings, bundle, rings, self._store, timer)
        if not restarted:  # else frames are being lost, and the other models can load when they are needed
            self._perceiver.load()
        share_cores(settings.home / "cores.lock", settings.threads)
        self._recording: int | None = None

    def backends(self) -> dict[str, str]:
        return self._perceiver.backends()

    def observe(self, call: Call, number: int, frame: int, t: float, gaze: Point | None) -> Observation | None:
        """None if capture has overwritten the frame."""
        if self._recording != recording_of(frame):
            self._recording = recording_of(frame)
            self.forget(call)
        image = self._frames.read(number)
        return self._perceiver.observe(frame, t, image, gaze) if image else None

    def embed_phrase(self, _call: Call, text: str) -> Floats:
        return self._perceiver.embed_phrase(text)

    def embed_picture(self, call: Call, picture: Picture) -> Floats:
        return self._perceiver.embed_picture(picture, call.cancel)

    def visual_tokens(self, call: Call, picture: Picture) -> Array:
        return self._perceiver.visual_tokens(picture, call.cancel)

    def forget(self, _call: Call) -> None:
        now = self._store.newest_frame()
        self._perceiver.start_afresh(now if now and now.recording == self._recording else None)
