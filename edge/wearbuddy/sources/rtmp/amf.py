"""AMF0, in which RTMP's commands are written."""

import io
import struct
from typing import TypeAlias

from wearbuddy.errors import InputError

Value: TypeAlias = "float | bool | str | dict[str, Value] | None"

_NUMBER = 0
_BOOLEAN = 1
_STRING = 2
_OBJECT = 3
_NULL = 5
_UNDEFINED = 6
_END_OF_OBJECT = b"\0\0\x09"


def encode(*values: Value) -> bytes:
    return b"".join(map(_encoded, values))


def _encoded(value: Value) -> bytes:
    if value is None:
        return bytes([_NULL])
    if isinstance(value, str):
        return bytes([_STRING]) + _text(value)
    if isinstance(value, dict):
        fields = b"".join(_text(name) + _encoded(each) for name, each in value.items())
        return bytes([_OBJECT]) + fields + _END_OF_OBJECT
    return struct.pack(">Bd", _NUMBER, value)


def _text(text: str) -> bytes:
    data = text.encode()
    return struct.pack(">H", len(data)) + data


def leading_values(data: bytes) -> list[Value]:
    """A command's values up to its first object or list. Nothing that a publisher must say is in those."""
    stream = io.BytesIO(data)
    values: list[Value] = []
    try:
        while kind := stream.read(1):
            if kind[0] == _NUMBER:
                values += struct.unpack(">d", stream.read(8))
            elif kind[0] == _BOOLEAN:
                values += struct.unpack("?", stream.read(1))
            elif kind[0] == _STRING:
                (length,) = struct.unpack(">H", stream.read(2))
                values.append(stream.read(length).decode(errors="replace"))
            elif kind[0] in (_NULL, _UNDEFINED):
                values.append(None)
            else:
                break
    except struct.error as error:
        raise InputError("a command was cut short") from error
    return values
