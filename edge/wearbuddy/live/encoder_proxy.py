"""The encoders, from a process that does not hold them."""

from collections.abc import Sequence

from wearbuddy.live.channel import Remote
from wearbuddy.perception.perception import Encoders
from wearbuddy.perception.rings import Rings
from wearbuddy.telemetry.timing import Timer
from wearbuddy_models.arrays import Array, Floats
from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.detector import Boxes
from wearbuddy_models.prompt import Picture
from wearbuddy_models.reading.graphs import Step


class EncoderProxy:
    def __init__(self, encoders: Remote[Encoders], rings: Rings, timer: Timer) -> None:
        self._encoders = encoders
        self._rings = rings
        self._timer = timer

    def embed_phrase(self, phrase: str) -> Floats:
        with self._timer.span("text encoder", elsewhere=True):
            return self._encoders.call(Encoders.embed_phrase, phrase)

    def embed_picture(self, picture: Picture, cancel: Cancellation) -> Floats:
        with self._timer.span("close-up", elsewhere=True):
            return self._encoders.call(Encoders.embed_picture, picture, cancel)

    def probe(self, phrase: str) -> dict[str, Floats]:
        with self._timer.span("text encoder", elsewhere=True):
            return self._encoders.call(Encoders.probe, phrase)

    def detect(self, picture: Picture, cancel: Cancellation) -> Boxes:
        with self._timer.span("detector", elsewhere=True):
            return self._encoders.call(Encoders.detect, picture, cancel)

    def embed_name(self, name: str) -> Floats:
        with self._timer.span("detector's names", elsewhere=True):
            return self._encoders.call(Encoders.embed_name, name)

    def embed_words(self, words: Sequence[str]) -> Floats:
        with self._timer.span("sentence encoder", elsewhere=True):
            return self._encoders.call(Encoders.embed_words, words)

    def embed_sentence(self, text: str) -> Floats:
        with self._timer.span("sentence encoder", elsewhere=True):
            return self._encoders.call(Encoders.embed_sentence, text)

    def map_text(self, tile: Array, cancel: Cancellation) -> Array:
        with self._timer.span("finding text", elsewhere=True):
            return self._encoders.call(Encoders.map_text, tile, cancel)

    def spell(self, strip: Array, cancel: Cancellation) -> list[Step]:
        with self._timer.span("spelling text", elsewhere=True):
            return self._encoders.call(Encoders.spell, strip, cancel)

    def visual_tokens(self, picture: Picture, cancel: Cancellation) -> Array:
        tokens = self._rings.visual_tokens(picture)
        if tokens is not None:
            self._timer.count("cache/token ring hits")
            return tokens
        with self._timer.span("vision tower", elsewhere=True):
            return self._encoders.call(Encoders.visual_tokens, picture, cancel)
