"""Push-to-talk on the device. The microphone and the voice are outside programs, so any can be used."""

import logging
import re
import shlex
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from wearbuddy.api.client import Client
from wearbuddy.errors import InputError
from wearbuddy.runtime.companion import Asker
from wearbuddy.sources.sound import MAX_SECONDS
from wearbuddy_models.cancellation import Cancellation, Cancelled
from wearbuddy_models.errors import WearbuddyError

log = logging.getLogger(__name__)


def command_of(text: str, role: str) -> list[str]:
    with suppress(ValueError):
        words = shlex.split(text)
        if words and shutil.which(words[0]):
            return words
    raise InputError(f"The {role} `{text}` cannot be run. Install alsa-utils and espeak-ng, or give another --{role}.")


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
class PushToTalk:
    """`pressed` waits for a button, and is false when there will be no more presses. `show` gets each line to print."""

    client: Client
    recorder: list[str]
    speaker: list[str]
    pressed: Callable[[], bool]
    show: Callable[[str], None]

    def run(self) -> None:
        """One press starts listening and the next one asks. A new question cuts off the last answer."""
        speaking = Cancellation()
        answering = None
        try:
            while self.pressed():
                speaking.cancel()
                sound = self._record()
                speaking = Cancellation()
                answering = threading.Thread(target=self._answer, args=(sound, speaking), daemon=True)
                answering.start()
            if answering:
                answering.join()
        finally:
            speaking.cancel()

    def _record(self) -> bytes:
        with (
            tempfile.TemporaryFile() as file,
            subprocess.Popen(self.recorder, stdin=subprocess.DEVNULL, stdout=file) as process,
        ):
            limit = threading.Timer(MAX_SECONDS - 1, process.terminate)
            limit.start()
            try:
                with suppress(WearbuddyError):  # the question will meet the same trouble, and report it
                    self.client.prepare()
                log.info("Listening.")
                self.pressed()
            finally:
                limit.cancel()
                process.terminate()
            process.wait()
            file.seek(0)
            return file.read()

    def _answer(self, sound: bytes, cancel: Cancellation) -> None:
        sentences = SentenceJoiner(lambda sentence: self._speak(sentence, cancel))
        try:
            question = self.client.transcribe(sound)
            if not question:
                log.info("I heard nothing.")
                return
            self.show(f"> {question}")
            self.client.ask(question, (), Asker(on_text=sentences.add, on_restart=sentences.withdraw, cancel=cancel))
            sentences.flush()
        except (WearbuddyError, Cancelled) as error:
            if not cancel.cancelled:
                log.error("%s", error)

    def _speak(self, sentence: str, cancel: Cancellation) -> None:
        cancel.check()
        self.show(sentence)
        # On stdin, where a model's words cannot pass for options.
        with subprocess.Popen(self.speaker, stdin=subprocess.PIPE) as voice, cancel.calling(voice.kill):
            voice.communicate(sentence.encode())
