"""What frames are scored against."""

from collections.abc import Mapping
from typing import TypeAlias

from wearbuddy_models.arrays import Floats

# A vector for each encoder whose frames are in the memory, by its identity. A frame meets only its own encoder's.
Probe: TypeAlias = Mapping[str, Floats]


def between(first: Probe, second: Probe) -> Probe:
    return {encoder: (first[encoder] + second[encoder]) / 2 for encoder in first.keys() & second.keys()}
