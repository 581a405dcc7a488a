"""Gaze as a file gives it, before it is fitted to a video."""

from typing import Literal, NamedTuple, TypeAlias

from wearbuddy_models.arrays import Array

Units: TypeAlias = Literal["fractions", "pixels", "scene pixels", "angles"]


class Recorded(NamedTuple):
    """`samples` has rows of seconds and two coordinates. A row with a NaN is no sample.

    `origin` is the time at which the video starts, on the samples' clock, or None if the file does not say.
    """

    samples: Array
    units: Units
    origin: float | None
    assumes_seconds: bool = False  # the file does not state its unit of time
