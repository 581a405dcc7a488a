"""What reasoning needs from perception, which may be in another process."""

from typing import Protocol

from wearbuddy_models.arrays import Floats


class Encoder(Protocol):
    def embed_text(self, text: str) -> Floats: ...


def embed_phrase(encoder: Encoder, phrase: str) -> Floats:
    """Image-text encoders learn from captions, and tell things apart better when given one."""
    return encoder.embed_text(f"this is a photo of {phrase}.")
