"""The few raw frames on their way from capture to perception."""

import numpy as np
from PIL import Image

from wearbuddy.capture.frame import MAX_KEPT_PIXELS
from wearbuddy.memory.ring import Ring, RingShape

SLOTS = 3
_SHAPE = RingShape(np.dtype([("size", "i4", 2), ("pixels", "u1", 3 * MAX_KEPT_PIXELS)]), SLOTS)


class FrameRing:
    def __init__(self) -> None:
        self.ring = Ring(_SHAPE)

    def write(self, image: Image.Image) -> int:
        record, pixels = self.ring.blank(), np.frombuffer(image.tobytes(), np.uint8)
        record["size"], record["pixels"][: len(pixels)] = image.size, pixels
        return self.ring.write(record)

    def read(self, number: int) -> Image.Image | None:
        record = self.ring.read(number)
        return None if record is None else Image.frombytes("RGB", tuple(record["size"].tolist()), record["pixels"].data)
