"""Stopping a model call from another thread."""

import ctypes
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Cancelled(Exception):
    """The call was stopped before it finished."""


class Cancellation:
    """A one-way flag that Python and native code can both watch."""

    def __init__(self) -> None:
        # A C string: empty until cancelled.
        self._flag = ctypes.create_string_buffer(2)
        self._lock = threading.Lock()
        self._watchers: list[Callable[[], None]] = []

    @property
    def address(self) -> int:
        return ctypes.addressof(self._flag)

    @property
    def cancelled(self) -> bool:
        return bool(self._flag.value)

    def cancel(self) -> None:
        with self._lock:
            self._flag.value = b"1"
            for watcher in self._watchers:
                watcher()

    def check(self) -> None:
        if self.cancelled:
            raise Cancelled

    @contextmanager
    def calling(self, watcher: Callable[[], None]) -> Iterator[None]:
        """Calls `watcher` if the flag is raised inside the block."""
        with self._lock:
            self.check()
            self._watchers.append(watcher)
        try:
            yield
        finally:
            with self._lock:
                self._watchers.remove(watcher)
