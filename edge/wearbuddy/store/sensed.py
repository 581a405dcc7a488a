"""How far each sense has worked through each recording."""

from collections.abc import Iterator
from typing import NamedTuple

from wearbuddy.store.database import Database
from wearbuddy.store.frames import FrameRef, Frames


class Reached(NamedTuple):
    sense: str
    recording: int
    until_t: float


class Sensed:
    def __init__(self, database: Database, frames: Frames) -> None:
        self._database = database
        self._frames = frames

    def advance(self, reached: Reached) -> None:
        self._database.rows(
            """INSERT INTO sensed (sense, recording, until_t) VALUES (?, ?, ?)
               ON CONFLICT (recording, sense) DO UPDATE SET until_t = max(until_t, excluded.until_t)""",
            *reached,
        )

    def until(self, sense: str, recording: int) -> float:
        """A stream time, which is negative before the sense has begun."""
        query = "SELECT until_t FROM sensed WHERE sense = ? AND recording = ?"
        until_t: float | None = self._database.value(query, sense, recording)
        return -1.0 if until_t is None else until_t

    def keyframes_ahead(self, sense: str, recording: int) -> Iterator[FrameRef]:
        """The keyframes that a sense has yet to reach, oldest first."""
        t = self.until(sense, recording)
        while frame := self._frames.first_after(recording, t, keyframes_only=True):
            yield frame
            t = frame.t
