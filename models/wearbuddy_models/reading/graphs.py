"""The text reader's two graphs. Each run is short, so that frames and questions can come between two."""

from typing import NamedTuple, Protocol

import numpy as np

from wearbuddy_models.arrays import Array
from wearbuddy_models.bundle import Bundle
from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.runner_choice import RunnerChoice


class Step(NamedTuple):
    """The likeliest character at one place along a strip, or "" for none."""

    character: str
    odds: float


class TextGraphs(Protocol):
    def map_text(self, tile: Array, cancel: Cancellation) -> Array:
        """For each pixel of a tile, the odds that it is in the core of a line of text, from 0 to 255."""

    def spell(self, strip: Array, cancel: Cancellation) -> list[Step]:
        """The steps along a strip of one line, from left to right."""


class ReadingGraphs:
    def __init__(self, bundle: Bundle, runners: RunnerChoice) -> None:
        assert bundle.manifest.reading is not None
        self._alphabet = bundle.path(bundle.manifest.reading.alphabet).read_bytes().decode().split("\n")
        self._lines = runners.load(bundle, "lines")
        self._letters = runners.load(bundle, "letters")
        self.backend = " and ".join(dict.fromkeys((self._lines.backend, self._letters.backend)))

    def close(self) -> None:
        self._lines.close()
        self._letters.close()

    def map_text(self, tile: Array, cancel: Cancellation) -> Array:
        odds = self._lines.run(tile[None], cancel).reshape(tile.shape[:2])
        return np.asarray(np.rint(255 * odds), np.uint8)

    def spell(self, strip: Array, cancel: Cancellation) -> list[Step]:
        odds = self._letters.run(strip[None], cancel)
        return [Step(self._alphabet[step.argmax()], float(step.max())) for step in odds]
