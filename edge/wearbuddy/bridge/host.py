"""The host's socket: admits paired devices, queues their requests, and hands each to the engine."""

import logging
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Protocol

import zmq
from zmq.auth.thread import ThreadAuthenticator

from wearbuddy.bridge import protocol as wire
from wearbuddy.bridge.fair_queue import PER_DEVICE, FairQueue
from wearbuddy.bridge.keys import Keys
from wearbuddy.bridge.mailbox import Mailbox
from wearbuddy.errors import InputError
from wearbuddy_models.cancellation import Cancellation, Cancelled
from wearbuddy_models.errors import WearbuddyError
from wearbuddy_models.prompt import Picture

log = logging.getLogger(__name__)

_DOMAIN = "wearbuddy"
_SESSION_SECONDS = 10.0
_BANK_TICKET_SECONDS = 10.0  # a clip takes a while to send, and building it twice does no harm
_SESSIONS_PER_DEVICE = 16


class Engine(Protocol):
    abilities: wire.Abilities
    parallel: int

    def run(
        self, job: wire.Job, jpegs: Mapping[Picture, bytes], say: Callable[[str], None], cancel: Cancellation
    ) -> Any: ...


@dataclass
class _Session:
    device: bytes
    heard: float
    work: dict[int, "_Work"] = field(default_factory=dict)


@dataclass
class _Work:
    route: bytes
    request: wire.Request
    jpegs: dict[Picture, bytes]
    due: float
    cancel: Cancellation = field(default_factory=Cancellation)


class Host:
    """A request's pictures and words are held only until its reply is sent."""

    def __init__(self, keys: Keys, engine: Engine, listen: str, port: int) -> None:
        self._keys, self._engine, self._allowed = keys, engine, keys.allowed()
        self._sessions: dict[bytes, _Session] = {}
        self._queue = FairQueue[_Work](lambda work: not work.cancel.cancelled)
        self._replies = Mailbox[tuple[_Work, wire.Message]]()
        self._context = zmq.Context()
        # Without an authenticator, CURVE would encrypt but admit any key.
        self._authenticator = ThreadAuthenticator(self._context)
        self._authenticator.start()
        self._authenticator.configure_curve_callback(_DOMAIN, self)
        self._socket = socket = self._context.socket(zmq.ROUTER)
        try:
            socket.curve_publickey, socket.curve_secretkey = keys.own("host")
            socket.curve_server, socket.zap_domain = True, _DOMAIN.encode()
            socket.linger, socket.maxmsgsize, socket.rcvhwm, socket.router_mandatory = 0, wire.MAX_PART_BYTES, 8, 1
            socket.heartbeat_ivl, socket.heartbeat_timeout, socket.ipv6 = 5000, 15000, ":" in listen
            socket.bind(f"tcp://{f'[{listen}]' if ':' in listen else listen}:{port or '*'}")
        except (zmq.ZMQError, WearbuddyError) as error:
            self.close()
            raise InputError(
                f"Cannot listen on {listen}, port {port}: {error}. Choose another --port or --listen."
            ) from error
        self.port = int(socket.getsockopt_string(zmq.LAST_ENDPOINT).rpartition(":")[2])

    def close(self) -> None:
        for route in list(self._sessions):
            self._end(route)
        self._socket.close()
        self._authenticator.stop()
        self._context.term()

    def callback(self, _domain: str, key: bytes) -> bool:
        """The authenticator's question, at each handshake."""
        return key in self._keys.allowed()

    def serve(self) -> None:
        for _ in range(self._engine.parallel):
            threading.Thread(target=self._work, daemon=True).start()
        poller, next_beat = zmq.Poller(), 0.0
        poller.register(self._socket, zmq.POLLIN)
        poller.register(self._replies.descriptor, zmq.POLLIN)
        while True:
            ready = dict(poller.poll(max(0, round(1000 * (next_beat - time.monotonic())))))
            for work, message in self._replies.drain():
                self._reply(work, message)
            if self._socket in ready:
                self._receive()
            if time.monotonic() >= next_beat:
                next_beat = time.monotonic() + wire.BEAT_SECONDS
                self._beat()

    def _receive(self) -> None:
        frames = self._socket.recv_multipart(copy=False)
        route, device, now = frames[0].bytes, str(frames[-1]["User-Id"]).encode(), time.monotonic()
        if device not in self._allowed:
            self._allowed = self._keys.allowed()
        if device not in self._allowed or ((session := self._sessions.get(route)) and session.device != device):
            return self._end(route)
        parts = [frame.bytes for frame in frames[1 : wire.MAX_PICTURES + 3]]
        try:
            message = wire.decode(wire.TO_HOST, parts)
        except wire.Malformed as error:
            code: Any = "version" if isinstance(error, wire.OtherVersion) else "invalid"
            return self._send(route, wire.Refusal(id=error.request, code=code, message=str(error)))
        if isinstance(message, wire.Hello):
            return self._greet(route, device)
        if session is None:
            return self._send(
                route, wire.Refusal(id=getattr(message, "id", None), code="hello", message="Say hello first.")
            )
        session.heard = now
        if isinstance(message, wire.Request):
            self._accept(
                session,
                _Work(route, message, dict(zip(message.pictures, parts[1:], strict=True)), now + message.deadline),
            )
        elif isinstance(message, wire.Cancel) and (work := session.work.pop(message.id, None)):
            work.cancel.cancel()
        return None

    def _greet(self, route: bytes, device: bytes) -> None:
        self._end(route)
        if len(route) < wire.ROUTING_ID_BYTES:  # or another device could guess it, and take over its replies
            return self._send(route, wire.Refusal(code="invalid", message="Set a random routing id of 16 bytes."))
        if sum(session.device == device for session in self._sessions.values()) >= _SESSIONS_PER_DEVICE:
            return self._send(route, wire.Refusal(code="busy", message="This device has too many connections."))
        log.info("%s is connected.", self._allowed[device])
        self._sessions[route] = _Session(device, time.monotonic())
        return self._send(route, wire.Welcome(ticket=time.monotonic(), abilities=self._engine.abilities))

    def _accept(self, session: _Session, work: _Work) -> None:
        request, id_ = work.request, work.request.id
        lasts = _BANK_TICKET_SECONDS if request.job.kind == "build" else wire.SILENCE_SECONDS
        if id_ in session.work:
            self._send(work.route, wire.Refusal(code="invalid", message=f"The id {id_} is in use."))
        elif not 0 <= time.monotonic() - request.ticket <= lasts:
            self._send(work.route, wire.Refusal(id=id_, code="stale", message="The request was held up on its way."))
        elif isinstance(request.job, wire.EchoJob):
            self._send(work.route, wire.Result(id=id_, value=request.job.text))
        elif self._queue.put(session.device, work):
            session.work[id_] = work
        else:
            self._send(
                work.route, wire.Refusal(id=id_, code="busy", message=f"{PER_DEVICE} requests are waiting already.")
            )

    def _beat(self) -> None:
        self._allowed, now = self._keys.allowed(), time.monotonic()
        for route, session in list(self._sessions.items()):
            if session.device not in self._allowed or now - session.heard > _SESSION_SECONDS:
                self._end(route)
                continue
            for work in [work for work in session.work.values() if now > work.due]:
                self._reply(work, wire.Refusal(id=work.request.id, code="deadline", message="The deadline passed."))
                work.cancel.cancel()
            self._send(route, wire.Beat(ticket=now))

    def _reply(self, work: _Work, message: wire.Message) -> None:
        if (session := self._sessions.get(work.route)) and session.work.get(work.request.id) is work:
            if not isinstance(message, wire.Token):
                del session.work[work.request.id]
            self._send(work.route, message)

    def _send(self, route: bytes, message: wire.Message) -> None:
        try:
            self._socket.send_multipart([route, wire.encode(message)], zmq.NOBLOCK)
        except zmq.ZMQError:  # it is gone, or not reading: an answer with a hole in it must not go on
            self._end(route)

    def _end(self, route: bytes) -> None:
        for work in self._sessions.pop(route).work.values() if route in self._sessions else ():
            work.cancel.cancel()

    def _work(self) -> None:
        while True:
            with suppress(Cancelled):
                self._run(self._queue.take())

    def _run(self, work: _Work) -> None:
        id_, reply = work.request.id, wire.Message()
        try:
            work.cancel.check()
            value = self._engine.run(
                work.request.job,
                work.jpegs,
                lambda text: self._replies.put((work, wire.Token(id=id_, text=text))),
                work.cancel,
            )
            reply = wire.Result(id=id_, value=value)
        except Cancelled:
            raise
        except Exception as error:  # one device's request must not end the others'
            known = isinstance(error, WearbuddyError)
            log.warning("A request failed: %s", type(error).__name__)  # its message may quote the wearer
            reply = wire.Refusal(
                id=id_, code="failed", message=str(error)[:1000] if known else "The job is not one that can be run."
            )
        finally:
            work.jpegs.clear()
        self._replies.put((work, reply))
