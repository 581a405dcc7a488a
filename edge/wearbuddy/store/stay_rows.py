"""The stays: stretches of the stream that were spent in one place, each with that place's room and landmarks."""

import json
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wearbuddy.store.database import Database
from wearbuddy.store.provenance import Provenance
from wearbuddy.store.spans import Span, StreamSpan
from wearbuddy_models.arrays import Floats

PASSING_SECONDS = 20.0  # a place in which less was spent was only passed through

_LANDMARKS = 3
_HALF = np.dtype("<f2")
_LOOKS_OF_A_PLACE = 16  # the newest, since rooms change and every return is compared with all that are kept
_SELECT = """SELECT place, recording, start_t, end_t, started, room, landmarks
             FROM stays JOIN recordings r ON r.id = recording"""


class NewStay(NamedTuple):
    """Without a `place` it is the first at a new one. Without a `look`, no later stay is taken for a return to it."""

    span: StreamSpan
    place: int | None
    room: str
    landmarks: tuple[str, ...]
    encoder: str
    look: Floats | None


class Stay(NamedTuple):
    """`room` is such as "in the kitchen", or ""."""

    place: int
    span: StreamSpan
    walls: Span
    room: str
    landmarks: tuple[str, ...]

    @property
    def seconds(self) -> float:
        """Each frame stands for a second."""
        return self.span.end_t - self.span.start_t + 1


class Look(NamedTuple):
    place: int
    span: StreamSpan
    vector: Floats


class Description(NamedTuple):
    """What most of a place's stays agree on."""

    room: str
    landmarks: tuple[str, ...]


def description_of(stays: Sequence[Stay]) -> Description:
    rooms: Counter[str] = Counter()
    landmarks: Counter[str] = Counter()
    for stay in stays:
        seconds = round(stay.seconds)
        rooms.update({stay.room: seconds} if stay.room else {})
        landmarks.update(dict.fromkeys(stay.landmarks, seconds))
    room = max(rooms, key=rooms.__getitem__, default="")
    return Description(room, tuple(name for name, _ in landmarks.most_common(_LANDMARKS)))


def visits_among(stays: Sequence[Stay]) -> list[Span]:
    """The wall times of one place's stays, oldest first, with those that carry each other on made one."""
    visits: list[Span] = []
    for stay in stays:
        if visits and stay.walls.start - visits[-1].end <= PASSING_SECONDS:
            visits[-1] = Span(visits[-1].start, stay.walls.end)
        else:
            visits.append(stay.walls)
    return visits


class StayRows:
    def __init__(self, database: Database, provenance: Provenance) -> None:
        self._database = database
        self._provenance = provenance

    def add(self, new: NewStay) -> None:
        database = self._database
        with database.transaction():
            row = database.insert(
                "stays",
                **new.span._asdict(),
                room=new.room,
                landmarks=json.dumps(new.landmarks),
                encoder=new.encoder,
                look=None if new.look is None else new.look.astype(_HALF).tobytes(),
            )
            place = new.place or row
            database.rows("UPDATE stays SET place = ? WHERE id = ?", place, row)
            self._provenance.add("stays", row, [new.span])
            older = "SELECT id FROM stays WHERE place = ? AND look IS NOT NULL ORDER BY id DESC LIMIT -1 OFFSET ?"
            database.rows(f"UPDATE stays SET look = NULL WHERE id IN ({older})", place, _LOOKS_OF_A_PLACE)

    def remove_within(self, span: StreamSpan) -> None:
        self._database.rows("DELETE FROM stays WHERE recording = ? AND end_t >= ? AND start_t <= ?", *span)

    def all(self) -> list[Stay]:
        """Oldest first."""
        return self._stays("ORDER BY started + start_t")

    def of_place(self, place: int) -> list[Stay]:
        """Oldest first."""
        return self._stays("WHERE place = ? ORDER BY started + start_t", place)

    def at_the_place_of(self, moment: StreamSpan) -> list[Stay]:
        """Oldest first. There are none if that moment has not been surveyed."""
        stay = self.at(moment)
        return self.of_place(stay.place) if stay else []

    def at(self, moment: StreamSpan) -> Stay | None:
        last = self._stays("WHERE recording = ? AND start_t <= ? ORDER BY start_t DESC LIMIT 1", *moment[:2])
        return last[0] if last and moment.end_t <= last[0].span.end_t else None

    def first_after(self, recording: int, t: float) -> Stay | None:
        following = self._stays("WHERE recording = ? AND start_t > ? ORDER BY start_t LIMIT 1", recording, t)
        return next(iter(following), None)

    def looks(self, encoder: str) -> list[Look]:
        query = "SELECT place, recording, start_t, end_t, look FROM stays WHERE encoder = ? AND look IS NOT NULL"
        return [
            Look(place, StreamSpan(*span), np.frombuffer(look, _HALF).astype(np.float32))
            for place, *span, look in self._database.rows(query, encoder)
        ]

    def _stays(self, clause: str, *values: object) -> list[Stay]:
        rows = self._database.rows(f"{_SELECT} {clause}", *values)
        return [
            Stay(
                place,
                StreamSpan(recording, start_t, end_t),
                Span(started + start_t, started + end_t),
                room,
                tuple(json.loads(landmarks)),
            )
            for place, recording, start_t, end_t, started, room, landmarks in rows
        ]
