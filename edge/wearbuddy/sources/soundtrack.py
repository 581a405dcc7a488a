"""The sound of a video or a sound file, on the same clock as its frames."""

import math
from collections.abc import Generator, Iterator
from contextlib import suppress
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.stream import Disposition

from wearbuddy.sources.sound import Mixer, Sound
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
    with suppress(av.FFmpegError, OSError), _opened(path) as container:
        has_video = any(not stream.disposition & Disposition.attached_pic for stream in container.streams.video)
        return bool(container.streams.audio) and not has_video
    return False


def _opened(path: Path) -> InputContainer:
    # A name may hold a colon, and a playlist may name a URL: neither may reach the network.
    return av.open(f"file:{path.resolve()}", options={"protocol_whitelist": "file"}, metadata_errors="replace")


def _pieces_of(path: Path) -> Generator[Floats, None, None]:
    """With silence where the track has none, so that it keeps time."""
    shortest, longest = _DROPOUT_SECONDS
    mixer = Mixer()
    with suppress(av.FFmpegError, OSError, IndexError), _opened(path) as container:
        reached = _start_of(container)
        for packet in container.demux(container.streams.audio[0]):
            for stamp, samples in mixer.decode(packet):
                gap = 0.0 if stamp is None else stamp - reached
                if shortest < gap < longest:
                    yield from np.array_split(np.zeros(round(gap * SAMPLE_RATE), np.float32), math.ceil(gap))
                yield samples
                reached = (reached if stamp is None else stamp) + len(samples) / SAMPLE_RATE


def _start_of(container: InputContainer) -> float:
    """The file's own time at stream time 0, which is that of its first frame."""
    for stream in (*container.streams.video, *container.streams.audio):
        if stream.start_time is not None and stream.time_base:
            return float(stream.start_time * stream.time_base)
    return 0.0
