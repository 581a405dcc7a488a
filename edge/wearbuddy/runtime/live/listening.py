"""Speech recognition as a worker. It is started by the first spoken question, so that typing costs no memory."""

from wearbuddy.capture.sound import read_sound
from wearbuddy.runtime.live.channel import Call, Channel
from wearbuddy.runtime.loading import speech_folder
from wearbuddy.settings import Settings
from wearbuddy.telemetry.timing import Timer
from wearbuddy_models.speech import Recogniser


class Listening:
    def __init__(self, _parent: Channel, timer: Timer, settings: Settings) -> None:
        self._settings, self._timer = settings, timer
        self._recogniser: Recogniser | None = None

    def backends(self) -> dict[str, str]:
        return {"speech": "CTranslate2"}

    def transcribe(self, _call: Call, data: bytes) -> str:
        samples = read_sound(data, "The recording")
        if self._recogniser is None:
            with self._timer.footprint("speech"):
                self._recogniser = Recogniser(speech_folder(self._settings), self._settings.threads)
        with self._timer.span("speech"):
            return self._recogniser.transcribe(samples)
