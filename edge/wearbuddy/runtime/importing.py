"""Adding a recording that was made earlier to the wearer's memory."""

import math
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from wearbuddy.clock import parse_moment
from wearbuddy.errors import InputError
from wearbuddy.runtime.local_runtime import LocalRuntime
from wearbuddy.runtime.player import Player
from wearbuddy.settings import Settings
from wearbuddy.sources.recording import open_recording, probe


class Import:
    """Making one checks the file and the date, before any model is loaded. `recorded` is when the recording began."""

    def __init__(self, settings: Settings, path: Path, recorded: str | None = None) -> None:
        self._settings = settings
        self._now = time.time()
        self._recording = open_recording(path)
        self._started = _past_date(recorded, self._now) if recorded else None
        self.probe = probe(self._recording, settings.fps)

    def run(self, progress: Callable[[float], None] | None = None) -> float:
        """Takes the recording in, and returns the wall time of its start. Without a date, it ends now."""
        with closing(LocalRuntime(self._settings, self._settings.home).load()) as runtime:
            started = self._started
            if started is None:
                started = runtime.recorder.start_after_newest(self._now - self.probe.seconds)
            Player(runtime, progress=progress).watch(self._recording, started=started)
        return started


def _past_date(text: str, now: float) -> float:
    wall = parse_moment(text, math.nan, now)  # a stream time means nothing here, and comes out as NaN
    if math.isnan(wall) or wall > now:
        raise InputError('--recorded should be a date and time that has passed, such as "yesterday 14:00".')
    return wall
