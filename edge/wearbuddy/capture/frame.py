"""A sampled frame, and the limits on its size."""

import io
import math
from collections.abc import Callable
from dataclasses import dataclass

from PIL import Image

from wearbuddy_models.prompt import Box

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


def crop(image: Image.Image, box: Box) -> Image.Image:
    """At least one pixel, and never beyond the picture."""
    x0, y0, x1, y1 = (round(min(max(edge, 0), 1) * side) for edge, side in zip(box, image.size * 2, strict=True))
    return image.crop((x0, y0, max(x1, x0 + 1), max(y1, y0 + 1)))


def to_jpeg(image: Image.Image, quality: int = 90) -> bytes:
    """Without the original's metadata, which can say where it was taken."""
    image.save(data := io.BytesIO(), "JPEG", quality=quality, comment=b"")
    return data.getvalue()
