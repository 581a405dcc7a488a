"""Calls between a parent and its child, over a socket pair that no one else can reach."""

import itertools
import logging
import math
import queue
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from typing import Any

from wearbuddy.errors import Unavailable
from wearbuddy_models.cancellation import Cancellation, Cancelled
from wearbuddy_models.errors import WearbuddyError

log = logging.getLogger(__name__)


class Lost(Unavailable):
    """The other side ended, or did not reply in time."""


@dataclass(frozen=True)
class Call:
    """A call from the other side. `emit` sends its caller something ahead of the result."""

    id: int
    method: str
    arguments: tuple[Any, ...]
    emit: Callable[[Any], None]
    cancel: Cancellation = field(default_factory=Cancellation)


class Channel:
    """Both sides may call, from any thread. `on_call` and `on_note` run in `listen`, and must not block."""

    def __init__(
        self, name: str, link: socket.socket, on_call: Callable[[Call], object], on_note: Callable[[Any], None]
    ) -> None:
        self._name, self._link, self._on_call, self._on_note = name, link, on_call, on_note
        self._connection = Connection(link.dup().detach())
        self._sending, self._ids = threading.Lock(), itertools.count()
        self._waiting: dict[int, queue.SimpleQueue[tuple[str, Any]]] = {}
        self._serving: dict[int, Call] = {}
        self.heard, self.ended = time.monotonic(), False

    def listen(self) -> None:
        """Returns when the other side is gone."""
        with suppress(EOFError, OSError):
            while True:
                self._receive(*self._connection.recv())
        self.ended = True
        for replies in list(self._waiting.values()):
            replies.put(("error", self._lost("stopped")))
        for call in list(self._serving.values()):
            call.cancel.cancel()
        self.hang_up()
        with self._sending:
            self._connection.close()
            self._link.close()

    def hang_up(self) -> None:
        with suppress(OSError):
            self._link.shutdown(socket.SHUT_RDWR)

    def note(self, value: object) -> None:
        self._send("note", 0, value)

    def call(
        self,
        method: str,
        *arguments: object,
        cancel: Cancellation | None = None,
        on_event: Callable[[Any], None] | None = None,
        timeout: float = math.inf,
    ) -> Any:
        id_, deadline = next(self._ids), time.monotonic() + timeout
        replies = self._waiting[id_] = queue.SimpleQueue()
        try:
            if self.ended:
                raise self._lost("stopped")
            with (cancel or Cancellation()).calling(lambda: replies.put(("error", Cancelled()))):
                self._send("call", id_, (method, arguments))
                while True:
                    kind, value = replies.get(timeout=min(max(deadline - time.monotonic(), 0), threading.TIMEOUT_MAX))
                    if kind == "result":
                        return value
                    if kind == "error":
                        raise value
                    if on_event:
                        on_event(value)
        except BaseException as error:
            self._send("cancel", id_, None)
            if isinstance(error, queue.Empty):
                raise self._lost(f"gave no reply in {timeout:.0f} s") from None
            raise
        finally:
            del self._waiting[id_]

    def serve(self, call: Call, work: Callable[[], object]) -> None:
        try:
            call.cancel.check()
            self._send("result", call.id, work())
        except (WearbuddyError, Cancelled) as error:
            self._send("error", call.id, error)
        except Exception as error:
            log.exception("%s failed.", call.method)
            self._send("error", call.id, Unavailable(f"{call.method} failed unexpectedly: {error!r}. See the log."))
        finally:
            del self._serving[call.id]

    def _receive(self, kind: str, id_: int, value: Any) -> None:
        self.heard = time.monotonic()
        if kind == "note":
            self._on_note(value)
        elif kind == "call":
            self._serving[id_] = Call(id_, value[0], value[1], lambda event: self._send("event", id_, event))
            self._on_call(self._serving[id_])
        elif kind == "cancel":
            if call := self._serving.get(id_):
                call.cancel.cancel()
        elif replies := self._waiting.get(id_):
            replies.put((kind, value))

    def _send(self, kind: str, id_: int, value: object) -> None:
        with self._sending, suppress(OSError):  # `listen` reports the loss
            self._connection.send((kind, id_, value))

    def _lost(self, how: str) -> Lost:
        return Lost(f"The {self._name} process {how}. It is being restarted: try again shortly.")
