"""Tells a frame that shows nothing new, so that it can share the vectors of the last one that was indexed."""

from collections.abc import Callable
from typing import Generic, TypeVar

import numpy as np
from PIL import Image

from wearbuddy_models.arrays import Array

_Result = TypeVar("_Result")
_CELLS = 64  # along each side. A cell's mean has little of the sensor's noise, and a key on a table still fills one.
_MOST_CHANGE = 6  # of 255, in any colour of any cell
_MOST_OF_CONTRAST = 0.04  # since everything is faint in dim light


class Stillness(Generic[_Result]):
    def __init__(self) -> None:
        self._last: tuple[Array, _Result] | None = None

    def unless_unchanged(self, image: Image.Image, index: Callable[[Image.Image], _Result]) -> _Result:
        """Indexes a frame, unless it is like the last that was indexed. So a slow drift counts in the end."""
        cells = np.asarray(image.resize((_CELLS, _CELLS), Image.Resampling.BOX, reducing_gap=2.0), np.int16)
        if self._last:
            known, result = self._last
            if np.abs(cells - known).max() <= min(_MOST_CHANGE, _MOST_OF_CONTRAST * np.ptp(known)):
                return result
        result = index(image)
        self._last = cells, result
        return result
