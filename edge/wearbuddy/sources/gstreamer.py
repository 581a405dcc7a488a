"""Any GStreamer pipeline that ends in video, and a Jetson's CSI camera through one."""

import re
import shlex
import shutil
import signal
import subprocess
import tempfile
import threading
from collections.abc import Generator
from contextlib import suppress

import av

from wearbuddy.errors import InputError
from wearbuddy.sources.decoding import decoded
from wearbuddy.sources.frame import Frame
from wearbuddy.sources.source import Source

_USERS_SINK = re.compile(r"\s*!\s*(appsink|autovideosink|fakesink)\b[^!]*$")
_OUR_SINK = "! queue leaky=downstream max-size-buffers=1 ! videoconvert ! video/x-raw,format=I420 ! y4menc ! fdsink"
# The camera's own hardware scales and converts: on the CPU that costs more than the encoder.
_CSI = (
    "nvarguscamerasrc sensor-id={} ! video/x-raw(memory:NVMM),width=1920,height=1080,framerate=30/1,format=NV12 "
    "! nvvidconv ! video/x-raw,format=I420"
)


class GStreamer(Source):
    """It runs as a program of its own, so it needs no bindings, and its crashes are only a lost stream."""

    decoder = "GStreamer"

    @classmethod
    def parse(cls, text: str, *, loop: bool) -> Source:
        if not shutil.which("gst-launch-1.0"):
            raise InputError(
                "This source needs gst-launch-1.0. Install gstreamer1.0-tools and gstreamer1.0-plugins-good."
            )
        pipeline = _USERS_SINK.sub("", text.removeprefix("gst:"))
        try:
            shlex.split(pipeline)
        except ValueError as error:
            raise InputError(f"The GStreamer pipeline cannot be read: {error}.") from error
        return cls(pipeline)

    def frames(self, origin: float, fps: float, stop: threading.Event) -> Generator[Frame, None, None]:
        command = ["gst-launch-1.0", "-q", *shlex.split(f"{self.address} {_OUR_SINK}")]
        with (
            tempfile.TemporaryFile() as errors,
            subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=errors) as process,
        ):
            assert process.stdout is not None
            try:
                with av.open(f"pipe:{process.stdout.fileno()}", format="yuv4mpegpipe") as container:
                    yield from decoded(container)
            except av.FFmpegError:
                pass  # GStreamer's own message, below, says why
            finally:
                process.stdout.close()
                process.send_signal(signal.SIGINT)  # a CSI camera that is killed outright can stay dead until a reboot
                with suppress(subprocess.TimeoutExpired):
                    process.wait(1)
                process.kill()
            errors.seek(0)
            reason = errors.readline(300).decode(errors="replace").strip()
            if reason and not stop.is_set():
                raise InputError(reason)


class CsiCamera(GStreamer):
    @classmethod
    def parse(cls, text: str, *, loop: bool) -> Source:
        sensor = re.fullmatch(r"csi(?::/*(\d+))?", text, re.IGNORECASE)
        if not sensor:
            raise InputError("A CSI camera is named by its number, as in csi://0.")
        return super().parse(_CSI.format(sensor[1] or 0), loop=loop)
