"""The few raw frames on their way from capture to perception."""

import numpy as np
from PIL import Image

from wearbuddy.perception.ring import Ring, RingShape
from wearbuddy.sources.frame import MAX_KEPT_PIXELS

SLOTS = 3
_SHAPE = RingShape(np.dtype([("size", "i4", 2), ("pixels", "u1", 3 * MAX_KEPT_PIXELS)]), SLOTS)


class FrameRing:
    """Passes RGB pictures between processes through shared memory. It holds the newest `SLOTS` of them."""

    def __init__(self) -> None:
        self.ring = Ring(_SHAPE)

    def write(self, image: Image.Image) -> int:
        """Stores an RGB picture of at most `MAX_KEPT_PIXELS`, and returns the number to read it by."""
        record = self.ring.blank()
        pixels = np.frombuffer(image.tobytes(), np.uint8)
        record["size"] = image.size
        record["pixels"][: len(pixels)] = pixels
        return self.ring.write(record)

    def read(self, number: int) -> Image.Image | None:
        """The picture with that number, or None if the ring no longer holds it."""
        record = self.ring.read(number)
        if record is None:
            return None
        width, height = record["size"].tolist()
        return Image.frombytes("RGB", (width, height), record["pixels"].data)
