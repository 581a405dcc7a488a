"""A worker process: one owner, whose methods the parent calls one at a time, on the main thread.

Its first call is `start`, with the owner's class and arguments. It notes heartbeats, log lines and timings.
"""

import logging
import os
import queue
import signal
import socket
import sys
import threading
import time
from functools import partial
from typing import Any

from wearbuddy.runtime.live.channel import Call, Channel
from wearbuddy.telemetry.timing import Timer


class _ToParent(logging.Handler):
    def __init__(self, channel: Channel) -> None:
        super().__init__()
        self._channel = channel

    def emit(self, record: logging.LogRecord) -> None:
        self._channel.note(("log", (record.levelno, self.format(record))))


class _Process:
    def __init__(self, link: socket.socket, level: int) -> None:
        self._calls: queue.SimpleQueue[Call] = queue.SimpleQueue()
        self._channel, self._timer = Channel("parent", link, self._calls.put, lambda _: None), Timer()
        self._owner: Any = None
        for package in ("wearbuddy", "wearbuddy_models"):
            logging.getLogger(package).addHandler(_ToParent(self._channel))
            logging.getLogger(package).setLevel(level)

    def run(self) -> None:
        signal.signal(signal.SIGTERM, lambda *_: self._channel.hang_up())
        for loop in (self._listen, self._beat):
            threading.Thread(target=loop, daemon=True).start()
        while True:
            call = self._calls.get()
            self._channel.serve(call, partial(self._dispatch, call))

    def _dispatch(self, call: Call) -> object:
        if call.method != "start":
            return getattr(self._owner, call.method)(call, *call.arguments)
        self._owner = call.arguments[0](self._channel, self._timer, *call.arguments[1:])
        return self._owner.backends()

    def _beat(self) -> None:
        while True:
            self._channel.note(("timings", (self._timer.spans(drain=True), dict(self._timer.gauges))))
            time.sleep(0.5)

    def _listen(self) -> None:
        """With the parent gone, however it went, the worker and its own children go too."""
        try:
            self._channel.listen()
            if release := getattr(self._owner, "release", None):
                release()
        finally:
            os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    _Process(socket.socket(fileno=int(sys.argv[1])), int(sys.argv[2])).run()
