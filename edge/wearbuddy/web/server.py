"""`wearbuddy run`: the service with its API, until a signal ends both."""

import os
import socket
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, closing

import uvicorn

from wearbuddy.capture.gaze import GazeTrack
from wearbuddy.capture.sources import Source
from wearbuddy.errors import InputError, Unavailable
from wearbuddy.runtime.live.service import Service
from wearbuddy.settings import Settings
from wearbuddy.web import access
from wearbuddy.web.app import make_app

_MAX_CONNECTIONS = 128


def serve(settings: Settings, source: Source, gaze: GazeTrack | None, on_ready: Callable[[str], None]) -> None:
    """Leaves only by an exception, such as a signal's. `on_ready` hears the link that signs a browser in."""
    with ExitStack() as stack:
        service = stack.enter_context(closing(Service(settings, source, gaze)))
        listener = stack.enter_context(_listen(settings.listen, settings.port))
        token = access.token(settings.home)
        config = uvicorn.Config(
            make_app(service, token),
            log_level="error",
            access_log=False,  # a link holds the token, and a search the wearer's words
            lifespan="off",
            ws="none",
            proxy_headers=False,
            limit_concurrency=_MAX_CONNECTIONS,
        )
        server = uvicorn.Server(config)
        threading.Thread(target=server.run, args=([listener],), daemon=True).start()
        host, port = listener.getsockname()[:2]
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
        access.announce(settings.home, url)
        stack.callback(access.withdraw, settings.home)
        service.start()
        on_ready(f"{url}/?token={token}")
        while not service.broken:
            time.sleep(1)
        raise Unavailable("The service failed; the log above says where. Start it again.")


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
        raise InputError(
            f"Cannot listen on {host}, port {port}: {reason}. Choose another --port or --listen."
        ) from error
