"""What reasoning needs from perception, which may be in another process."""

from typing import Protocol

from wearbuddy_models.arrays import Floats


class Encoder(Protocol):
    def embed_phrase(self, phrase: str) -> Floats:
        """Its product with a region's vector says how well the two match."""
