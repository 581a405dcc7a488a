"""The source's own sound, on its way from capture to being heard. Requests in it are asked here."""

import queue
import threading
from contextlib import suppress

from wearbuddy.runtime.runtime import Runtime
from wearbuddy.sources.sound import Sound
from wearbuddy_models.errors import WearbuddyError

_CHANNEL = "the source"
_MOST_PIECES = 120  # of half a second
_TOPIC = "hearing"


class SoundQueue:
    def __init__(self) -> None:
        self._pieces: queue.Queue[tuple[Sound, bool]] = queue.Queue(_MOST_PIECES)
        self._overflowed = False

    def put(self, sound: Sound, is_last: bool) -> None:
        try:
            self._pieces.put_nowait((sound, is_last))
        except queue.Full:
            self._overflowed = True

    def run(self, runtime: Runtime, stopping: threading.Event) -> None:
        while not stopping.is_set():
            with suppress(queue.Empty):
                self._hear(runtime, *self._pieces.get(timeout=0.2))

    def _hear(self, runtime: Runtime, sound: Sound, is_last: bool) -> None:
        try:
            for request in runtime.hearing.take_live(_CHANNEL, sound, is_last=is_last):
                runtime.ask(request)
        except WearbuddyError as error:
            runtime.problems.report(_TOPIC, f"Sound is not being heard. {error}")
            return
        if self._overflowed:
            runtime.problems.report(_TOPIC, "Hearing has fallen a minute behind, so some sound is being dropped.")
            self._overflowed = not self._pieces.empty()
        else:
            runtime.problems.clear(_TOPIC)
