"""What `wearbuddy run SOURCE` can mean, and its name without secrets."""

import re
import shlex
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from wearbuddy.errors import InputError

_SCHEMES = ("rtsp", "rtsps", "rtmp", "rtmps", "http", "https")
_SINK = re.compile(r"\s*!\s*(appsink|autovideosink|fakesink)\b[^!]*$")
# The camera's own hardware scales and converts: on the CPU that costs more than the encoder.
_CSI = (
    "nvarguscamerasrc sensor-id={} ! video/x-raw(memory:NVMM),width=1920,height=1080,framerate=30/1,format=NV12 "
    "! nvvidconv ! video/x-raw,format=I420"
)


@dataclass(frozen=True, repr=False)
class Source:
    kind: Literal["file", "camera", "stream", "gstreamer", "push"]
    address: str
    loop: bool = False

    def __repr__(self) -> str:
        return redact(self.address)


def redact(text: str) -> str:
    """Hides a URL's user, password, query and RTMP stream key, and a pipeline's passwords."""
    text = re.sub(r"://\S*@", "://***@", text)
    text = re.sub(r"(://[^\s?]*\?)\S+", r"\1***", text)
    text = re.sub(r"(?i)(rtmps?://[^\s/]+/[^\s/]+/)\S+", r"\1***", text)
    return re.sub(r"""(?i)(pw|pwd|password|passphrase)\s*=\s*("[^"]*"|'[^']*'|[^\s&]+)""", r"\1=***", text)


def parse_source(text: str, *, loop: bool = False) -> Source:
    """Refuses what can never work. A camera or a stream that is only absent will be waited for."""
    text = text.strip()
    if text in ("push", "browser"):
        return Source("push", text)
    if text.startswith("/dev/") or (text.isdecimal() and not Path(text).exists()):
        return Source("camera", text if text.startswith("/") else f"/dev/video{text}")
    if csi := re.fullmatch(r"csi(?::/*(\d+))?", text):
        return _gstreamer(_CSI.format(csi[1] or 0))
    if text.startswith("gst:") or " ! " in text:
        return _gstreamer(_SINK.sub("", text.removeprefix("gst:")))
    if scheme := re.match(r"(\w+)://", text):
        if scheme[1].lower() not in _SCHEMES:
            raise InputError(f"{scheme[1]}:// cannot be read. Use {', '.join(_SCHEMES)}, or a GStreamer pipeline.")
        return Source("stream", scheme[1].lower() + text[len(scheme[1]) :])
    return Source("file", str(Path(text).expanduser().absolute()), loop)


def _gstreamer(pipeline: str) -> Source:
    if not shutil.which("gst-launch-1.0"):
        raise InputError("This source needs gst-launch-1.0. Install gstreamer1.0-tools and gstreamer1.0-plugins-good.")
    try:
        shlex.split(pipeline)
    except ValueError as error:
        raise InputError(f"The GStreamer pipeline cannot be read: {error}.") from error
    return Source("gstreamer", pipeline)
