"""How well a picture can be made out."""

from typing import NamedTuple

import numpy as np
from PIL import Image

from wearbuddy.perception.gate import sharpness

_SIDE = 224
_DARK_BELOW = 50  # of 255, for all but the brightest 2% of the picture
_BLURRED_BELOW = 0.13  # ordinary photos and clips lie above 0.18
_FLAT_BELOW = 4.0  # of 255: with no contrast, there is nothing to be blurred


class Quality(NamedTuple):
    brightness: float
    contrast: float
    sharpness: float

    @property
    def is_dark(self) -> bool:
        return self.brightness < _DARK_BELOW

    @property
    def is_blurred(self) -> bool:
        return self.sharpness < _BLURRED_BELOW and self.contrast >= _FLAT_BELOW


def quality_of(image: Image.Image) -> Quality:
    # A small picture is not enlarged, which would blur it. The filter for sharpness needs three pixels.
    width, height = (min(max(side, 3), _SIDE) for side in image.size)
    pixels = np.asarray(image.convert("RGB").resize((width, height)))
    grey = pixels.mean(axis=-1, dtype=np.float32)
    return Quality(float(np.percentile(pixels.max(axis=-1), 98)), float(grey.std()), sharpness(grey))
