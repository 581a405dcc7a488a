"""Sound as the speech recogniser takes it, from any format that FFmpeg reads."""

import io
import wave
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import av
import numpy as np

from wearbuddy.errors import InputError
from wearbuddy_models.arrays import Floats
from wearbuddy_models.speech import SAMPLE_RATE

MAX_SECONDS = 60
MAX_BYTES = 16 << 20


class Sound(NamedTuple):
    """Mono samples at the recogniser's rate, of which the first is at `t` seconds."""

    t: float
    samples: Floats

    @classmethod
    def ending_at(cls, end_t: float, samples: Floats) -> "Sound":
        return cls(end_t - len(samples) / SAMPLE_RATE, samples)

    @property
    def seconds(self) -> float:
        return len(self.samples) / SAMPLE_RATE

    @property
    def end_t(self) -> float:
        return self.t + self.seconds

    def part(self, start: int, stop: int) -> "Sound":
        """From one sample to another."""
        return Sound(self.t + start / SAMPLE_RATE, self.samples[start:stop])

    def since(self, t: float) -> "Sound":
        count = len(self.samples)
        return self.part(min(max(0, round((t - self.t) * SAMPLE_RATE)), count), count)


class Mixer:
    """Decodes one stream's packets to the recogniser's rate, even if its format changes on the way."""

    def __init__(self) -> None:
        self._resamplers: dict[tuple[str, str, int], av.AudioResampler] = {}

    def decode(self, packet: "av.Packet[Any]") -> Iterator[tuple[float | None, Floats]]:
        """Pieces of sound, each with the file's own time for it. A damaged packet gives none."""
        with suppress(av.FFmpegError, ValueError):
            for frame in packet.decode():
                assert isinstance(frame, av.AudioFrame)
                for samples in self.resample(frame):
                    yield frame.time, samples

    def resample(self, frame: av.AudioFrame) -> Iterator[Floats]:
        form = frame.format.name, frame.layout.name, frame.sample_rate
        if form not in self._resamplers:
            self._resamplers[form] = av.AudioResampler("flt", "mono", SAMPLE_RATE)
        for piece in self._resamplers[form].resample(frame):
            yield np.nan_to_num(piece.to_ndarray()[0].astype(np.float32))


def to_wav(samples: Floats) -> bytes:
    data = io.BytesIO()
    with wave.open(data, "wb") as file:
        file.setnchannels(1)
        file.setsampwidth(2)
        file.setframerate(SAMPLE_RATE)
        file.writeframes((32767 * samples.clip(-1, 1)).astype("<i2").tobytes())
    return data.getvalue()


def read_sound(data: bytes, name: str) -> Floats:
    """Decodes a sound file to mono samples at the speech recogniser's rate. `name` is what error messages call it."""
    parts = [np.empty(0, np.float32)]
    samples_read = 0
    try:
        # A playlist may name files and URLs, and none is opened.
        with av.open(
            io.BytesIO(data), "r", options={"protocol_whitelist": "none"}, metadata_errors="replace"
        ) as container:
            if not container.streams.audio:
                raise InputError(f"{name} has no sound.")
            resampler = av.AudioResampler("flt", "mono", SAMPLE_RATE)
            for frame in container.decode(audio=0):
                parts += [each.to_ndarray()[0] for each in resampler.resample(frame)]
                samples_read += frame.samples
                if samples_read > MAX_SECONDS * frame.sample_rate:
                    raise InputError(f"{name} is longer than {MAX_SECONDS} s. Send less at a time.")
    except (av.FFmpegError, OSError, ValueError) as error:
        if not samples_read:  # else it was only cut short, as a recorder that is stopped leaves it
            raise InputError(f"{name} cannot be read as sound. Use WAV, MP3, M4A, Ogg or WebM.") from error
    return np.concatenate(parts, dtype=np.float32)
