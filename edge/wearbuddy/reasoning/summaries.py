"""Low-active memory's text: overlapping windows of the stream, each described from a few of its frames."""

import re
from collections.abc import Callable
from typing import TypeVar

from wearbuddy.memory.entries import FrameRef, Span, Summary
from wearbuddy.memory.reader import StoreReader
from wearbuddy.settings import Settings
from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.prompt import LanguageModel, Picture, chat

_Item = TypeVar("_Item")
_FRAMES_PER_WINDOW = 3
_CAPTION_TOKENS = 32


class Summariser:
    def __init__(self, settings: Settings, caption: Callable[[Picture, Cancellation], str], store: StoreReader) -> None:
        self._caption, self._store = caption, store
        self._length, self._overlap = settings.summary_seconds, settings.summary_overlap_seconds
        self._captions: dict[int, str] = {}

    def due(self, now: FrameRef) -> list[FrameRef]:
        """The frames of the oldest complete window that has no summary yet, if there is one."""
        started = now.wall - now.t
        done = self._store.summarised_until(now.recording, "window")
        unsummarised = self._store.first_frame_after(now.recording, -1.0 if done is None else done)
        if unsummarised is None:
            return []
        # After a gap in the stream, the next window starts where the frames do.
        follows = done is not None and unsummarised.t <= done - self._overlap + self._length
        start = done - self._overlap if done is not None and follows else unsummarised.t
        if now.t < start + self._length:
            return []
        return self._store.frames(Span(started + start, started + start + self._length), recording=now.recording)

    def summarise(self, frames: list[FrameRef], cancel: Cancellation) -> Summary | None:
        """Describes one frame a call, so that an interruption loses little. None until all are described."""
        # Keyframes have been through the tower already. A window without any shows nothing new.
        chosen = spread([frame for frame in frames if frame.keyframe], _FRAMES_PER_WINDOW) or spread(frames, 1)
        self._captions = {frame.id: self._captions[frame.id] for frame in chosen if frame.id in self._captions}
        if missing := [frame.id for frame in chosen if frame.id not in self._captions]:
            self._captions[missing[0]] = self._caption(Picture(missing[0]), cancel)
        if len(missing) > 1:
            return None
        text = " ".join(dict.fromkeys(self._captions[frame.id] for frame in chosen))
        return Summary(frames[0].recording, "window", frames[0].t, frames[-1].t, text, tuple(f.id for f in chosen))


def sentences(text: str) -> list[str]:
    return re.split(r"(?<=[.!?])\s+", text.strip())


def spread(items: list[_Item], count: int) -> list[_Item]:
    """At most `count`, from the middles of equal parts."""
    count = min(count, len(items))
    return [items[(2 * part + 1) * len(items) // (2 * count)] for part in range(count)]


def describe(model: LanguageModel, picture: Picture, cancel: Cancellation, subject: str = "") -> str:
    ask, text = f"Describe {f'the {subject} in ' if subject else ''}this picture in one short sentence.", ""
    for piece in model.generate(chat(picture, ask), _CAPTION_TOKENS, cancel):
        text += piece
        if re.search(r"[.!?\n]", piece):
            break
    return text.strip().rstrip(",.") + "."
