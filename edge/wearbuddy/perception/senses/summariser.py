"""The sense that describes the stream: overlapping windows of it, each from a few of its frames."""

from collections.abc import Callable, Iterator

from wearbuddy.errors import Unfinished
from wearbuddy.records.memories import ALL_DAMAGED, UNCLEAR
from wearbuddy.sequences import spread
from wearbuddy.settings import Settings
from wearbuddy.store.frames import FrameRef
from wearbuddy.store.notes import NewNote
from wearbuddy.store.spans import StreamSpan
from wearbuddy.store.tables import Tables
from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.prompt import Picture

_FRAMES_PER_WINDOW = 3


class Summariser:
    """`narrate` tells of a window's frames at once, or gives None where no model can. Then each gets a `caption`.

    That gives "" for a picture of which nothing can be said.
    """

    name = "summary"
    cost = 1.0
    can_wait = False

    def __init__(
        self,
        settings: Settings,
        store: Tables,
        narrate: Callable[[StreamSpan, list[FrameRef], Cancellation], NewNote | None],
        caption: Callable[[Picture, Cancellation], str],
    ) -> None:
        self._store = store
        self._narrate = narrate
        self._caption = caption
        self._length = settings.summary_seconds
        self._overlap = settings.summary_overlap_seconds
        self._window: StreamSpan | None = None  # the one whose captions are being made
        self._captions: dict[int, str] = {}
        self._last: tuple[bytes, str] | None = None  # the vectors of the frame that was captioned last, and its caption

    def due(self, recording: int, until_t: float) -> Iterator[StreamSpan]:
        done = self._store.notes.noted_until(recording, "summary", "window")
        while untold := self._store.frames.first_after(recording, -1.0 if done is None else done):
            start = self._start_of_window(done, untold.t)
            window = StreamSpan(recording, start, start + self._length)
            if until_t < window.end_t:
                return
            yield window
            done = window.end_t

    def notice(self, span: StreamSpan, cancel: Cancellation) -> list[NewNote]:
        """Captions are made one a step, so that an interruption loses little."""
        frames = self._store.frames.within(self._store.recordings.wall_span(span), recording=span.recording)
        if not frames:
            return []
        whole = [frame for frame in frames if self._store.segments.is_whole(frame.id)]
        shown = StreamSpan(span.recording, frames[0].t, frames[-1].t)
        chosen = tuple(frame.id for frame in _telling(whole))
        is_begun = self._window == span
        if whole and not is_begun and (narrated := self._narrate(shown, whole, cancel)):
            return [narrated]
        self._window = span
        self._captions = {frame: self._captions[frame] for frame in chosen if frame in self._captions}
        missing = [frame for frame in chosen if frame not in self._captions]
        if missing:
            self._captions[missing[0]] = self._caption_of(missing[0], cancel)
        if len(missing) > 1:
            raise Unfinished
        captions = dict.fromkeys(filter(None, (self._captions[frame] for frame in chosen)))
        text = " ".join(captions) or (UNCLEAR if chosen else ALL_DAMAGED)
        return [NewNote("summary", shown, text, chosen, level="window")]

    def reset(self) -> None:
        self._window = None
        self._captions = {}
        self._last = None

    def _caption_of(self, frame: int, cancel: Cancellation) -> str:
        """The frames of a still scene have the very same vectors, and share a caption."""
        vectors = self._store.segments.vectors(frame).tobytes()
        if self._last is None or self._last[0] != vectors:
            self._last = vectors, self._caption(Picture(frame), cancel)
        return self._last[1]

    def _start_of_window(self, done: float | None, next_frame_t: float) -> float:
        """A window overlaps the one before. After a gap in the stream, it starts where the frames do."""
        if done is None or next_frame_t > done - self._overlap + self._length:
            return next_frame_t
        return done - self._overlap


def _telling(frames: list[FrameRef]) -> list[FrameRef]:
    """Keyframes have been through the tower already. A window without any shows nothing new, so one frame will do."""
    keyframes = [frame for frame in frames if frame.keyframe]
    return spread(keyframes, _FRAMES_PER_WINDOW) or spread(frames, 1)
