"""The token and the address that let the local commands find the service. Both are files in the wearer's home."""

import json
import os
import secrets
from contextlib import suppress
from pathlib import Path

from wearbuddy.clock import boot_id
from wearbuddy.files.private import write_private

_ADDRESS = "service.json"


def token(home: Path) -> str:
    path = home / "token"
    if not path.exists() or not path.read_text().strip():
        write_private(path, secrets.token_urlsafe(32).encode())
    return path.read_text().strip()


def _identity(pid: int) -> str:
    """A process id is used again, but never with the same start."""
    stat = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return "dead" if stat[0] == "Z" else stat[19] + boot_id()


def announce(home: Path, url: str) -> None:
    write_private(
        home / _ADDRESS, json.dumps({"url": url, "pid": os.getpid(), "start": _identity(os.getpid())}).encode()
    )


def withdraw(home: Path) -> None:
    (home / _ADDRESS).unlink(missing_ok=True)


def service_url(home: Path) -> str | None:
    """None unless the process that announced it still runs, so that the token never goes to its port's next owner."""
    with suppress(OSError, ValueError, KeyError):
        record = json.loads((home / _ADDRESS).read_bytes())
        if _identity(record["pid"]) == record["start"]:
            return str(record["url"])
    return None
