"""Connections that stall are closed, and never keep another client out."""

import asyncio
import time

from uvicorn.protocols.http.h11_impl import H11Protocol

MAX_CONNECTIONS = 128
HEADERS_SECONDS = 10.0  # for a request's headers to arrive, however they trickle in


class ImpatientProtocol(H11Protocol):
    """When all places are taken, a new connection takes that of the one which has kept the service waiting longest."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._deadline: asyncio.TimerHandle | None = None
        self._await_request()
        others = [each for each in self.connections if isinstance(each, ImpatientProtocol) and each is not self]
        still_open = [each for each in others if not each.transport.is_closing()]
        waited_for = [each for each in still_open if each._is_idle or each.cycle.more_body]
        if len(still_open) >= MAX_CONNECTIONS and waited_for:
            min(waited_for, key=lambda each: (not each._is_idle, each._since)).transport.abort()

    def on_response_complete(self) -> None:
        self._await_request()
        super().on_response_complete()

    def connection_lost(self, exc: Exception | None) -> None:
        if self._deadline:
            self._deadline.cancel()
        super().connection_lost(exc)

    @property
    def _is_idle(self) -> bool:
        return self.cycle is None or self.cycle.response_complete

    def _await_request(self) -> None:
        if self._deadline:
            self._deadline.cancel()
        self._since = time.monotonic()
        self._deadline = self.loop.call_later(HEADERS_SECONDS, self._close_if_idle)

    def _close_if_idle(self) -> None:
        if self._is_idle:
            self.transport.close()
