"""Typed calls between a parent and its child, over a socket pair that no one else can reach.

    remote.call(Perception.embed_phrase, "a mug")

names a method of the protocol that the other side serves, so mypy checks its arguments and its result. Arguments are
pickled, except for two kinds that stay connected to the caller: a `Cancellation`, and one function to call back.
"""

import enum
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
from typing import Any, Concatenate, Generic, Literal, NamedTuple, ParamSpec, TypeVar

from wearbuddy.errors import Unavailable, Unfinished
from wearbuddy_models.cancellation import Cancellation, Cancelled
from wearbuddy_models.errors import WearbuddyError

log = logging.getLogger(__name__)

_Served = TypeVar("_Served", covariant=True)
_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")
_Kind = Literal["call", "notice", "cancel", "callback", "result", "error"]


class Lost(Unavailable):
    """The other side of this very channel ended, or did not reply in time."""


class _Connected(enum.Enum):
    """Stands in a message for an argument that stays with the caller."""

    CANCELLATION = enum.auto()
    CALLBACK = enum.auto()


class Invocation(NamedTuple):
    method: str
    arguments: tuple[Any, ...]
    named: dict[str, Any]

    def map(self, convert: Callable[[Any], Any]) -> "Invocation":
        named = {name: convert(value) for name, value in self.named.items()}
        return Invocation(self.method, tuple(map(convert, self.arguments)), named)


@dataclass
class _Outgoing:
    """A call that waits for its result."""

    replies: "queue.SimpleQueue[tuple[_Kind, Any]]" = field(default_factory=queue.SimpleQueue)
    cancel: Cancellation = field(default_factory=Cancellation)
    callback: Callable[[Any], object] = lambda _: None

    def detach(self, argument: Any) -> Any:
        if isinstance(argument, Cancellation):
            self.cancel = argument
            return _Connected.CANCELLATION
        if callable(argument):
            self.callback = argument
            return _Connected.CALLBACK
        return argument


class Channel:
    """Both sides may call, from any thread.

    `served` is the object whose methods the other side calls. `start` is handed the work of each such call, and must
    run it elsewhere. Notices run in `listen`, in order, and must not block.
    """

    def __init__(
        self, name: str, link: socket.socket, served: object, start: Callable[[Callable[[], None]], object]
    ) -> None:
        self._name = name
        self._link = link
        self._start = start
        self._connection = Connection(link.dup().detach())
        self._sending = threading.Lock()
        self._ids = itertools.count()
        self._outgoing: dict[int, _Outgoing] = {}
        self._incoming: dict[int, Cancellation] = {}
        self._last_served = -math.inf
        self.served = served
        self.heard = time.monotonic()
        self.ended = False

    def listen(self) -> None:
        """Receives until the other side is gone, and then fails every call that is under way."""
        with suppress(EOFError, OSError):
            while True:
                self._receive(*self._connection.recv())
        self.ended = True
        for call in list(self._outgoing.values()):
            call.replies.put(("error", self._lost("stopped")))
        for cancel in list(self._incoming.values()):
            cancel.cancel()
        self.hang_up()
        with self._sending:
            self._connection.close()
            self._link.close()

    def hang_up(self) -> None:
        with suppress(OSError):
            self._link.shutdown(socket.SHUT_RDWR)

    def tell(self, invocation: Invocation) -> None:
        self._send("notice", 0, invocation)

    def call(self, invocation: Invocation, timeout: float) -> Any:
        id_ = next(self._ids)
        call = self._outgoing[id_] = _Outgoing()
        try:
            if self.ended:
                raise self._lost("stopped")
            message = invocation.map(call.detach)
            with call.cancel.calling(lambda: call.replies.put(("error", Cancelled()))):
                self._send("call", id_, message)
                return self._result_of(call, timeout)
        except BaseException:
            self._send("cancel", id_, None)
            raise
        finally:
            del self._outgoing[id_]

    def _result_of(self, call: _Outgoing, timeout: float) -> Any:
        """Waits for a call. The `timeout` starts again whenever the other side has had to wait for this one."""
        began = time.monotonic()
        while True:
            since = time.monotonic() if self._incoming else max(began, self._last_served)
            left = since + timeout - time.monotonic()
            if left <= 0:
                raise self._lost(f"gave no reply in {timeout:.0f} s")
            try:
                kind, value = call.replies.get(timeout=min(left, threading.TIMEOUT_MAX))
            except queue.Empty:
                continue
            if kind == "result":
                return value
            if kind == "error":
                raise value
            call.callback(value)

    def _receive(self, kind: _Kind, id_: int, value: Any) -> None:
        self.heard = time.monotonic()
        if kind == "notice":
            self._invoke(value)
        elif kind == "call":
            self._incoming[id_] = Cancellation()
            self._start(lambda: self._serve(id_, value))
        elif kind == "cancel":
            self._incoming.get(id_, Cancellation()).cancel()
        elif call := self._outgoing.get(id_):
            call.replies.put((kind, value))

    def _serve(self, id_: int, invocation: Invocation) -> None:
        cancel = self._incoming[id_]

        def attach(argument: Any) -> Any:
            if argument is _Connected.CANCELLATION:
                return cancel
            if argument is _Connected.CALLBACK:
                return lambda value: self._send("callback", id_, value)
            return argument

        try:
            cancel.check()
            self._send("result", id_, self._invoke(invocation.map(attach)))
        except Lost as error:  # of a third process: the caller must not take it for the loss of this channel
            self._send("error", id_, Unavailable(str(error)))
        except (WearbuddyError, Cancelled, Unfinished) as error:
            self._send("error", id_, error)
        except Exception as error:
            log.exception("%s failed.", invocation.method)
            self._send("error", id_, Unavailable(f"{invocation.method} failed unexpectedly: {error!r}. See the log."))
        finally:
            self._last_served = time.monotonic()
            del self._incoming[id_]

    def _invoke(self, invocation: Invocation) -> Any:
        return getattr(self.served, invocation.method)(*invocation.arguments, **invocation.named)

    def _send(self, kind: _Kind, id_: int, value: object) -> None:
        with self._sending, suppress(OSError):  # `listen` reports the loss
            self._connection.send((kind, id_, value))

    def _lost(self, how: str) -> Lost:
        return Lost(f"The {self._name} process {how}. It is being restarted: try again shortly.")


@dataclass(frozen=True)
class Remote(Generic[_Served]):
    """An object in another process. `send` carries a call there, and returns its result."""

    send: Callable[[Invocation], Any]

    def call(
        self,
        method: Callable[Concatenate[_Served, _Arguments], _Result],
        /,
        *arguments: _Arguments.args,
        **named: _Arguments.kwargs,
    ) -> _Result:
        result: _Result = self.send(Invocation(method.__name__, arguments, named))
        return result
