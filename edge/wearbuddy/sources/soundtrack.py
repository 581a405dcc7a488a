"""The sound of a video or a sound file, on the same clock as its frames."""

import math
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer

from wearbuddy.sources.aria import AriaFile, is_vrs
from wearbuddy.sources.sound import Mixer, Sound
from wearbuddy.sources.tracks import has_only_sound, open_media
from wearbuddy_models.arrays import Floats
from wearbuddy_models.speech import SAMPLE_RATE

_DROPOUT_SECONDS = (0.1, 600.0)  # a shorter gap is rounding, and a longer one a damaged time stamp


class Soundtrack:
    """It is read once, from its start. A file without sound, or with sound that cannot be decoded, is silent."""

    def __init__(self, path: Path) -> None:
        self._pieces = _pieces_of(path)
        self._t = 0.0

    def close(self) -> None:
        self._pieces.close()

    def until(self, t: float) -> Sound:
        """The sound from where the last call ended to about stream time `t`. It is empty after the track's end."""
        start = self._t
        pieces = [np.empty(0, np.float32)]
        while self._t < t and (piece := next(self._pieces, None)) is not None:
            pieces.append(piece)
            self._t += len(piece) / SAMPLE_RATE
        return Sound(start, np.concatenate(pieces))

    def in_steps(self, seconds: float) -> Iterator[Sound]:
        while len((sound := self.until(self._t + seconds)).samples):
            yield sound


def is_only_sound(path: Path) -> bool:
    """Whether a file has sound, and no picture but its cover."""
    with suppress(av.FFmpegError, OSError), open_media(path) as container:
        return has_only_sound(container)
    return False


def _pieces_of(path: Path) -> Generator[Floats, None, None]:
    """With silence where the track has none, so that it keeps time."""
    shortest, longest = _DROPOUT_SECONDS
    reached = 0.0
    with closing(AriaFile(path).sound() if is_vrs(path) else _timed_pieces(path)) as pieces:
        for t, samples in pieces:
            gap = 0.0 if t is None else t - reached
            if shortest < gap < longest:
                yield from np.array_split(np.zeros(round(gap * SAMPLE_RATE), np.float32), math.ceil(gap))
            yield samples
            reached = (reached if t is None else t) + len(samples) / SAMPLE_RATE


def _timed_pieces(path: Path) -> Generator[tuple[float | None, Floats], None, None]:
    mixer = Mixer()
    with suppress(av.FFmpegError, OSError, IndexError), open_media(path) as container:
        start = _start_of(container)
        for packet in container.demux(container.streams.audio[0]):
            for stamp, samples in mixer.decode(packet):
                yield None if stamp is None else stamp - start, samples


def _start_of(container: InputContainer) -> float:
    """The file's own time at stream time 0, which is that of its first frame."""
    for stream in (*container.streams.video, *container.streams.audio):
        if stream.start_time is not None and stream.time_base:
            return float(stream.start_time * stream.time_base)
    return 0.0
