"""Decoding a live connection without falling behind it."""

import math
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import av
from av.container import InputContainer

from wearbuddy.clock import uptime
from wearbuddy.errors import InputError
from wearbuddy.sources.frame import MAX_SOURCE_PIXELS, Frame
from wearbuddy.sources.orientation import upright
from wearbuddy.sources.sound import Mixer
from wearbuddy.sources.source import STALL_SECONDS
from wearbuddy_models.arrays import Floats

_MAX_LAG_SECONDS = 1.5
_MOST_PIECES = 1000  # of sound, each some 20 ms, that wait for a frame
_DRIFT = 0.002  # how much slower than ours a camera's clock may run


def decoded(container: InputContainer, *, timed: bool = False, with_sound: bool = False) -> Iterator[Frame]:
    """Yields the frames of a connection, timed by uptime.

    A `timed` stream's own stamps show how far decoding lags. When that is too far, it skips to the next keyframe.
    """
    if not container.streams.video:
        raise InputError("it has no video")
    stream = container.streams.video[0]
    if stream.width * stream.height > MAX_SOURCE_PIXELS:
        raise InputError(f"it has more than {MAX_SOURCE_PIXELS // 10**6} megapixels")
    stream.thread_type = "SLICE"  # frame threads hold frames back
    offset = math.inf  # the least that our clock has been ahead of the stream's
    last = uptime()
    skipping = False
    mixer = Mixer()
    sound: deque[Floats] = deque(maxlen=_MOST_PIECES)
    for packet in container.demux([stream, *container.streams.audio[:1]] if with_sound else [stream]):
        if packet.stream.type == "audio":
            sound.extend(samples for _, samples in mixer.decode(packet))
            if uptime() - last > STALL_SECONDS:
                raise InputError(f"it has had sound but no frame for {STALL_SECONDS:.0f} s")
            continue
        now = uptime()
        lag = 0.0
        if timed and packet.dts is not None and packet.time_base:
            behind = now - float(packet.dts * packet.time_base)
            offset = min(offset + _DRIFT * (now - last), behind)
            lag = behind - offset
        last = now
        if lag > STALL_SECONDS:
            raise InputError(f"it fell {lag:.0f} s behind")
        if packet.is_keyframe:
            skipping = False
        elif lag > _MAX_LAG_SECONDS:
            skipping = True
        if not skipping:
            with suppress(av.InvalidDataError):
                for frame in stream.decode(packet):
                    yield replace(upright(frame, now - lag), sound=tuple(sound))
                    sound.clear()
