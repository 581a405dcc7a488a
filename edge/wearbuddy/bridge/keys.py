"""CURVE keys, the host's allow-list and the device's pairing, as files in the home."""

import base64
import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

import zmq
from zmq.utils import z85

from wearbuddy.errors import InputError, NotFound, StoreError
from wearbuddy.files.private import write_private

DEFAULT_PORT = 8471


class Pairing(NamedTuple):
    address: str
    key: bytes


def to_code(key: bytes) -> str:
    """A public key in letters and digits alone: ZeroMQ's own form has characters that a shell would eat."""
    return base64.b32encode(z85.decode(key)).decode().rstrip("=").lower()


def from_code(code: str) -> bytes:
    if not re.fullmatch(r"[a-zA-Z2-7]{52}", code := code.strip()):
        raise InputError("That is not a key: one has 52 letters and digits. Copy the whole command again.")
    return bytes(z85.encode(base64.b32decode(f"{code.upper()}====")))


def host_address(text: str) -> str:
    match = re.fullmatch(r"(?:tcp://)?(\[[\da-fA-F:]+\]|\w[\w.-]*)(?::(\d{1,5}))?", text.strip())
    if not match or not 0 < int(match[2] or DEFAULT_PORT) < 65536:
        raise InputError(f"{text!r} is not an address. Write it as NAME or NAME:PORT.")
    return f"{match[1]}:{match[2] or DEFAULT_PORT}"


class Keys:
    def __init__(self, home: Path) -> None:
        self._folder = home / "keys"

    def own(self, role: Literal["device", "host"]) -> tuple[bytes, bytes]:
        """The public and the secret key, made on first use."""
        if not zmq.has("curve"):
            raise InputError(
                "This pyzmq has no CURVE, and the bridge never runs unencrypted. Install pyzmq's own wheel."
            )
        if not (path := self._folder / f"{role}.secret").exists():
            write_private(path, zmq.curve_keypair()[1])
        try:
            return zmq.curve_public(secret := path.read_bytes().strip()), secret
        except (zmq.ZMQError, ValueError, OSError) as error:
            raise StoreError(f"{path} is damaged. Delete it, and pair again.") from error

    def pairing(self) -> Pairing | None:
        if not (path := self._folder / "paired.json").exists():
            return None
        try:
            record = json.loads(path.read_bytes())
            return Pairing(host_address(record["address"]), from_code(record["key"]))
        except (OSError, ValueError, KeyError, TypeError, InputError) as error:
            raise StoreError(f"{path} is damaged. Pair again, or run `wearbuddy pair --unpair`.") from error

    def pair(self, pairing: Pairing | None) -> None:
        if pairing is None:
            return (self._folder / "paired.json").unlink(missing_ok=True)
        record = {"address": pairing.address, "key": to_code(pairing.key)}
        return write_private(self._folder / "paired.json", json.dumps(record).encode())

    def allowed(self) -> dict[bytes, str]:
        """Each device's name, by its key."""
        devices = {}
        for path in sorted(self._folder.glob("devices/*.key")):
            with suppress(OSError, InputError):
                devices[from_code(path.read_text(errors="replace"))] = path.stem
        return devices

    def allow(self, name: str, key: bytes) -> None:
        if not re.fullmatch(r"\w[\w.-]{0,63}", name):
            raise InputError("A device's name has up to 64 letters, digits, dots and dashes.")
        if any(other == name and known != key for known, other in self.allowed().items()):
            raise InputError(f"Another device is called {name}. Choose another --name, or revoke that one first.")
        with suppress(NotFound):
            self.revoke(to_code(key))
        write_private(self._folder / "devices" / f"{name}.key", to_code(key).encode())

    def revoke(self, name_or_code: str) -> str:
        for key, name in self.allowed().items():
            if name_or_code in (name, to_code(key)):
                (self._folder / "devices" / f"{name}.key").unlink()
                return name
        raise NotFound(f"No device is called {name_or_code}. `wearbuddy pair` lists them.")
