"""Frames that a client sends to the API, as the page's camera does."""

import threading
from collections.abc import Generator

from wearbuddy.sources.frame import Frame
from wearbuddy.sources.source import Source


class PushedFrames(Source):
    pushed = True

    def frames(self, origin: float, fps: float, stop: threading.Event) -> Generator[Frame, None, None]:
        """Yields none of its own, and stays open until it is stopped."""
        stop.wait()
        yield from ()
