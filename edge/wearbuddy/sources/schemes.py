"""The table of live sources, by URL scheme."""

import re
from pathlib import Path

from wearbuddy.errors import InputError
from wearbuddy.sources.camera import Camera
from wearbuddy.sources.csi_camera import CsiCamera
from wearbuddy.sources.gstreamer import GStreamer
from wearbuddy.sources.http_camera import HttpCamera
from wearbuddy.sources.neon import Neon
from wearbuddy.sources.network_stream import NetworkStream
from wearbuddy.sources.played_file import PlayedFile
from wearbuddy.sources.pushed_frames import PushedFrames
from wearbuddy.sources.rtmp.listener import RtmpListener
from wearbuddy.sources.source import Source
from wearbuddy.sources.udp_listener import UdpListener

SCHEMES: dict[str, type[Source]] = {
    "rtsp": NetworkStream,
    "rtsps": NetworkStream,
    "rtmp": NetworkStream,
    "rtmps": NetworkStream,
    "http": HttpCamera,
    "https": HttpCamera,
    "rtmp+listen": RtmpListener,
    "udp": UdpListener,
    "neon": Neon,
    "v4l2": Camera,
    "csi": CsiCamera,
    "gst": GStreamer,
    "file": PlayedFile,
    "push": PushedFrames,
}


def parse_source(text: str, *, loop: bool = False) -> Source:
    """The source that `wearbuddy run` was given."""
    text = text.strip()
    scheme = _scheme_of(text)
    if scheme not in SCHEMES:
        raise InputError(f"{scheme}:// cannot be read. Use {', '.join(SCHEMES)}, or a GStreamer pipeline.")
    return SCHEMES[scheme].parse(text, loop=loop)


def _scheme_of(text: str) -> str:
    """The scheme that is written, or that a short form stands for."""
    if text in ("push", "browser"):
        return "push"
    if text.startswith("/dev/") or (text.isdecimal() and not Path(text).exists()):
        return "v4l2"
    if re.fullmatch(r"csi(:/*\d+)?", text):
        return "csi"
    if text.startswith("gst:") or " ! " in text:
        return "gst"
    written = re.match(r"([\w+]+)://", text)
    return written[1].lower() if written else "file"
