"""The sense that maps where the wearer has been: it cuts the stream into stays, and describes each."""

from collections.abc import Iterator

from wearbuddy.search.places import Places
from wearbuddy.search.stays import PASSING_SECONDS, SURVEYED_SECONDS
from wearbuddy.store.spans import StreamSpan
from wearbuddy.store.stay_rows import NewStay
from wearbuddy.store.tables import Tables
from wearbuddy_models.cancellation import Cancellation


class Surveyor:
    """It works on whatever frames no stay covers, so what is left beside a forgotten span is surveyed again."""

    name = "places"
    cost = 0.1
    can_wait = False

    def __init__(self, store: Tables, places: Places, encoder: str) -> None:
        self._store = store
        self._places = places
        self._encoder = encoder
        self._covered_until: dict[int, float] = {}

    def due(self, recording: int, until_t: float) -> Iterator[StreamSpan]:
        store = self._store
        while frame := store.frames.first_after(recording, self._covered_until.get(recording, -1.0)):
            if stay := store.stays.at(frame.moment):
                self._covered_until[recording] = stay.span.end_t
                continue
            end_t = frame.t + SURVEYED_SECONDS
            if following := store.stays.first_after(recording, frame.t):
                end_t = min(end_t, following.span.start_t)
            if end_t <= until_t:
                yield StreamSpan(recording, frame.t, end_t)
            return

    def notice(self, span: StreamSpan, cancel: Cancellation) -> list[NewStay]:
        """The first stay alone, since the next may be a return to this one."""
        store = self._store
        places = self._places
        within = store.frames.within(store.recordings.wall_span(span), recording=span.recording)
        frames = [frame for frame in within if frame.t < span.end_t]
        if not frames:
            return []
        frames = places.stays.first_in(frames)
        look = places.stays.look_of(frames)
        place = places.stays.known_place(frames[0], look)
        stayed = StreamSpan(span.recording, frames[0].t, frames[-1].t)
        was_passed_through = stayed.end_t - stayed.start_t < PASSING_SECONDS
        room = places.kind_of(frames)
        cancel.check()
        landmarks = places.landmarks_in(frames)
        return [NewStay(stayed, place, room, landmarks, self._encoder, None if was_passed_through else look)]

    def reset(self) -> None:
        self._covered_until.clear()
