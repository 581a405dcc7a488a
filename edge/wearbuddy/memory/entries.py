"""What the store holds, as the owners pass it around."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

from pydantic import Field

from wearbuddy.memory.schema import recording_of
from wearbuddy.records import Answer, Feedback, PastAnswer, Record
from wearbuddy_models.arrays import Floats


class Span(NamedTuple):
    """Wall times, both ends included."""

    start: float = -math.inf
    end: float = math.inf

    def widened(self) -> "Span":
        """Wall times are large, so a stream time does not survive the round trip exactly."""
        return Span(self.start - 1e-4, self.end + 1e-4)


class FrameRef(NamedTuple):
    id: int
    t: float
    wall: float
    keyframe: bool
    gaze: tuple[float, float] | None = None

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
    gaze: tuple[float, float] | None = None


@dataclass(frozen=True)
class Summary:
    recording: int
    level: Literal["window", "hour", "day"]
    start_t: float
    end_t: float
    text: str
    frames: tuple[int, ...]


class Exchange(Record):
    """An answer as the history keeps it. `reply` is the answer without its note of when the thing was seen."""

    answer: Answer
    reply: str
    recording: int
    feedback: Feedback | None = None
    lesson: str | None = Field(None, exclude=True, description="the name under which to remember what is in view")

    def record(self) -> PastAnswer:
        return PastAnswer(**dict(self.answer), feedback=self.feedback)

    @property
    def trusted_answer(self) -> str:
        """The wearer's correction if there is one, and nothing if the answer was only marked wrong."""
        if self.feedback and self.feedback.answer:
            return self.feedback.answer
        return "" if self.feedback and not self.feedback.right else self.reply

    @property
    def text(self) -> str:
        return f"{self.answer.rephrased} {self.trusted_answer}"
