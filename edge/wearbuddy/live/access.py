"""What the service and its clients share: the token and the address, as files in the home, and two headers."""

import json
import os
import re
import secrets
from contextlib import suppress
from pathlib import Path

from wearbuddy.clock import boot_id
from wearbuddy.errors import StoreError
from wearbuddy.files.private import write_private

CLIENT_HEADER = "Wearbuddy-Client"  # a request's: the client's own name for itself
ERROR_HEADER = "Wearbuddy-Error"  # a refusal's: the class of its error
_ADDRESS = "service.json"


def token(home: Path) -> str:
    """The secret that a client shows to the service, made on first use and after damage."""
    path = home / "token"
    try:
        is_usable = path.exists() and re.fullmatch(rb"[ -~]+", path.read_bytes().strip())
    except OSError as error:
        raise StoreError(f"Cannot read {path}: {error.strerror}.") from error
    if not is_usable:
        write_private(path, secrets.token_urlsafe(32).encode())
    return path.read_text().strip()


def _identity(pid: int) -> str:
    """A text that tells one process from any other. A process id is used again, but never with the same start."""
    stat = Path(f"/proc/{pid}/stat").read_text()
    fields = stat.rpartition(")")[2].split()  # those after the program's name, which may hold spaces and brackets
    is_zombie = fields[0] == "Z"
    if is_zombie:
        return "dead"
    start_ticks = fields[19]
    return start_ticks + boot_id()


def announce(home: Path, url: str) -> None:
    """Records that this process serves at `url`, for `service_url` to find."""
    pid = os.getpid()
    record = {"url": url, "pid": pid, "start": _identity(pid)}
    write_private(home / _ADDRESS, json.dumps(record).encode())


def withdraw(home: Path) -> None:
    """Removes what `announce` recorded."""
    (home / _ADDRESS).unlink(missing_ok=True)


def service_url(home: Path) -> str | None:
    """The address of this home's running service.

    None unless the process that announced it still runs, so that the token never goes to its port's next owner.
    """
    with suppress(OSError, ValueError, KeyError, TypeError):
        record = json.loads((home / _ADDRESS).read_bytes())
        if _identity(record["pid"]) == record["start"]:
            return str(record["url"])
    return None
