"""The sense that hears. It is handed each piece of sound as it comes, and holds only unfinished speech."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from wearbuddy.sources.sound import Sound
from wearbuddy.telemetry.timing import Timer
from wearbuddy_models.speech import LONGEST_SECONDS, SAMPLE_RATE, Recogniser, stretches_of_speech

_PAUSE_SECONDS = 0.5  # after a stretch of speech and its margin, which shows that it has ended
_ONSET_SECONDS = 1.0  # of apparent silence, in which a word may have begun
_JITTER_SECONDS = 1.5  # by which a piece may seem not to follow the last
_MOST_CHANNELS = 8


class Speech(NamedTuple):
    """Words that were said between two stream times."""

    t: float
    end_t: float
    text: str


class Ears(Protocol):
    def hear(self, channel: str, sound: Sound, *, is_last: bool = False) -> list[Speech]:
        """Takes the next piece from one microphone or file, and returns the speech that has ended."""


class Hearer:
    """`load` gives the recogniser, when it is first needed."""

    def __init__(self, load: Callable[[], Recogniser], timer: Timer) -> None:
        self._load = load
        self._timer = timer
        self._unfinished: dict[str, Sound] = {}

    def hear(self, channel: str, sound: Sound, *, is_last: bool = False) -> list[Speech]:
        said: list[Speech] = []
        if held := self._unfinished.pop(channel, None):
            if abs(sound.t - held.end_t) <= _JITTER_SECONDS:
                sound = Sound(sound.t - held.seconds, np.concatenate([held.samples, sound.samples]))
            else:
                said, _ = self._split(held, is_last=True)
        ended, rest = self._split(sound, is_last=is_last)
        if not is_last:
            self._unfinished[channel] = rest
        if len(self._unfinished) > _MOST_CHANNELS:
            del self._unfinished[next(iter(self._unfinished))]
        return said + ended

    def reset(self) -> None:
        self._unfinished.clear()

    def _split(self, sound: Sound, *, is_last: bool) -> tuple[list[Speech], Sound]:
        """The speech in a sound that has ended, and the rest of the sound."""
        with self._timer.span("voice detector"):
            stretches = [sound.part(stretch.start, stretch.stop) for stretch in stretches_of_speech(sound.samples)]
        rest = sound.since(sound.end_t - _ONSET_SECONDS)
        goes_on = bool(stretches) and sound.end_t - stretches[-1].end_t < _PAUSE_SECONDS
        if goes_on and not is_last and len(stretches[-1].samples) < (LONGEST_SECONDS + 1) * SAMPLE_RATE:
            rest = sound.since(stretches.pop().t)
        elif stretches:
            rest = rest.since(stretches[-1].end_t)
        said = [Speech(round(each.t, 3), round(each.end_t, 3), self._words_in(each)) for each in stretches]
        return [speech for speech in said if speech.text], rest

    def _words_in(self, sound: Sound) -> str:
        recogniser = self._load()
        with self._timer.span("hearing"):
            return recogniser.transcribe(sound.samples)
