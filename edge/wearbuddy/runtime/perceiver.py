"""The perceive owner: every encoder, the gate and DBSCAN. It alone writes the rings."""

import io
from functools import cached_property

from PIL import Image

from wearbuddy.capture.gaze import Point
from wearbuddy.memory.entries import Observation
from wearbuddy.memory.gate import Gate
from wearbuddy.memory.reader import StoreReader
from wearbuddy.memory.rings import Rings
from wearbuddy.memory.semi_active import SemiActiveWindow
from wearbuddy.settings import Settings
from wearbuddy.telemetry.timing import Timer
from wearbuddy_models.arrays import Array, Floats
from wearbuddy_models.bundle import Bundle
from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.encoders import IndexEncoder, Placement, VisionTower
from wearbuddy_models.prompt import Picture

_JPEG_QUALITY = 90


class Perceiver:
    def __init__(self, settings: Settings, bundle: Bundle, rings: Rings, store: StoreReader, timer: Timer) -> None:
        self._settings, self._bundle, self._rings, self._store, self._timer = settings, bundle, rings, store, timer
        self._placement = Placement(settings.backend, settings.threads, settings.precision)
        self.index = IndexEncoder(bundle, self._placement)
        self.start_afresh()

    @cached_property
    def tower(self) -> VisionTower:
        return VisionTower(self._bundle, self._placement)

    def start_afresh(self) -> None:
        """Drops all that is held of earlier frames, as a new recording needs."""
        index = self._bundle.manifest.index
        self._gate = Gate(index.calibration.novelty, self._settings.keyframe_gap_seconds)
        self._window = SemiActiveWindow(self._settings, index, self._rings)
        self._rings.embeddings.clear()
        self._rings.clusters.clear()

    def observe(self, frame: int, t: float, image: Image.Image, gaze: Point | None = None) -> Observation:
        with self._timer.span("resize"):
            pixels = self.index.resize(image)
        with self._timer.span("index encoder"):
            vectors = self.index.embed_pixels(pixels)
        with self._timer.span("gate"):
            keyframe = self._gate.judge(t, pixels, vectors[0]) == "keyframe"
        with self._timer.span("ring"):
            record = self._rings.embeddings.blank()
            record["frame"], record["t"], record["vectors"] = frame, t, vectors
            self._rings.embeddings.write(record)
        with self._timer.span("dbscan"):
            self._window.add(frame, t, vectors[0])
        with self._timer.span("jpeg"):
            image.save(jpeg := io.BytesIO(), "JPEG", quality=_JPEG_QUALITY, comment=b"")
        return Observation(frame, t, jpeg.getvalue(), vectors, keyframe, gaze)

    def embed_text(self, text: str) -> Floats:
        with self._timer.span("text encoder"):
            return self.index.embed_text(text)

    def visual_tokens(self, picture: Picture, cancel: Cancellation) -> Array:
        """A picture passes through the tower once, for as long as the token ring holds it."""
        if (tokens := self._rings.visual_tokens(picture)) is not None:
            return tokens
        with self._timer.span("vision tower"):
            return self._rings.keep_visual_tokens(picture, self.tower.encode(self._store.image(picture), cancel))
