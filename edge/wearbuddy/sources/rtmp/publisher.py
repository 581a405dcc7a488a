"""One camera that has connected: it is admitted by its key, and its stream is then read as FLV."""

import hmac
import select
import socket
import struct
import threading

from wearbuddy.clock import uptime
from wearbuddy.errors import InputError
from wearbuddy.sources.pace import STALL_SECONDS
from wearbuddy.sources.rtmp import amf
from wearbuddy.sources.rtmp.chunks import Connection, Kind

_STREAM = 1
_POLL_SECONDS = 0.1
_FLV_HEADER = b"FLV\x01\x01" + struct.pack(">II", 9, 0)  # it promises video. Sound is found if it comes.


class Publisher:
    def __init__(self, link: socket.socket, stop: threading.Event) -> None:
        link.settimeout(STALL_SECONDS)
        self._link = link
        self._stop = stop
        self._connection = Connection(self._receive_exactly, link.sendall)
        self._deadline = uptime() + STALL_SECONDS  # for its key, so that no caller holds the port for long
        self._unread = bytearray(_FLV_HEADER)
        self.ending = "the camera has stopped sending"

    def admit(self, key: str) -> None:
        """Answers its commands until it may publish. A wrong key is an error."""
        self._connection.shake_hands()
        while True:
            message = self._connection.receive()
            values = amf.leading_values(message.body) if message.kind == Kind.COMMAND else []
            match values:
                case ["connect", number, *_]:
                    self._connection.announce_window()
                    server: amf.Value = {"fmsVer": "FMS/3,0,1,123", "capabilities": 31}
                    self._reply("_result", number, server, _status("NetConnection.Connect.Success"))
                case ["createStream", number, *_]:
                    self._reply("_result", number, None, _STREAM)
                case ["publish", _, _, str(name), *_]:
                    self._check(name.partition("?")[0], key)
                    return
                case ["play", *_]:
                    raise InputError("what connected wanted to watch, not to send")

    def read(self, size: int) -> bytes:
        """As a file does, for FFmpeg. However the connection ends, that is the file's end."""
        self._deadline = uptime() + STALL_SECONDS
        try:
            while not self._unread:
                kind, milliseconds, body = self._connection.receive()
                if kind in (Kind.AUDIO, Kind.VIDEO) and body:
                    self._unread += _flv_tag(kind, milliseconds, body)
        except (OSError, InputError) as error:
            self.ending = getattr(error, "strerror", None) or str(error)
        data = bytes(self._unread[:size])
        del self._unread[:size]
        return data

    def _check(self, given: str, key: str) -> None:
        if not hmac.compare_digest(given.encode(), key.encode()):
            self._reply("onStatus", 0, None, _status("NetStream.Publish.BadName", "error"), stream=_STREAM)
            raise InputError("a camera gave the wrong stream key")
        self._reply("onStatus", 0, None, _status("NetStream.Publish.Start"), stream=_STREAM)

    def _reply(self, *values: amf.Value, stream: int = 0) -> None:
        self._connection.send(Kind.COMMAND, amf.encode(*values), stream)

    def _receive_exactly(self, size: int) -> bytes:
        data = bytearray()
        while len(data) < size:
            if self._stop.is_set() or uptime() > self._deadline:
                raise InputError(f"the camera sent nothing for {STALL_SECONDS:.0f} s")
            if select.select([self._link], [], [], _POLL_SECONDS)[0]:
                piece = self._link.recv(size - len(data))
                if not piece:
                    raise InputError("the camera hung up")
                data += piece
        return bytes(data)


def _status(code: str, level: str = "status") -> amf.Value:
    return {"level": level, "code": code, "description": code, "objectEncoding": 0}


def _flv_tag(kind: int, milliseconds: int, body: bytes) -> bytes:
    time = milliseconds.to_bytes(4, "big")
    header = bytes([kind]) + len(body).to_bytes(3, "big") + time[1:] + time[:1] + bytes(3)
    return header + body + struct.pack(">I", len(header) + len(body))
