"""A V4L2 camera, such as one on USB."""

import threading
from collections.abc import Generator
from contextlib import suppress

import av
from av.container import InputContainer

from wearbuddy.sources.decoding import decoded
from wearbuddy.sources.frame import Frame
from wearbuddy.sources.source import Source


class Camera(Source):
    @classmethod
    def parse(cls, text: str, *, loop: bool) -> Source:
        device = text.removeprefix("v4l2://")
        return cls(f"/dev/video{device}" if device.isdecimal() else device)

    def frames(self, origin: float, fps: float, stop: threading.Event) -> Generator[Frame, None, None]:
        with self._open() as container:
            yield from decoded(container)

    def _open(self) -> InputContainer:
        """Asks for a size: left to itself a camera often gives 640 x 480, or raw frames too large for USB."""
        with suppress(av.FFmpegError):
            return av.open(self.address, format="v4l2", options={"input_format": "mjpeg", "video_size": "1920x1080"})
        return av.open(self.address, format="v4l2", options={"video_size": "1280x720"})
