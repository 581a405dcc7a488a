"""What the store holds, as the owners pass it around."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

from wearbuddy.memory.schema import recording_of
from wearbuddy.records import Answer, Record
from wearbuddy_models.arrays import Floats


class Span(NamedTuple):
    """Wall times, both ends included."""

    start: float = -math.inf
    end: float = math.inf


class FrameRef(NamedTuple):
    id: int
    t: float
    wall: float
    keyframe: bool

    @property
    def recording(self) -> int:
        return recording_of(self.id)


@dataclass(frozen=True)
class Observation:
    """A frame on its way from perception to the store. `vectors` has a row for each view."""

    frame: int
    t: float
    jpeg: bytes
    vectors: Floats
    keyframe: bool


@dataclass(frozen=True)
class Summary:
    recording: int
    level: Literal["window", "hour", "day"]
    start_t: float
    end_t: float
    text: str
    frames: tuple[int, ...]


class Exchange(Record):
    """An answer as the history keeps it."""

    answer: Answer
    recording: int

    @property
    def text(self) -> str:
        return f"{self.answer.rephrased} {self.answer.answer}"
