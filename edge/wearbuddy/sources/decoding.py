"""Decoding a live connection without falling behind it."""

from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import av
from av.container import InputContainer

from wearbuddy.clock import uptime
from wearbuddy.errors import InputError
from wearbuddy.sources.display import displayed
from wearbuddy.sources.frame import MAX_SOURCE_PIXELS, Frame
from wearbuddy.sources.pace import STALL_SECONDS
from wearbuddy.sources.sound import Mixer
from wearbuddy_models.arrays import Floats

_MAX_LAG_SECONDS = 1.5
_MOST_PIECES = 1000  # of sound, each some 20 ms, that wait for a frame


class _Backlog:
    """How far decoding is behind a stream.

    Only time spent working adds to it, so a camera whose stamps run slow or fast is never taken to be late.
    """

    def __init__(self) -> None:
        self.seconds = 0.0
        self._stamp: float | None = None
        self._read_at = self._idle_since = uptime()
        self._waited = 0.0

    def reading(self, packets: Iterator["av.Packet[Any]"]) -> Iterator["av.Packet[Any]"]:
        """Passes packets on, and notes how long each was waited for."""
        for packet in packets:
            self._waited += uptime() - self._idle_since
            yield packet
            self._idle_since = uptime()

    def note(self, stamp: float) -> None:
        """Takes a frame's own time."""
        now = uptime()
        if self._stamp is not None:
            worked = now - self._read_at - self._waited
            self.seconds = max(0.0, self.seconds + worked - max(stamp - self._stamp, self._waited))
        self._stamp = stamp
        self._read_at = now
        self._waited = 0.0


def decoded(
    container: InputContainer, *, timed: bool = False, with_sound: bool = False, patience: float = STALL_SECONDS
) -> Iterator[Frame]:
    """Yields the frames of a connection, timed by uptime.

    A `timed` stream's own stamps show how far decoding lags. When that is too far, it skips to the next keyframe.
    """
    if not container.streams.video:
        raise InputError("it has no video")
    stream = container.streams.video[0]
    if stream.width * stream.height > MAX_SOURCE_PIXELS:
        raise InputError(f"it has more than {MAX_SOURCE_PIXELS // 10**6} megapixels")
    stream.thread_type = "SLICE"  # frame threads hold frames back
    backlog = _Backlog()
    last = uptime()
    skipping = False
    mixer = Mixer()
    sound: deque[Floats] = deque(maxlen=_MOST_PIECES)
    wanted = [stream, *container.streams.audio[:1]] if with_sound else [stream]
    for packet in backlog.reading(container.demux(wanted)):
        if packet.stream.type == "audio":
            sound.extend(samples for _, samples in mixer.decode(packet))
            if uptime() - last > patience:
                raise InputError(f"it has had sound but no frame for {patience:.0f} s")
            continue
        last = uptime()
        if timed and packet.dts is not None and packet.time_base:
            backlog.note(float(packet.dts * packet.time_base))
        lag = backlog.seconds
        if lag > STALL_SECONDS:
            raise InputError(f"it fell {lag:.0f} s behind")
        if packet.is_keyframe:
            skipping = False
        elif lag > _MAX_LAG_SECONDS:
            skipping = True
        if not skipping:
            with suppress(av.InvalidDataError):
                for frame in stream.decode(packet):
                    yield replace(displayed(frame, last - lag, stream.sample_aspect_ratio), sound=tuple(sound))
                    sound.clear()
