"""The memory as its owner looks through it."""

from typing import Literal, TypeAlias

from pydantic import Field

from wearbuddy.records.answers import Evidence, Tier
from wearbuddy.records.record import Record

MAX_RESULTS = 100
LARGEST_ID = (1 << 63) - 1

NoteSource: TypeAlias = Literal["read", "heard", "told", "summary"]
Level: TypeAlias = Literal["window", "hour", "day"]


class Note(Record):
    """Timed text. `t` is its start in its recording's stream seconds, and `wall` the same in Unix seconds."""

    id: int
    recording: int
    t: float
    end_t: float
    wall: float
    source: NoteSource
    level: Level | None = Field(description="for a summary, how much it covers")
    text: str
    frames: tuple[int, ...] = Field(description="the frames that show it")

    @property
    def end_wall(self) -> float:
        return self.wall + self.end_t - self.t


class Found(Evidence):
    """A frame or a note that a search found. For a note, `frame` is the one of its frames that matches best."""

    score: float
    source: Literal["seen"] | NoteSource = "seen"
    text: str = ""


class Stretch(Record):
    """A part of the timeline, in Unix seconds. `t` is the stream time of its start."""

    kind: Literal["scene", "summary", "gap"]
    start: float
    end: float
    t: float
    tier: Tier | None = None
    cluster: int | None = None
    frame: int | None = None
    text: str = ""


class Forgotten(Record):
    """How much a forgetting removed. `notes` includes the `summaries`."""

    frames: int
    summaries: int
    answers: int
    bank_clips: int
    notes: int
