"""The perceive owner: every encoder, the gate and DBSCAN. It alone writes the rings."""

from collections.abc import Callable
from functools import cached_property

from PIL import Image

from wearbuddy.capture.frame import to_jpeg
from wearbuddy.capture.gaze import Point
from wearbuddy.memory.entries import FrameRef, Observation, Span
from wearbuddy.memory.gate import Gate
from wearbuddy.memory.reader import StoreReader
from wearbuddy.memory.rings import Rings
from wearbuddy.memory.semi_active import SemiActiveWindow
from wearbuddy.settings import Settings
from wearbuddy.telemetry.timing import Timer
from wearbuddy_models.arrays import Array, Floats, unit
from wearbuddy_models.bundle import Bundle
from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.encoders import IndexEncoder, VisionTower
from wearbuddy_models.prompt import Picture

_KEPT_VECTORS = 256


class Perceiver:
    def __init__(self, settings: Settings, bundle: Bundle, rings: Rings, store: StoreReader, timer: Timer) -> None:
        self._settings, self._bundle, self._rings, self._store, self._timer = settings, bundle, rings, store, timer
        self._placement, self._needs_tower = settings.encoders, None in settings.models_by_role.values()
        with timer.footprint("index encoder"):
            self.index = IndexEncoder(bundle, self._placement)
        with timer.footprint("dbscan and rings"):
            self.start_afresh()

    @cached_property
    def tower(self) -> VisionTower:
        return VisionTower(self._bundle, self._placement)

    def load(self) -> None:
        """Loads and runs every model now, so that no question waits for one and memory is claimed once."""
        blank = Image.new("RGB", (64, 64))
        if self._needs_tower:
            with self._timer.footprint("vision tower"):
                self.tower.encode(blank, Cancellation())
        with self._timer.footprint("index encoder"):
            self.index.embed_pixels(self.index.resize(blank))
        with self._timer.footprint("text encoder"):
            self.index.embed_phrase("")

    def backends(self) -> dict[str, str]:
        encoders = dict.fromkeys(("index encoder", "text encoder"), self.index.backend)
        if "tower" in vars(self) or not self._needs_tower:
            encoders["vision tower"] = self.tower.backend if self._needs_tower else "libmtmd"
        return encoders | {"dbscan": "numba", "store": "SQLite"}

    def close(self) -> None:
        self.index.close()
        if "tower" in vars(self):
            self.tower.close()

    def start_afresh(self, now: FrameRef | None = None) -> None:
        """Drops all that is held of earlier frames. Given `now`, refills the rings from the store up to it."""
        settings, index = self._settings, self._bundle.manifest.index
        self._gate = Gate(index.calibration.novelty, settings.keyframe_gap_seconds)
        self._window = SemiActiveWindow(settings, index, self._rings)
        self._rings.clear()
        self._vectors: dict[str | Picture, Floats] = {}
        if now:
            recent = Span(now.wall - settings.active_seconds - settings.semi_active_seconds, now.wall)
            for frame in self._store.frames(recent, recording=now.recording):
                self._remember(frame.id, frame.t, unit(self._store.vectors(frame.id)))

    def observe(self, frame: int, t: float, image: Image.Image, gaze: Point | None = None) -> Observation:
        with self._timer.span("resize"):
            pixels = self.index.resize(image)
        with self._timer.span("index encoder"):
            vectors = self.index.embed_pixels(pixels)
        with self._timer.span("gate"):
            keyframe = self._gate.judge(t, pixels, vectors[0]) == "keyframe"
        self._remember(frame, t, vectors)
        with self._timer.span("jpeg"):
            jpeg = to_jpeg(image)
        return Observation(frame, t, jpeg, vectors, keyframe, gaze)

    def _remember(self, frame: int, t: float, vectors: Floats) -> None:
        with self._timer.span("ring"):
            record = self._rings.embeddings.blank()
            record["frame"], record["t"], record["vectors"] = frame, t, vectors
            self._rings.embeddings.write(record)
        with self._timer.span("dbscan"):
            self._window.add(frame, t, vectors[0])

    def embed_phrase(self, text: str) -> Floats:
        return self._cached(text, "text encoder", lambda: self.index.embed_phrase(text))

    def embed_picture(self, picture: Picture, cancel: Cancellation) -> Floats:
        cancel.check()
        return self._cached(
            picture, "bank", lambda: self.index.embed_pixels(self.index.resize(self._store.image(picture)))
        )

    def _cached(self, key: str | Picture, module: str, embed: Callable[[], Floats]) -> Floats:
        self._timer.count(f"cache/vector {'hits' if key in self._vectors else 'misses'}")
        if key not in self._vectors:
            if len(self._vectors) >= _KEPT_VECTORS:
                del self._vectors[next(iter(self._vectors))]
            with self._timer.span(module):
                self._vectors[key] = embed()
        return self._vectors[key]

    def visual_tokens(self, picture: Picture, cancel: Cancellation) -> Array:
        """A picture passes through the tower once, for as long as the token ring holds it."""
        if (tokens := self._rings.visual_tokens(picture)) is not None:
            self._timer.count("cache/token ring hits")
            return tokens
        self._timer.count("cache/token ring misses")
        with self._timer.span("vision tower"):
            return self._rings.keep_visual_tokens(picture, self.tower.encode(self._store.image(picture), cancel))
