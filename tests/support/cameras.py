"""Cameras on loopback, and watching a source without a service."""

import subprocess
import sys
import threading
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from wearbuddy.clock import uptime
from wearbuddy.sources.frame import Frame
from wearbuddy.sources.schemes import parse_source


@contextmanager
def watching(address, fps=10, **fields):
    """Yields the source's frames and lulls. A minute is more than any test needs."""
    stop = threading.Event()
    alarm = threading.Timer(60, stop.set)
    alarm.start()
    try:
        with closing(replace(parse_source(address), **fields).frames(uptime(), fps, stop)) as given:
            yield given
    finally:
        alarm.cancel()


def next_frames(given, count):
    frames = (each for each in given if isinstance(each, Frame))
    return [next(frames) for _ in range(count)]


@contextmanager
def http_camera(reply):
    """`reply` is given each request's handler. Yields the address, and the list of requests."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            with suppress(OSError):
                reply(self)

        def begin(self, kind, status=200, **headers):
            self.send_response(status)
            for name, value in ({"Content-Type": kind} | headers).items():
                self.send_header(name.replace("_", "-"), value)
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.block_on_close = False
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/", requests
        finally:
            server.shutdown()


@contextmanager
def publishing(url, form, *flags):
    """In a process of its own, since PyAV holds the interpreter's lock while it connects."""
    with subprocess.Popen([sys.executable, Path(__file__).with_name("publisher.py"), url, form, *flags]) as process:
        try:
            yield
        finally:
            process.kill()
