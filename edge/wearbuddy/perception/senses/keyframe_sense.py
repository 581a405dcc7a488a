"""A sense that keeps a row for each keyframe, in a table that has a share of the quota."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import ClassVar

from wearbuddy.store.keyframe_rows import KeyframeRows, NewRow, room_in
from wearbuddy.store.sensed import Reached
from wearbuddy.store.spans import StreamSpan
from wearbuddy.store.tables import Tables
from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.prompt import Picture


class KeyframeSense(ABC):
    """`identity` is that of its model."""

    name: str
    can_wait = True
    row: ClassVar[type[NewRow]]

    def __init__(self, store: Tables, rows: KeyframeRows, identity: str, quota_gb: float) -> None:
        self._store = store
        self._rows = rows
        self._identity = identity
        self._size = rows.share_of_quota * quota_gb * 1e9

    @abstractmethod
    def packed(self, picture: Picture, cancel: Cancellation) -> bytes:
        """What is kept of a keyframe."""

    def due(self, recording: int, until_t: float) -> Iterator[StreamSpan]:
        for frame in self._store.sensed.keyframes_ahead(self.name, recording):
            if self._rows.is_full_after(recording, self._identity, self._size):
                return
            yield frame.moment

    def notice(self, span: StreamSpan, cancel: Cancellation) -> list[NewRow | Reached]:
        done = Reached(self.name, span.recording, span.end_t)
        frame = self._store.frames.at(span)
        if frame is None or not self._store.segments.is_whole(frame.id):
            return [done]
        packed = self.packed(Picture(frame.id), cancel)
        return [self.row(frame.id, self._identity, packed, room_in(self._size, len(packed))), done]

    def reset(self) -> None:  # noqa: B027
        """It holds nothing between steps."""
