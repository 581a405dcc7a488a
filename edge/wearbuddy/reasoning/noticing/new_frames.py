"""The frames that a duty has yet to look at, for one that cares only about the present."""

from wearbuddy.reasoning.chores import Progress
from wearbuddy.store.frames import FrameRef
from wearbuddy.store.spans import Span
from wearbuddy.store.tables import Tables

_STILL_NEWS_SECONDS = 60.0


class NewFrames:
    def __init__(self, store: Tables) -> None:
        self._store = store
        self.last: FrameRef | None = None  # that was looked at

    def are_waiting(self, progress: Progress) -> bool:
        now = progress.now
        return now is not None and now.recording == progress.recording and (self.last is None or now.id > self.last.id)

    def of(self, recording: int) -> list[FrameRef]:
        """Oldest first."""
        newest = self._store.frames.last_of(recording)
        if newest is None:
            return []
        recent = self._store.frames.within(Span(newest.wall - _STILL_NEWS_SECONDS, newest.wall), recording=recording)
        return [frame for frame in recent if self.last is None or frame.id > self.last.id]
