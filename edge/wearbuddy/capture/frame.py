"""A sampled frame, and the limits on its size."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from PIL import Image

MAX_SOURCE_PIXELS = 120_000_000
MAX_KEPT_PIXELS = 1920 * 1440


@dataclass(frozen=True)
class Frame:
    """`size` is the source's, as displayed. Pixels are converted only if `load` is called."""

    t: float
    size: tuple[int, int]
    load: Callable[[], Image.Image]


def kept_size(width: int, height: int) -> tuple[int, int]:
    scale = min(1.0, math.sqrt(MAX_KEPT_PIXELS / (width * height)), 16384 / max(width, height))
    return max(1, int(width * scale)), max(1, int(height * scale))
