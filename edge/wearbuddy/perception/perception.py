"""What the rest needs of perception, which may be in another process."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from PIL import Image

from wearbuddy.store.segments import Observation
from wearbuddy_models.arrays import Array, Floats
from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.detector import Boxes
from wearbuddy_models.prompt import Picture
from wearbuddy_models.reading.graphs import TextGraphs


class RingSlot(NamedTuple):
    """A frame's pixels, waiting in the frame ring as record `number`."""

    number: int


class Encoder(Protocol):
    """Turns words and stored pictures into vectors that can be compared."""

    def embed_phrase(self, phrase: str) -> Floats:
        """A vector whose product with a region's says how well the two match."""

    def embed_picture(self, picture: Picture, cancel: Cancellation) -> Floats:
        """A unit vector for each of the index's views of a picture."""


class Detecting(Protocol):
    """The detector, which the bundle must have."""

    def detect(self, picture: Picture, cancel: Cancellation) -> Boxes: ...

    def embed_name(self, name: str) -> Floats:
        """The vector that gives the boxes their logits for a thing."""


class Encoders(Encoder, Detecting, TextGraphs, Protocol):
    """All the graphs: of the index, the detector, the vision tower, the sentence encoder and the text reader."""

    def probe(self, phrase: str) -> dict[str, Floats]:
        """The phrase's vector from the index encoder, and from each earlier one that can be had, by identity."""

    def visual_tokens(self, picture: Picture, cancel: Cancellation) -> Array:
        """A picture as the language model reads it."""

    def embed_words(self, words: Sequence[str]) -> Floats:
        """What each word of a request means there. The bundle must have a sentence encoder."""

    def embed_sentence(self, text: str) -> Floats:
        """A unit vector for what a text means. The bundle must have a sentence encoder."""


class Perception(Encoders, Protocol):
    def observe(
        self, frame: int, t: float, pixels: Image.Image | RingSlot, gaze: tuple[float, float] | None
    ) -> Observation | None:
        """Indexes a new frame. None if its slot has been overwritten."""

    def index(self, frame: int, t: float, image: Image.Image) -> Observation:
        """Indexes a frame of a recording that is being imported. It never enters the rings, which are the present."""

    def embed_image(self, image: Image.Image) -> Floats:
        """A unit vector for each of the index's views of a picture that is not stored."""

    def reset(self) -> None:
        """Drops all that is held of frames that the store no longer has."""

    def backends(self) -> dict[str, str]:
        """What runs each module."""
