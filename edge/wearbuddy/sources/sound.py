"""A recording of a spoken question, in any format that FFmpeg reads."""

import io

import av
import numpy as np

from wearbuddy.errors import InputError
from wearbuddy_models.arrays import Floats
from wearbuddy_models.speech import SAMPLE_RATE

MAX_SECONDS = 60
MAX_BYTES = 16 << 20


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
                    raise InputError(f"{name} is longer than {MAX_SECONDS} s. Record one question at a time.")
    except (av.FFmpegError, OSError, ValueError) as error:
        if not samples_read:  # else it was only cut short, as a recorder that is stopped leaves it
            raise InputError(f"{name} cannot be read as sound. Use WAV, MP3, M4A, Ogg or WebM.") from error
    return np.concatenate(parts, dtype=np.float32)
