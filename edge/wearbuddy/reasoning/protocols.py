"""What reasoning needs from perception, which may be in another process."""

from typing import Protocol

from wearbuddy_models.arrays import Floats


class Encoder(Protocol):
    def embed_text(self, text: str) -> Floats: ...
