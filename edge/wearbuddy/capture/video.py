"""Video files, read with PyAV. Times come from the frames, since headers are often wrong."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Disposition
from av.video import VideoStream

from wearbuddy.capture.frame import MAX_SOURCE_PIXELS, Frame
from wearbuddy.capture.orientation import upright
from wearbuddy.clock import format_time
from wearbuddy.errors import InputError

log = logging.getLogger(__name__)

_ASSUMED_STEP = Fraction(1, 25)  # for raw streams, which carry no times
_TEXT_ART_FORMATS = ("tty", "bin", "xbin", "adf", "idf")  # FFmpeg would draw a text file


class VideoFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.seconds = 0.0  # as far as it has been read
        self._warned = False

    def frames(self, fps: float, moments: Iterable[float] = ()) -> Iterator[Frame]:
        """The first frame of each 1/fps interval, and the frame on screen at each of `moments`."""
        rate, pending = Fraction(fps).limit_denominator(1000), sorted(moments, reverse=True)
        next_interval = 0
        skipped: tuple[av.VideoFrame, float] | None = None
        for frame, t in self._timed_frames():
            while pending and pending[-1] < float(t):
                pending.pop()
                if skipped:
                    yield upright(*skipped)
                    skipped = None
            skipped = frame, float(t)
            if t * rate >= next_interval:
                next_interval = int(t * rate) + 1
                yield upright(*skipped)
                skipped = None
        if pending and skipped:
            yield upright(*skipped)

    def surely_reaches(self, t: float) -> bool:
        """A quick look at the packets, without decoding them. False means only that decoding must tell."""
        with self._open() as (container, stream):
            first = None
            try:
                for packet in container.demux(stream):
                    if packet.pts is not None and packet.time_base and not packet.is_discard:
                        first = packet.pts if first is None else first
                        if (packet.pts - first) * packet.time_base >= t:
                            return True
            except av.FFmpegError:
                pass
        return False

    @contextmanager
    def _open(self) -> Iterator[tuple[InputContainer, VideoStream]]:
        try:
            # A name may hold a colon, and a playlist may name a URL: neither may reach the network.
            container = av.open(
                f"file:{self.path.resolve()}", options={"protocol_whitelist": "file"}, metadata_errors="replace"
            )
        except av.FFmpegError as error:
            raise InputError(f"{self.path} cannot be read as a video or a photo: {self._why(error)}") from error
        with container:
            streams = [s for s in container.streams.video if not s.disposition & Disposition.attached_pic]
            if container.format.name in _TEXT_ART_FORMATS or not (streams or container.streams.audio):
                raise InputError(f"{self.path} is not a video or a photo.")
            if not streams:
                raise InputError(f"{self.path} has sound but no video. Give a video or a photo.")
            stream = max(streams, key=lambda s: s.width * s.height if s.codec_context else 0)
            if not stream.codec_context:
                raise InputError(f"{self.path} uses a codec that cannot be decoded. Convert it to H.264.")
            if stream.width * stream.height > MAX_SOURCE_PIXELS:
                raise InputError(f"{self.path} has more than {MAX_SOURCE_PIXELS // 10**6} megapixels. Scale it down.")
            yield container, stream

    def _why(self, error: av.FFmpegError) -> str:
        if not isinstance(error, OSError):
            with self.path.open("rb") as file:
                if file.read(8)[4:] == b"ftyp":
                    return "its index is missing or damaged, as when a recording or a copy is cut short."
        return f"{error.strerror}."

    def _timed_frames(self) -> Iterator[tuple[av.VideoFrame, Fraction]]:
        origin, t, step = None, None, _ASSUMED_STEP
        for frame in self._decoded():
            following = Fraction(0) if t is None else t + step
            if frame.pts is None or not frame.time_base:
                t = following
            else:
                stamp = frame.pts * frame.time_base
                if origin is None or t is None or stamp - origin < t - 1:  # joined recordings restart their clock
                    origin = stamp - following
                elif stamp - origin <= t:
                    continue
                step = frame.duration * frame.time_base if frame.duration else stamp - origin - (t or 0) or step
                t = stamp - origin
            self.seconds = float(t + step)
            yield frame, t
        if t is None:
            raise InputError(f"{self.path} has no frame that can be decoded. The file is damaged or cut short.")

    def _decoded(self) -> Iterator[av.VideoFrame]:
        with self._open() as (container, stream):
            stream.thread_type = "AUTO"
            damaged, reached = False, 0.0
            try:
                for packet in container.demux():
                    if packet.pts is not None and packet.time_base:
                        reached = max(reached, float((packet.pts + (packet.duration or 0)) * packet.time_base))
                    if packet.stream.index == stream.index:
                        damaged |= packet.is_corrupt
                        try:
                            yield from stream.decode(packet)
                        except av.FFmpegError:
                            damaged = True
            except (av.FFmpegError, IndexError):  # IndexError: damage that looks like a new stream
                damaged = True
            missing = (container.duration or 0) / av.time_base - reached if reached else 0
        if (damaged or missing > 0.5) and self.seconds and not self._warned:
            self._warned = True
            log.warning(
                "%s is cut short or damaged. Using the %s that can be read.", self.path, format_time(self.seconds)
            )
