"""The wearer's record of what left the device. It holds no words or pixels, so it may outlive a forget."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from wearbuddy.bridge.link import HostFailed

_NAMES = ("sent.1.jsonl", "sent.jsonl")
_MAX_BYTES = 8 << 20


def note_sent(home: Path, record: dict[str, Any]) -> None:
    """Before sending: what cannot be logged does not leave."""
    older, path = (home / name for name in _NAMES)
    try:
        if path.exists() and path.stat().st_size > _MAX_BYTES:
            path.replace(older)
        with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600), "w") as file:
            file.write(f"\n{json.dumps(record)}")
    except OSError as error:
        raise HostFailed(f"Nothing is sent, since {path} cannot be written: {error.strerror}.") from error


def read_sent(home: Path) -> Iterator[dict[str, Any]]:
    for path in filter(Path.exists, (home / name for name in _NAMES)):
        for line in path.read_bytes().split(b"\n"):
            with suppress(ValueError):  # a line that a power cut left unfinished
                yield json.loads(line)
