"""One thread budget for several processes.

ONNX Runtime's and llama.cpp's threads each wait for their slowest. Run at once on the same cores, both take far more
than twice as long, so on a small CPU they take turns.
"""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_shared: list[int] = []


def share_cores(lock: Path, threads: int) -> None:
    """From now on this process takes turns with the others that name `lock`, unless there are cores for both."""
    if 2 * threads > len(os.sched_getaffinity(0)):
        _shared[:] = [os.open(lock, os.O_RDONLY | os.O_CREAT, 0o600)]


@contextmanager
def turn(*, on_cpu: bool) -> Iterator[None]:
    """The kernel ends the turn of a process that dies."""
    locks = _shared if on_cpu else []
    for lock in locks:
        fcntl.flock(lock, fcntl.LOCK_EX)
    try:
        yield
    finally:
        for lock in locks:
            fcntl.flock(lock, fcntl.LOCK_UN)
