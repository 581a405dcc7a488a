"""The listen process: speech recognition. The first spoken question starts it, so that typing costs no memory."""

from wearbuddy.live.hub import Parent
from wearbuddy.runtime.loading import speech_folder
from wearbuddy.settings import Settings
from wearbuddy.sources.sound import read_sound
from wearbuddy_models.speech import Recogniser


class Transcriber:
    def __init__(self, settings: Settings, parent: Parent) -> None:
        self._settings = settings
        self._timer = parent.timer
        self._recogniser: Recogniser | None = None

    def backends(self) -> dict[str, str]:
        return {"speech": "CTranslate2"}

    def transcribe(self, sound: bytes) -> str:
        samples = read_sound(sound, "The recording")
        if self._recogniser is None:
            with self._timer.footprint("speech"):
                self._recogniser = Recogniser(speech_folder(self._settings), self._settings.threads)
        with self._timer.span("speech"):
            return self._recogniser.transcribe(samples)
