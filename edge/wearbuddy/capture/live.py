"""One connection to a live source. It yields every frame, with the uptime of its capture as its time."""

import math
import shlex
import signal
import subprocess
import tempfile
import threading
from collections.abc import Generator, Iterator
from contextlib import suppress
from dataclasses import replace

import av
from av.container import InputContainer

from wearbuddy.capture.frame import MAX_SOURCE_PIXELS, Frame
from wearbuddy.capture.orientation import upright
from wearbuddy.capture.recording import Photos, open_recording
from wearbuddy.capture.sources import Source
from wearbuddy.clock import uptime
from wearbuddy.errors import InputError

STALL_SECONDS = 5.0
_MAX_LAG_SECONDS = 1.5
_DRIFT = 0.002  # how much slower than ours a camera's clock may run
_EVERY_FRAME = 240
_GSTREAMER_SINK = (
    "! queue leaky=downstream max-size-buffers=1 ! videoconvert ! video/x-raw,format=I420 ! y4menc ! fdsink"
)


def live_frames(source: Source, origin: float, fps: float, stop: threading.Event) -> Generator[Frame, None, None]:
    """A file plays as if it had started at the uptime `origin`."""
    if source.kind == "file":
        yield from _played(source, origin, fps, stop)
    elif source.kind == "gstreamer":
        yield from _piped(source.address, stop)
    elif source.kind == "camera":
        with _open_camera(source.address) as container:
            yield from _decoded(container)
    else:
        options = {
            "rtsp_transport": "tcp",
            "analyzeduration": "1000000",
            "protocol_whitelist": "http,https,tls,tcp,udp,rtp,rtsp,rtsps,rtmp,rtmps,crypto",
        }
        with av.open(source.address, options=options, timeout=STALL_SECONDS, metadata_errors="replace") as container:
            yield from _decoded(container, timed=source.address.startswith("rt"))


def _open_camera(device: str) -> InputContainer:
    """Without being asked, a camera often gives 640 x 480, or raw frames too large for USB."""
    with suppress(av.FFmpegError):
        return av.open(device, format="v4l2", options={"input_format": "mjpeg", "video_size": "1920x1080"})
    return av.open(device, format="v4l2", options={"video_size": "1280x720"})


def _played(source: Source, origin: float, fps: float, stop: threading.Event) -> Iterator[Frame]:
    recording = open_recording(source.address)
    joined = origin if uptime() - origin < 1 else uptime()  # what played during a pause stays unseen
    while True:
        for frame in recording.frames(fps if isinstance(recording, Photos) else _EVERY_FRAME):
            wait = origin + frame.t - uptime()
            if stop.wait(max(wait, 0.0)):
                return
            if origin + frame.t >= joined and wait > -STALL_SECONDS:
                yield replace(frame, t=origin + frame.t)
        if not source.loop:
            return
        length = recording.seconds or 1 / fps
        origin += length * max(1, (uptime() - origin) // length)


def _decoded(container: InputContainer, *, timed: bool = False) -> Iterator[Frame]:
    """A `timed` stream's own stamps show how far decoding lags. It then skips to the next keyframe."""
    if not container.streams.video:
        raise InputError("it has no video")
    stream = container.streams.video[0]
    if stream.width * stream.height > MAX_SOURCE_PIXELS:
        raise InputError(f"it has more than {MAX_SOURCE_PIXELS // 10**6} megapixels")
    stream.thread_type = "SLICE"  # frame threads hold frames back
    offset, last, skipping = math.inf, uptime(), False
    for packet in container.demux(stream):
        now, lag = uptime(), 0.0
        if timed and packet.dts is not None and packet.time_base:
            behind = now - float(packet.dts * packet.time_base)
            offset = min(offset + _DRIFT * (now - last), behind)
            if (lag := behind - offset) > STALL_SECONDS:
                raise InputError(f"it fell {lag:.0f} s behind")
        last, skipping = now, (skipping or lag > _MAX_LAG_SECONDS) and not packet.is_keyframe
        if not skipping:
            with suppress(av.InvalidDataError):
                yield from (upright(frame, now - lag) for frame in stream.decode(packet))


def _piped(pipeline: str, stop: threading.Event) -> Iterator[Frame]:
    """GStreamer runs as a program of its own, so it needs no bindings and its crashes are only a lost stream."""
    command = ["gst-launch-1.0", "-q", *shlex.split(f"{pipeline} {_GSTREAMER_SINK}")]
    with (
        tempfile.TemporaryFile() as errors,
        subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=errors) as process,
    ):
        assert process.stdout is not None
        try:
            with av.open(f"pipe:{process.stdout.fileno()}", format="yuv4mpegpipe") as container:
                yield from _decoded(container)
        except av.FFmpegError:
            pass
        finally:
            process.stdout.close()
            process.send_signal(signal.SIGINT)  # a CSI camera that is killed outright can stay dead until a reboot
            with suppress(subprocess.TimeoutExpired):
                process.wait(1)
            process.kill()
        errors.seek(0)
        if (reason := errors.readline(300).decode(errors="replace").strip()) and not stop.is_set():
            raise InputError(reason)
