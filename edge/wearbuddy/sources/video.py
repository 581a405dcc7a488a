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

from wearbuddy.clock import format_time
from wearbuddy.errors import InputError
from wearbuddy.sources.frame import MAX_SOURCE_PIXELS, Frame
from wearbuddy.sources.orientation import upright

log = logging.getLogger(__name__)

_ASSUMED_STEP = Fraction(1, 25)  # for raw streams, which carry no times
_TEXT_ART_FORMATS = ("tty", "bin", "xbin", "adf", "idf")  # FFmpeg would draw a text file
_CLOCK_RESTART_SECONDS = 1  # a longer jump back is where two recordings were joined
_CUT_SHORT_SECONDS = 0.5  # a file that ends so much earlier than its header says is cut short


class VideoFile:
    """A video as a recording. Of a damaged file, what can be read is used, with one warning."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.seconds = 0.0  # as far as it has been read
        self._warned = False

    def frames(self, fps: float, moments: Iterable[float] = ()) -> Iterator[Frame]:
        """The first frame of each 1/fps interval, and the frame on screen at each of `moments`."""
        rate = Fraction(fps).limit_denominator(1000)
        pending = sorted(moments, reverse=True)  # the next moment is last
        next_interval = 0
        # The latest frame, unless it was yielded. Only the frame after it shows whether it was on screen at a moment.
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
        """Whether the packets, without being decoded, reach `t`. False means only that decoding must tell."""
        with self._open() as (container, stream):
            first_pts = None
            try:
                for packet in container.demux(stream):
                    if packet.pts is None or not packet.time_base or packet.is_discard:
                        continue
                    if first_pts is None:
                        first_pts = packet.pts
                    if (packet.pts - first_pts) * packet.time_base >= t:
                        return True
            except av.FFmpegError:
                pass  # decoding reports the damage
        return False

    @contextmanager
    def _open(self) -> Iterator[tuple[InputContainer, VideoStream]]:
        """Yields the open file and its largest video stream. Cover art does not count as one."""
        try:
            # A name may hold a colon, and a playlist may name a URL: neither may reach the network.
            container = av.open(
                f"file:{self.path.resolve()}", options={"protocol_whitelist": "file"}, metadata_errors="replace"
            )
        except av.FFmpegError as error:
            raise InputError(f"{self.path} cannot be read as a video or a photo: {self._why(error)}") from error
        with container:
            streams = [s for s in container.streams.video if not s.disposition & Disposition.attached_pic]
            is_text = container.format.name in _TEXT_ART_FORMATS
            has_media = bool(streams or container.streams.audio)
            if is_text or not has_media:
                raise InputError(f"{self.path} is not a video or a photo.")
            if not streams:
                raise InputError(f"{self.path} has sound but no video. Give a video or a photo.")
            stream = max(streams, key=_decodable_pixels)
            if not stream.codec_context:
                raise InputError(f"{self.path} uses a codec that cannot be decoded. Convert it to H.264.")
            if stream.width * stream.height > MAX_SOURCE_PIXELS:
                raise InputError(f"{self.path} has more than {MAX_SOURCE_PIXELS // 10**6} megapixels. Scale it down.")
            yield container, stream

    def _why(self, error: av.FFmpegError) -> str:
        """Why the file did not open, as the end of a sentence."""
        if not isinstance(error, OSError):
            with self.path.open("rb") as file:
                starts_like_mp4 = file.read(8)[4:] == b"ftyp"
                if starts_like_mp4:
                    return "its index is missing or damaged, as when a recording or a copy is cut short."
        return f"{error.strerror}."

    def _timed_frames(self) -> Iterator[tuple[av.VideoFrame, Fraction]]:
        """Each frame with its stream time, which starts at 0 and only rises. A frame out of order is left out."""
        origin: Fraction | None = None  # the file's own time at stream time 0
        t: Fraction | None = None  # of the latest frame
        step = _ASSUMED_STEP  # how long that frame is shown
        for frame in self._decoded():
            following = Fraction(0) if t is None else t + step
            if frame.pts is None or not frame.time_base:
                t = following
            else:
                stamp = frame.pts * frame.time_base
                if origin is None or t is None:
                    origin = stamp - following
                elif stamp - origin < t - _CLOCK_RESTART_SECONDS:
                    origin = stamp - following  # joined recordings restart their clock
                elif stamp - origin <= t:
                    continue
                previous = t or 0
                t = stamp - origin
                if frame.duration:
                    step = frame.duration * frame.time_base
                elif t != previous:
                    step = t - previous
            self.seconds = float(t + step)
            yield frame, t
        if t is None:
            raise InputError(f"{self.path} has no frame that can be decoded. The file is damaged or cut short.")

    def _decoded(self) -> Iterator[av.VideoFrame]:
        """Every frame that can be decoded. At the end it warns, once, if some of the file was lost."""
        with self._open() as (container, stream):
            stream.thread_type = "AUTO"
            damaged = False
            reached = 0.0  # seconds, by any stream, since the header's duration covers the sound too
            try:
                for packet in container.demux():
                    if packet.pts is not None and packet.time_base:
                        packet_end = (packet.pts + (packet.duration or 0)) * packet.time_base
                        reached = max(reached, float(packet_end))
                    if packet.stream.index == stream.index:
                        if packet.is_corrupt:
                            damaged = True
                        try:
                            yield from stream.decode(packet)
                        except av.FFmpegError:
                            damaged = True
            except (av.FFmpegError, IndexError):  # IndexError: damage that looks like a new stream
                damaged = True
            declared = (container.duration or 0) / av.time_base
        cut_short = reached > 0 and declared - reached > _CUT_SHORT_SECONDS
        if damaged or cut_short:
            self._warn_of_damage()

    def _warn_of_damage(self) -> None:
        if self._warned or not self.seconds:  # a file with no readable frame gets an error instead
            return
        self._warned = True
        log.warning("%s is cut short or damaged. Using the %s that can be read.", self.path, format_time(self.seconds))


def _decodable_pixels(stream: VideoStream) -> int:
    return stream.width * stream.height if stream.codec_context else 0
