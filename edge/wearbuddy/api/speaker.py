"""Saying sentences aloud, in turn. The voice is an outside program, so any can be used."""

import logging
import queue
import subprocess
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from wearbuddy_models.cancellation import Cancellation, Cancelled

log = logging.getLogger(__name__)


@dataclass(eq=False)
class Telling:
    """One answer or alert. `is_kept` says whether the memory still holds it."""

    cancel: Cancellation = field(default_factory=Cancellation)
    is_kept: Callable[[], bool] = lambda: True

    def stop_if_erased(self) -> None:
        if not self.is_kept():
            self.cancel.cancel()


class Speaker:
    """`command` speaks its stdin, and `show` gets each sentence as it is spoken."""

    def __init__(self, command: list[str], show: Callable[[str], None]) -> None:
        self._command = command
        self._show = show
        self._sentences: queue.Queue[tuple[Telling, str]] = queue.Queue()
        self._unfinished: list[Telling] = []  # once for each of its sentences

    def start(self) -> None:
        threading.Thread(target=self._run, name="speaker", daemon=True).start()

    def say(self, telling: Telling, sentence: str) -> None:
        """Returns at once. The sentence is spoken after those that are waiting."""
        self._unfinished.append(telling)
        self._sentences.put((telling, sentence))

    def wait(self) -> None:
        """Returns when nothing is left to say."""
        self._sentences.join()

    def stop_the_erased(self) -> None:
        """Cuts off whatever the memory no longer holds, whether it is being spoken or still waits."""
        last_first = dict.fromkeys(self._unfinished[::-1])  # or cutting one off would let the next begin
        for telling in last_first:
            telling.stop_if_erased()

    def _run(self) -> None:
        while True:
            telling, sentence = self._sentences.get()
            try:
                with suppress(Cancelled):
                    self._speak(sentence, telling.cancel)
            except OSError as error:
                log.error("The speaker failed. %s", error)
            finally:
                self._unfinished.remove(telling)
                self._sentences.task_done()

    def _speak(self, sentence: str, cancel: Cancellation) -> None:
        cancel.check()
        self._show(sentence)
        # On stdin, where a model's words cannot pass for options.
        with subprocess.Popen(self._command, stdin=subprocess.PIPE) as voice, cancel.calling(voice.kill):
            voice.communicate(sentence.encode())
