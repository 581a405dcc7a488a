"""Answering aloud. The voice is an outside program, so any can be used."""

import logging
import re
import subprocess
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field

from wearbuddy.api.client import Client
from wearbuddy.records.events import Event
from wearbuddy.records.watches import MAX_WATCHES
from wearbuddy.runtime.companion import Asker
from wearbuddy_models.cancellation import Cancellation, Cancelled
from wearbuddy_models.errors import WearbuddyError

log = logging.getLogger(__name__)

_STILL_NEWS_SECONDS = 600.0


class SentenceJoiner:
    """Joins the pieces of an answer, and passes on each sentence as soon as it is complete."""

    def __init__(self, on_sentence: Callable[[str], None]) -> None:
        self._on_sentence = on_sentence
        self._pending = ""

    def add(self, piece: str) -> None:
        self._pending += piece
        if re.search(r"[.!?]\W*$", self._pending):
            self.flush()

    def withdraw(self) -> None:
        self._pending = ""

    def flush(self) -> None:
        sentence = self._pending.strip()
        self._pending = ""
        if sentence:
            self._on_sentence(sentence)


@dataclass(frozen=True)
class Voice:
    """`show` gets each line to print."""

    client: Client
    speaker: list[str]
    show: Callable[[str], None]
    _floor: threading.Lock = field(default_factory=threading.Lock)  # so that an alert waits for a sentence's end

    def answer(self, request: str, cancel: Cancellation) -> None:
        """Returns when all has been said. A failure is logged."""
        sentences = SentenceJoiner(lambda sentence: self._speak(sentence, cancel))
        self.show(f"> {request}")
        try:
            self.client.ask(request, (), Asker(on_text=sentences.add, on_restart=sentences.withdraw, cancel=cancel))
            sentences.flush()
        except (WearbuddyError, Cancelled) as error:
            if not cancel.cancelled:
                log.error("%s", error)

    def announce(self, events: Iterable[Event]) -> None:
        """Speaks the reminders that came late as the service started, and then each alert among its events."""
        with suppress(WearbuddyError):  # the service has stopped, which the next question will report
            since = time.time() - _STILL_NEWS_SECONDS
            missed = [alert for alert in self.client.alerts(MAX_WATCHES) if alert.late and alert.wall > since]
            for alert in missed:
                self._speak(alert.text, Cancellation())
            for event in events:
                if event.alert and event.alert not in missed:
                    self._speak(event.alert.text, Cancellation())

    def _speak(self, sentence: str, cancel: Cancellation) -> None:
        cancel.check()
        self.show(sentence)
        # On stdin, where a model's words cannot pass for options.
        with self._floor, subprocess.Popen(self.speaker, stdin=subprocess.PIPE) as voice, cancel.calling(voice.kill):
            voice.communicate(sentence.encode())
