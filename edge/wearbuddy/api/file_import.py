"""Adding a recording that was made earlier to a memory, whether that is in this process or in a service."""

import hashlib
import math
import time
from collections.abc import Callable
from pathlib import Path

from wearbuddy.clock import parse_moment
from wearbuddy.errors import InputError
from wearbuddy.records.memories import Imported
from wearbuddy.runtime.companion import Companion
from wearbuddy.sources.recording import Photos, open_recording, probe
from wearbuddy_models.bundle import sha256


class FileImport:
    """Making one checks the file and the date, before any model is loaded. `recorded` is when the recording began."""

    def __init__(self, path: Path, fps: float, recorded: str | float | None = None) -> None:
        self._fps = fps
        self._recording = open_recording(path)
        self._started = None if recorded is None else _past_date(recorded)
        self.probe = probe(self._recording, fps)
        self.added = 0

    def run(self, companion: Companion, progress: Callable[[float], object] | None = None) -> Imported:
        """Takes in the frames that the memory does not have yet. Without a date, the recording ends now."""
        source = str(self._recording.path).encode(errors="replace").decode()  # a file's name need not be UTF-8
        imported = companion.begin_import(source, self._digest(), self.probe.seconds, self._started)
        if not imported.finished:
            for frame in self._recording.frames(self._fps):
                if frame.t > imported.until_t:
                    companion.import_frame(imported.recording, frame.t, frame.load())
                    self.added += 1
                if progress:
                    progress(frame.t)
        return companion.finish_import(imported.recording)

    def _digest(self) -> str:
        """The same for the same contents, under any name."""
        files = self._recording.files if isinstance(self._recording, Photos) else [self._recording.path]
        try:
            return hashlib.sha256("".join(map(sha256, files)).encode()).hexdigest()
        except OSError as error:
            raise InputError(f"Cannot read {error.filename}: {error.strerror}.") from error


def _past_date(recorded: str | float) -> float:
    now = time.time()
    wall = parse_moment(recorded, math.nan, now)  # a stream time means nothing here, and comes out as NaN
    if math.isnan(wall) or wall > now:
        raise InputError('--recorded should be a date and time that has passed, such as "yesterday 14:00".')
    return wall
