"""Push-to-talk on the device. The microphone is an outside program, so any can be used."""

import logging
import shlex
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from wearbuddy.api.client import Client
from wearbuddy.api.voice import Voice
from wearbuddy.errors import InputError
from wearbuddy.sources.sound import MAX_SECONDS
from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.errors import WearbuddyError

log = logging.getLogger(__name__)


def command_of(text: str, role: str) -> list[str]:
    with suppress(ValueError):
        words = shlex.split(text)
        if words and shutil.which(words[0]):
            return words
    raise InputError(f"The {role} `{text}` cannot be run. Install alsa-utils and espeak-ng, or give another --{role}.")


@dataclass(frozen=True)
class PushToTalk:
    """`pressed` waits for a button, and is false when there will be no more presses."""

    client: Client
    recorder: list[str]
    voice: Voice
    pressed: Callable[[], bool]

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
        try:
            question = self.client.transcribe(sound)
        except WearbuddyError as error:
            if not cancel.cancelled:
                log.error("%s", error)
            return
        if question:
            self.voice.answer(question, cancel)
        else:
            log.info("I heard nothing.")
