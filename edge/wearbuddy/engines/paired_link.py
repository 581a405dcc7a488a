"""The link to whichever host is paired now, so that pairing and unpairing need no restart."""

import threading
from collections.abc import Callable

from wearbuddy.engines.keys import Keys, Pairing
from wearbuddy.engines.link import Link
from wearbuddy_models.errors import WearbuddyError

_WATCH_SECONDS = 1.0


class PairedLink:
    """`on_state` hears whether a host is connected, and a sentence on it."""

    def __init__(self, keys: Keys, on_state: Callable[[bool, str], None]) -> None:
        self._keys = keys
        self._on_state = on_state
        self._pairing: Pairing | None = None
        self._link: Link | None = None
        self._problem = ""
        self._lock = threading.Lock()
        self._closing = threading.Event()

    def open(self) -> "PairedLink":
        """Connects, and from then on watches the pairing, so that a new host is connected before it is needed."""
        self.current()
        threading.Thread(target=self._watch, daemon=True).start()
        return self

    def close(self) -> None:
        self._closing.set()
        self.current()

    def current(self) -> Link | None:
        """It reads the pairing anew, so nothing goes to a host once it has been unpaired."""
        with self._lock:
            try:
                self._follow(None if self._closing.is_set() else self._keys.pairing())
                self._problem = ""
            except WearbuddyError as error:
                self._follow(None)
                if str(error) != self._problem:
                    self._on_state(False, str(error).rstrip("."))
                self._problem = str(error)
            return self._link

    def _follow(self, pairing: Pairing | None) -> None:
        if pairing == self._pairing:
            return
        if self._link:
            self._link.close()
            self._link = None
            if not self._closing.is_set():
                self._on_state(False, "unpaired")
        if pairing:
            self._link = Link(pairing, self._keys.own("device"), self._on_state).open()
        self._pairing = pairing

    def _watch(self) -> None:
        while not self._closing.wait(_WATCH_SECONDS):
            self.current()
