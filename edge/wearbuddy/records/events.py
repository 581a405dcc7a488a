"""What the runtime tells those who follow it."""

from typing import Literal, TypeAlias

from pydantic import Field

from wearbuddy.records.answers import Answer
from wearbuddy.records.memories import Forgotten
from wearbuddy.records.record import Record
from wearbuddy.records.watches import Alert

LONGEST_TIMEOUT = 1e6  # seconds that a follower may ask to wait for the next event

EventKind: TypeAlias = Literal[
    "answer",
    "feedback",
    "pause",
    "resume",
    "forget",
    "bank",
    "host_lost",
    "host_connected",
    "problem",
    "watch",
    "alert",
]


class Event(Record):
    id: int = Field(description="one more than that of the event before")
    kind: EventKind
    wall: float
    text: str = Field(description="what happened, as a sentence")
    answer: Answer | None = None
    alert: Alert | None = None
    forgotten: Forgotten | None = None
    subject: str | None = Field(None, description="for `bank`, the subject that changed, unless it was deleted")
    erased: bool = Field(False, description="something was erased, so any copy of the memory should be dropped")
