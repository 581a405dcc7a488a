"""Adding a recording that was made earlier to a memory, whether that is in this process or in a service."""

import hashlib
import math
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from wearbuddy.clock import parse_moment
from wearbuddy.errors import InputError
from wearbuddy.records.memories import Imported
from wearbuddy.runtime.companion import Companion
from wearbuddy.sources.recording import Photos, Probe, open_recording, probe
from wearbuddy.sources.soundtrack import Soundtrack, is_only_sound
from wearbuddy_models.bundle import sha256

_SOUND_SECONDS = 20.0  # sent at a time


class FileImport:
    """Making one checks the file and the date, before any model is loaded. `recorded` is when the recording began."""

    def __init__(self, path: Path, fps: float, recorded: str | float | None = None) -> None:
        self._fps = fps
        self._path = path = path.expanduser()
        self._recording = None if is_only_sound(path) else open_recording(path)
        self._started = None if recorded is None else _past_date(recorded)
        self.probe = probe(self._recording, fps) if self._recording else _probe_sound(path)
        self.added = 0
        self.heard_seconds = 0.0

    def run(self, companion: Companion, progress: Callable[[float], object] | None = None) -> Imported:
        """Takes in what the memory does not have yet. Without a date, the recording ends now."""
        source = str(self._path).encode(errors="replace").decode()  # a file's name need not be UTF-8
        imported = companion.begin_import(source, self._digest(), self.probe.seconds, self._started)
        if imported.finished:
            return companion.finish_import(imported.recording)
        if imported.wants_sound:
            self._add_sound(companion, imported.recording, progress)
        elif self._recording is None:
            raise InputError(f"{self._path} has sound but no video. Give a video or a photo, or set `hear`.")
        for frame in self._recording.frames(self._fps) if self._recording else ():
            if frame.t > imported.until_t:
                companion.import_frame(imported.recording, frame.t, frame.load())
                self.added += 1
            if progress:
                progress(frame.t)
        return companion.finish_import(imported.recording)

    def _add_sound(self, companion: Companion, recording: int, progress: Callable[[float], object] | None) -> None:
        with closing(Soundtrack(self._path)) as soundtrack:
            for sound in soundtrack.in_steps(_SOUND_SECONDS):
                companion.import_sound(recording, sound, is_last=False)
                self.heard_seconds = sound.end_t
                if progress and self._recording is None:
                    progress(sound.end_t)
            if self.heard_seconds:
                companion.import_sound(recording, soundtrack.until(math.inf), is_last=True)

    def _digest(self) -> str:
        """The same for the same contents, under any name."""
        files = self._recording.files if isinstance(self._recording, Photos) else [self._path]
        try:
            return hashlib.sha256("".join(map(sha256, files)).encode()).hexdigest()
        except OSError as error:
            raise InputError(f"Cannot read {error.filename}: {error.strerror}.") from error


def _probe_sound(path: Path) -> Probe:
    with closing(Soundtrack(path)) as soundtrack:
        seconds = sum(sound.seconds for sound in soundtrack.in_steps(_SOUND_SECONDS))
    if not seconds:
        raise InputError(f"{path} has no sound that can be decoded. The file is damaged or cut short.")
    return Probe(width=0, height=0, seconds=round(seconds, 3), frames=0)


def _past_date(recorded: str | float) -> float:
    now = time.time()
    wall = parse_moment(recorded, math.nan, now)  # a stream time means nothing here, and comes out as NaN
    if math.isnan(wall) or wall > now:
        raise InputError('--recorded should be a date and time that has passed, such as "yesterday 14:00".')
    return wall
