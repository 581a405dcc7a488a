"""Push-to-talk on the device. The microphone and the voice are outside programs, so any can be used."""

import logging
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from typing import Any

from wearbuddy.capture.sound import MAX_SECONDS
from wearbuddy.errors import InputError
from wearbuddy.web.client import Client
from wearbuddy_models.cancellation import Cancellation, Cancelled
from wearbuddy_models.errors import WearbuddyError
from wearbuddy_tools.console import say

log = logging.getLogger(__name__)


def command_of(text: str, role: str) -> list[str]:
    with suppress(ValueError, IndexError):
        if shutil.which((words := shlex.split(text))[0]):
            return words
    raise InputError(f"The {role} `{text}` cannot be run. Install alsa-utils and espeak-ng, or give another --{role}.")


def sentences_of(events: Iterable[dict[str, Any]]) -> Iterator[str]:
    """Each sentence of a streamed answer, as soon as it is complete."""
    pending = ""
    for event in events:
        if "detail" in event:
            raise WearbuddyError(event["detail"])
        pending = "" if event.get("restarted") else pending + event.get("text", "")
        if pending.strip() and ("answer" in event or re.search(r"[.!?]\W*$", pending)):
            yield pending.strip()
            pending = ""


def talk(client: Client, recorder: list[str], speaker: list[str]) -> None:
    """A line on stdin starts listening and the next one asks, so a button that types Enter will do."""
    speaking, answering = Cancellation(), None
    log.info("Press Enter to speak, and Enter again to ask.")
    try:
        while sys.stdin.readline():
            speaking.cancel()
            sound, speaking = _record(recorder, client), Cancellation()
            answering = threading.Thread(target=_answer, args=(client, sound, speaker, speaking), daemon=True)
            answering.start()
        if answering:
            answering.join()
    finally:
        speaking.cancel()


def _record(recorder: list[str], client: Client) -> bytes:
    with tempfile.TemporaryFile() as file, subprocess.Popen(recorder, stdin=subprocess.DEVNULL, stdout=file) as process:
        (limit := threading.Timer(MAX_SECONDS - 1, process.terminate)).start()
        try:
            with suppress(WearbuddyError):  # the question will meet the same trouble, and report it
                client.post("/prepare")
            log.info("Listening.")
            sys.stdin.readline()
        finally:
            limit.cancel()
            process.terminate()
        process.wait()
        file.seek(0)
        return file.read()


def _answer(client: Client, sound: bytes, speaker: list[str], cancel: Cancellation) -> None:
    try:
        if not (question := client.request("POST", "/transcribe", content=sound)["text"]):
            return log.info("I heard nothing.")
        say(f"> {question}")
        with closing(client.stream(question)) as events:
            for sentence in sentences_of(events):
                cancel.check()
                say(sentence)
                # On stdin, where a model's words cannot pass for options.
                with subprocess.Popen(speaker, stdin=subprocess.PIPE) as voice, cancel.calling(voice.kill):
                    voice.communicate(sentence.encode())
    except WearbuddyError as error:
        log.error("%s", error)
    except Cancelled:
        pass
    return None
