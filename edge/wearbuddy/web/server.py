"""`wearbuddy run`: the service with its API, until a signal ends both.

Connections that stall are closed, and never keep another client out. Beyond loopback it serves HTTPS, without which a
browser gives a page on another machine no camera or microphone.
"""

import asyncio
import logging
import os
import socket
import ssl
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from datetime import datetime, timezone
from pathlib import Path

import psutil
import uvicorn
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from uvicorn.protocols.http.h11_impl import H11Protocol

from wearbuddy.errors import InputError, Unavailable
from wearbuddy.files.private import write_private
from wearbuddy.live import access
from wearbuddy.live.service import Service
from wearbuddy.settings import Settings
from wearbuddy.sources.addresses import is_loopback
from wearbuddy.sources.gaze import GazeTrack
from wearbuddy.sources.source import Source
from wearbuddy.web.app import make_app
from wearbuddy_models.board import read_system_file

_UNREAD_MS = 60_000  # for which a client may leave a reply unread
_LOOPBACK_FOR_EVERYWHERE = {"0.0.0.0": "127.0.0.1", "::": "::1"}

MAX_CONNECTIONS = 128
HEADERS_SECONDS = 10.0  # for a request's headers to arrive, however they trickle in

log = logging.getLogger(__name__)

# Fixed, since the clock may still say 1970 when the certificate is made.
_VALID_FROM = datetime(2025, 1, 1, tzinfo=timezone.utc)
_VALID_UNTIL = datetime(2049, 1, 1, tzinfo=timezone.utc)


def serve(settings: Settings, source: Source, gaze: GazeTrack | None, on_ready: Callable[[list[str]], None]) -> None:
    """Runs until an exception, such as a signal's. `on_ready` hears the addresses that it serves at."""
    with ExitStack() as stack:
        service = stack.enter_context(closing(Service(settings, source, gaze)))
        listener = stack.enter_context(_listen(settings.listen, settings.port))
        token = access.token(settings.home)
        secure = _wants_https(settings)
        certificate, key = certificate_files(settings) if secure else (None, None)
        config = uvicorn.Config(
            make_app(service, token),
            log_level="error",
            access_log=False,  # a link holds the token, and a search the wearer's words
            ssl_certfile=certificate,
            ssl_keyfile=key,
            lifespan="off",
            ws="none",
            proxy_headers=False,
            http=ImpatientProtocol,
        )
        threading.Thread(target=uvicorn.Server(config).run, args=([listener],), daemon=True).start()
        urls = _urls(listener, "https" if secure else "http")
        access.announce(settings.home, urls)
        stack.callback(access.withdraw, settings.home)
        service.start()
        on_ready(urls)
        while not service.broken:
            time.sleep(1)
        raise Unavailable("The service failed; the log above says where. Start it again.")


def _wants_https(settings: Settings) -> bool:
    if settings.https is not None:
        return settings.https
    return settings.certificate is not None or not is_loopback(settings.listen)


def _urls(listener: socket.socket, scheme: str) -> list[str]:
    """Where the service can be reached, from this machine first."""
    host, port = listener.getsockname()[:2]
    hosts = [host]
    if host in _LOOPBACK_FOR_EVERYWHERE:
        hosts = [_LOOPBACK_FOR_EVERYWHERE[host], *_own_addresses(listener.family)]
    bracketed = [f"[{each}]" if ":" in each else each for each in hosts]
    return [f"{scheme}://{each}:{port}" for each in bracketed]


def _own_addresses(family: int) -> list[str]:
    """Those on the default route come first, since a phone cannot reach a container's or a USB bridge's."""
    routes = (line.split() for line in read_system_file(Path("/proc/net/route")).splitlines())
    outward = {name for name, destination, *_ in routes if destination == "00000000"}
    interfaces = sorted(psutil.net_if_addrs().items(), key=lambda each: each[0] not in outward)
    found = [each.address for _, addresses in interfaces for each in addresses if each.family == family]
    return [address for address in found if "%" not in address and not is_loopback(address)]


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
        raise InputError(
            f"Cannot listen on {host}, port {port}: {reason}. Choose another --port or --listen."
        ) from error
    # Its connections inherit both. Without the second, a body waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, _UNREAD_MS)
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener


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


def certificate_files(settings: Settings) -> tuple[Path, Path]:
    """The certificate and its key: the user's own, or else one that the first start signs for itself."""
    certificate = settings.certificate or settings.home / "tls" / "self-signed.pem"
    if not settings.certificate and not certificate.exists():
        write_private(certificate, _self_signed())
    key = settings.certificate_key or certificate
    try:
        # Loaded only to check them. The empty password keeps OpenSSL from prompting for one.
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, key, password="")
    except OSError as error:
        raise InputError(
            f"{certificate} and {key} are not a PEM certificate and its unencrypted key: {error.strerror}."
        ) from error
    if not settings.certificate:
        fingerprint = x509.load_pem_x509_certificate(certificate.read_bytes()).fingerprint(hashes.SHA256())
        log.info(
            "A browser will warn about the self-signed certificate. Its SHA-256 is %s.", fingerprint.hex(":").upper()
        )
    return certificate, key


def _self_signed() -> bytes:
    """A new certificate for this machine's names, followed by its key, as one PEM file."""
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name.from_rfc4514_string("CN=wearbuddy")
    hostname = socket.gethostname().encode("ascii", "ignore").decode() or "localhost"
    hosts = [x509.DNSName(host) for host in ("localhost", hostname, f"{hostname}.local")]
    builder = x509.CertificateBuilder(
        issuer_name=name,
        subject_name=name,
        public_key=key.public_key(),
        serial_number=x509.random_serial_number(),
        not_valid_before=_VALID_FROM,
        not_valid_after=_VALID_UNTIL,
    )
    builder = builder.add_extension(x509.SubjectAlternativeName(hosts), critical=False)
    certificate = builder.sign(key, hashes.SHA256())
    pem = serialization.Encoding.PEM
    certificate_pem = certificate.public_bytes(pem)
    key_pem = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return certificate_pem + key_pem
