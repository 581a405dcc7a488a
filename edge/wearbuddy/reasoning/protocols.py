"""What reasoning needs from perception, which may be in another process."""

from typing import Protocol

from wearbuddy_models.arrays import Floats
from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.prompt import Picture


class Encoder(Protocol):
    def embed_phrase(self, phrase: str) -> Floats:
        """Its product with a region's vector says how well the two match."""

    def embed_picture(self, picture: Picture, cancel: Cancellation) -> Floats:
        """A unit vector for each of the index's views of it."""
