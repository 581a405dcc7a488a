"""Chooses the keyframes: those worth the vision tower's time before anyone asks. It hides nothing from search."""

import statistics
from collections import deque
from typing import Literal, TypeAlias

import numpy as np

from wearbuddy_models.arrays import Array, Floats

Verdict: TypeAlias = Literal["keyframe", "dark", "blurred", "duplicate", "soon"]

_DARK_BELOW = 32  # of 255, for all but the brightest 2% of the picture
_BLURRED_BELOW = 0.6  # of the recent median, since sharpness depends on the camera and the scene
_GAP_SLACK_SECONDS = 0.25  # samples are not exactly a whole interval apart
_REMEMBERED = 16
_GREY = np.full(3, 1 / 3, np.float32)  # a product is several times quicker than a mean over so short an axis


class Gate:
    """Passes a frame as a keyframe if it is bright, sharp, unlike the recent keyframes, and not too soon after one.

    `novelty` is the least cosine distance from each recent keyframe, and `gap_seconds` the least time since the last.
    """

    def __init__(self, novelty: float, gap_seconds: float) -> None:
        self._novelty = novelty
        self._gap = gap_seconds
        self._keyframes: deque[Floats] = deque(maxlen=_REMEMBERED)
        self._sharpness: deque[float] = deque(maxlen=_REMEMBERED)
        self._last = -np.inf

    def judge(self, t: float, pixels: Array, vector: Floats) -> Verdict:
        """Says that the frame at `t` is a keyframe, and remembers it, or says why it is not.

        `pixels` is the index encoder's small copy of the frame, and `vector` is its embedding.
        """
        strongest = pixels[0, ::4, ::4].max(axis=-1)  # of the three colours, so that red light is light too
        if np.percentile(strongest, 98) < _DARK_BELOW:
            return "dark"
        grey = pixels[0] @ _GREY
        self._sharpness.append(sharpness(grey))
        if self._sharpness[-1] <= _BLURRED_BELOW * statistics.median(self._sharpness):
            return "blurred"
        if any(1 - keyframe @ vector < self._novelty for keyframe in self._keyframes):
            return "duplicate"
        if t - self._last < self._gap - _GAP_SLACK_SECONDS:
            return "soon"
        self._keyframes.append(vector)
        self._last = t
        return "keyframe"


def sharpness(grey: Floats) -> float:
    """How sharp a grey picture is.

    It is the Laplacian's strength relative to the contrast, so that a dim frame does not count as a blurred one.
    """
    laplacian = grey[:-2, 1:-1] + grey[2:, 1:-1] + grey[1:-1, :-2] + grey[1:-1, 2:] - 4 * grey[1:-1, 1:-1]
    return float(laplacian.std() / (grey.std() + 1))
