"""The device's end: one thread keeps the connection, and any thread sends requests through it."""

import itertools
import os
import queue
import threading
import time
from collections.abc import Callable, Mapping
from typing import Any

import zmq
from zmq.utils.monitor import recv_monitor_message

from wearbuddy.bridge import protocol as wire
from wearbuddy.bridge.keys import Pairing
from wearbuddy.bridge.mailbox import Mailbox
from wearbuddy.errors import Unavailable
from wearbuddy_models.cancellation import Cancellation, Cancelled
from wearbuddy_models.prompt import Picture

_RETRY_SECONDS = 0.5
_EVENTS: dict[int, str] = {
    zmq.EVENT_HANDSHAKE_FAILED_AUTH: "it has not allowed this device, or has revoked it",
    zmq.EVENT_HANDSHAKE_FAILED_PROTOCOL: "it is not the host that was paired: the keys differ",
    zmq.EVENT_HANDSHAKE_FAILED_NO_DETAIL: "it broke off the handshake: its key may have changed",
    zmq.EVENT_DISCONNECTED: "the connection was lost",
}
_MAX_TOKENS = 4096


class HostFailed(Unavailable):
    """The host is absent, busy, late or wrong."""


class Reply:
    """A request under way. Whatever arrives for it after `cancel` is discarded."""

    def __init__(self, id_: int, send: Callable[[wire.Message], None]) -> None:
        self.id, self._send = id_, send
        self.events: queue.SimpleQueue[wire.Token | wire.Result | Exception] = queue.SimpleQueue()

    def wait(self, patience: float, cancel: Cancellation, on_text: Callable[[str], None] = lambda _: None) -> Any:
        """The result's value. `patience` is for each next message."""
        try:
            with cancel.calling(lambda: self.events.put(Cancelled())):
                for _ in range(_MAX_TOKENS):
                    event = self.events.get(timeout=patience)
                    if isinstance(event, Exception):
                        raise event
                    if isinstance(event, wire.Result):
                        return event.value
                    on_text(event.text)
            raise HostFailed("The host's answer has no end.")
        except queue.Empty:
            raise HostFailed(f"The host sent nothing for {patience:g} s.") from None
        finally:
            self.cancel()

    def cancel(self) -> None:
        self._send(wire.Cancel(id=self.id))


class Link:
    """After any trouble the socket is thrown away with all that it holds, so nothing old is delivered later."""

    def __init__(
        self, pairing: Pairing, own_keys: tuple[bytes, bytes], on_state: Callable[[str], None] = lambda _: None
    ) -> None:
        self.address, self._host_key, self._own_keys, self._on_state = pairing.address, pairing.key, own_keys, on_state
        self.abilities: wire.Abilities | None = None
        self.problem = "it has not answered yet"
        self._ticket, self._ids = 0.0, itertools.count(1)
        self._open: dict[int, Reply] = {}
        self._outbox = Mailbox[tuple[wire.Message, list[bytes]]]()
        self._lock, self._tried, self._closing = threading.Lock(), threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._keep_connected, daemon=True)

    def open(self) -> "Link":
        """Returns once the first attempt to connect is over."""
        self._thread.start()
        self._tried.wait(2 * wire.SILENCE_SECONDS)
        return self

    def close(self) -> None:
        self._closing.set()
        self._outbox.put((wire.Ping(), []))
        self._thread.join(2)

    def absence(self) -> HostFailed:
        return HostFailed(f"The host {self.address} is absent: {self.problem}.")

    def send(self, job: wire.Job, jpegs: Mapping[Picture, bytes], deadline: float) -> Reply:
        with self._lock:
            if self.abilities is None:
                raise self.absence()
            reply = Reply(next(self._ids), lambda message: self._outbox.put((message, [])))
            request = wire.Request(id=reply.id, ticket=self._ticket, deadline=deadline, job=job, pictures=tuple(jpegs))
            self._open[reply.id] = reply
            self._outbox.put((request, [*jpegs.values()]))
        return reply

    def _keep_connected(self) -> None:
        with zmq.Context() as context:
            while not self._closing.is_set():
                with context.socket(zmq.DEALER) as socket, socket.get_monitor_socket(sum(_EVENTS)) as monitor:
                    socket.curve_publickey, socket.curve_secretkey = self._own_keys
                    socket.curve_serverkey, socket.routing_id = self._host_key, b"d" + os.urandom(wire.ROUTING_ID_BYTES)
                    socket.linger = monitor.linger = 0
                    socket.maxmsgsize, socket.ipv6 = wire.MAX_PART_BYTES, self.address.startswith("[")
                    try:
                        socket.connect(f"tcp://{self.address}")
                        problem = self._converse(socket, monitor)
                    except (zmq.ZMQError, wire.Malformed) as error:
                        problem = str(error).rstrip(".")
                    socket.disable_monitor()
                self._lose(problem)
                self._closing.wait(_RETRY_SECONDS)

    def _converse(self, socket: "zmq.Socket[bytes]", monitor: "zmq.Socket[bytes]") -> str:
        """Returns why it ended."""
        poller = zmq.Poller()
        for source in (socket, monitor, self._outbox.descriptor):
            poller.register(source, zmq.POLLIN)
        socket.send(wire.encode(wire.Hello()), zmq.NOBLOCK)
        heard = pinged = time.monotonic()
        while not self._closing.is_set():
            ready = dict(poller.poll(100))
            if socket in ready:
                heard = time.monotonic()
                if problem := self._hear(wire.decode(wire.TO_DEVICE, socket.recv_multipart())):
                    return problem
            elif monitor in ready:
                return _EVENTS[recv_monitor_message(monitor)["event"]]
            elif time.monotonic() - heard > wire.SILENCE_SECONDS:
                return "it does not answer"
            for message, jpegs in self._outbox.drain():
                if not isinstance(message, wire.Cancel) or self._open.pop(message.id, None) is not None:
                    socket.send_multipart([wire.encode(message), *jpegs], zmq.NOBLOCK, copy=False)
            if self.abilities and time.monotonic() - pinged > 1:
                pinged = time.monotonic()
                socket.send(wire.encode(wire.Ping()), zmq.NOBLOCK)
        return "the link was closed"

    def _hear(self, message: wire.ToDevice) -> str | None:
        if isinstance(message, wire.Welcome | wire.Beat):
            self._ticket = message.ticket
            if isinstance(message, wire.Welcome):
                self.abilities, self.problem = message.abilities, ""
                self._on_state(f"connected to {self.address} ({message.abilities.model})")
                self._tried.set()
        elif isinstance(message, wire.Token):
            if reply := self._open.get(message.id):
                reply.events.put(message)
        elif isinstance(message, wire.Refusal) and (message.id is None or message.code == "hello"):
            return message.message.rstrip(".")
        elif message.id is not None and (reply := self._open.pop(message.id, None)):
            reply.events.put(
                message
                if isinstance(message, wire.Result)
                else HostFailed(f"The host refused ({message.code}): {message.message}")
            )
        return None

    def _lose(self, problem: str) -> None:
        with self._lock:
            if problem != self.problem:
                self._on_state(f"{self.address} is absent: {problem}")
            self.abilities, self.problem = None, problem
            list(self._outbox.drain())
            while self._open:
                self._open.popitem()[1].events.put(self.absence())
        self._tried.set()
