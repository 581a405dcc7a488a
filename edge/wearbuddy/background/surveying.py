"""The sense that maps where the wearer has been: it cuts the stream into stays, and describes each."""

from collections.abc import Iterator
from itertools import groupby

import numpy as np

from wearbuddy.search.places import ELSEWHERE, Places
from wearbuddy.store.frames import FrameRef
from wearbuddy.store.spans import StreamSpan
from wearbuddy.store.stay_rows import PASSING_SECONDS, NewStay
from wearbuddy.store.tables import Tables
from wearbuddy_models.cancellation import Cancellation

_SURVEYED_SECONDS = 120.0  # at a time, so a longer stay has several rows
_GLANCE_SECONDS = 5.0  # it takes two of these elsewhere to end a stay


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
            end_t = frame.t + _SURVEYED_SECONDS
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
        frames = self._first_stay_in(frames)
        look = places.look_of(frames)
        place = places.known_place(frames[0], look)
        stayed = StreamSpan(span.recording, frames[0].t, frames[-1].t)
        was_passed_through = stayed.end_t - stayed.start_t < PASSING_SECONDS
        room = places.kind_of(frames)
        cancel.check()
        landmarks = places.landmarks_in(frames, room)
        return [NewStay(stayed, place, room, landmarks, self._encoder, None if was_passed_through else look)]

    def reset(self) -> None:
        self._covered_until.clear()

    def _first_stay_in(self, frames: list[FrameRef]) -> list[FrameRef]:
        """The frames up to where the wearer went elsewhere."""
        apart = self._places.apart
        wholes = {frame: views[0] for frame, views in self._places.views_of(frames).items()}
        glances = [list(each) for _, each in groupby(wholes, lambda frame: (frame.t - frames[0].t) // _GLANCE_SECONDS)]
        looks = np.array([np.sum([wholes[frame] for frame in glance], axis=0) for glance in glances])
        for count in range(2, len(glances) - 1):
            so_far = looks[:count].sum(axis=0)
            if apart(looks[count : count + 2], so_far).min() > ELSEWHERE:
                # The change may have come during the last glance, or during the next.
                around = [*glances[count - 1], *glances[count]]
                each = np.array([wholes[frame] for frame in around])
                last = around[int(np.cumsum(apart(each, so_far) - apart(each, looks[count + 1])).argmin())]
                return [frame for frame in frames if frame.t <= last.t]
        return frames
