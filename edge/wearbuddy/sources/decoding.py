"""Decoding a live connection without falling behind it."""

import math
from collections.abc import Iterator
from contextlib import suppress

import av
from av.container import InputContainer

from wearbuddy.clock import uptime
from wearbuddy.errors import InputError
from wearbuddy.sources.frame import MAX_SOURCE_PIXELS, Frame
from wearbuddy.sources.orientation import upright
from wearbuddy.sources.source import STALL_SECONDS

_MAX_LAG_SECONDS = 1.5
_DRIFT = 0.002  # how much slower than ours a camera's clock may run


def decoded(container: InputContainer, *, timed: bool = False) -> Iterator[Frame]:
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
    for packet in container.demux(stream):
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
                yield from (upright(frame, now - lag) for frame in stream.decode(packet))
