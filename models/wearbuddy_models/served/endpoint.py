"""HTTP to the server: calls that can be cut off, and that wait while it loads its model."""

import json
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http import HTTPStatus
from typing import Any

import httpx

from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.errors import ModelError

_LOADING_POLL_SECONDS = 0.2


class Refused(ModelError):
    """The server's no, with its `reason` in its own words."""

    def __init__(self, server: str, status: int, reason: str) -> None:
        self.status = status
        self.reason = " ".join(reason.split())[:600]
        super().__init__(f"{server} replied {status}: {self.reason[:300]}")


class Endpoint:
    """`name` is its address without any password. Calls may overlap."""

    def __init__(self, url: str, key: str | None, timeout: float) -> None:
        try:
            address = httpx.URL(url)
        except httpx.InvalidURL:
            address = httpx.URL()
        if address.scheme not in ("http", "https") or not address.host:
            raise ModelError("The server's address should look like http://127.0.0.1:8080/v1.")
        path = address.path.rstrip("/").removesuffix("/chat/completions") or "/v1"
        self.name = str(address.copy_with(userinfo=b"", path=path, query=None))
        self._timeout = timeout
        self._client = httpx.Client(
            base_url=address.copy_with(path=path),
            headers={"Authorization": f"Bearer {key}"} if key else {},
            timeout=timeout,
            limits=httpx.Limits(max_keepalive_connections=0),  # so that each call has a socket of its own to cut
        )

    def close(self) -> None:
        self._client.close()

    def get(self, path: str) -> Any:
        with self._request("GET", path, None, Cancellation()) as response:
            return json.loads(response.read())

    def events(self, path: str, body: dict[str, Any], cancel: Cancellation) -> Iterator[dict[str, Any]]:
        """The server-sent events of a call. An error among them raises `Refused`, as one before them does."""
        with self._request("POST", path, body, cancel) as response:
            for line in response.iter_lines():
                if not line.startswith("data:") or line[5:].strip() == "[DONE]":
                    continue
                event = json.loads(line[5:])
                if "error" in event:
                    raise Refused(self.name, response.status_code, json.dumps(event["error"]))
                yield event
        cancel.check()

    @contextmanager
    def replying_as_expected(self) -> Iterator[None]:
        """Turns whatever a reply of another shape would raise into one clear error."""
        try:
            yield
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise ModelError(f"{self.name} does not reply as an OpenAI-compatible server does.") from error

    @contextmanager
    def _request(
        self, method: str, path: str, body: dict[str, Any] | None, cancel: Cancellation
    ) -> Iterator[httpx.Response]:
        sockets: list[socket.socket] = []

        def remember(event: str, info: dict[str, Any]) -> None:
            if event.endswith(("connect_tcp.complete", "start_tls.complete")):
                sockets.append(info["return_value"].get_extra_info("socket"))
                cancel.check()

        def hang_up() -> None:  # wakes the reader, and makes the server stop generating
            for connection in sockets:
                with suppress(OSError):
                    connection.shutdown(socket.SHUT_RDWR)

        deadline = time.monotonic() + self._timeout
        try:
            with cancel.calling(hang_up), self.replying_as_expected():
                while True:
                    with self._client.stream(method, path, json=body, extensions={"trace": remember}) as response:
                        if response.is_success:
                            yield response
                            return
                        is_loading = response.status_code == HTTPStatus.SERVICE_UNAVAILABLE
                        if not is_loading or time.monotonic() > deadline:
                            raise Refused(self.name, response.status_code, response.read().decode(errors="replace"))
                    time.sleep(_LOADING_POLL_SECONDS)
        except httpx.HTTPError as error:
            cancel.check()
            raise ModelError(f"Cannot reach {self.name}: {str(error) or repr(error)}. Is it running?") from error
