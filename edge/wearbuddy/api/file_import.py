"""Adding one recording that was made earlier to a memory, whether that is in this process or in a service."""

import hashlib
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from pathlib import Path

from wearbuddy.errors import InputError, cannot_read
from wearbuddy.records.memories import Imported
from wearbuddy.runtime.companion import Companion
from wearbuddy.sources.card import Part, Skipped
from wearbuddy.sources.frame import turned
from wearbuddy.sources.recording import Photos, open_part, probe
from wearbuddy.sources.soundtrack import Soundtrack
from wearbuddy_models.bundle import sha256

_SOUND_SECONDS = 20.0  # sent at a time


class FileImport:
    """`seconds` is the recording's length: by its header until it has been measured or read.

    `digest` is that of its files, if they have been hashed already.
    """

    def __init__(self, part: Part, fps: float, rotate: int, digest: str | None = None) -> None:
        self.part = part
        self.seconds = part.seconds
        self.added = 0
        self.heard_seconds = 0.0
        self.skipped: list[Skipped] = []  # those of its photos that cannot be read
        self._fps = fps
        self._rotate = rotate
        self._digest = digest
        self._path = part.files[0]

    def measure(self) -> None:
        """Reads all of it, to learn its true length."""
        if self.part.kind != "sound":
            self.seconds = probe(open_part(self.part), self._fps).seconds
            return
        with closing(Soundtrack(self._path)) as soundtrack:
            self.seconds = round(sum(sound.seconds for sound in soundtrack.in_steps(_SOUND_SECONDS)), 3)
        if not self.seconds:
            raise InputError(f"{self._path} has no sound that can be decoded. The file is damaged or cut short.")

    def check(self) -> None:
        """Refuses a file of which nothing can be read."""
        if self.part.kind == "sound":
            self.measure()
        else:
            next(open_part(self.part).frames(self._fps))

    def split_at_known(self, companion: Companion) -> Iterator["FileImport"]:
        """A folder's undated photos may have grown since their import. The new ones become a recording of their own."""
        files = self.part.files
        if len(files) == 1:
            yield self
            return
        while files:
            digests = _digests(files)
            known = set(companion.known_imports(digests))
            count = max((count for count, digest in enumerate(digests, 1) if digest in known), default=len(files))
            part = self.part._replace(files=files[:count], seconds=count / self._fps)
            yield FileImport(part, self._fps, self._rotate, digests[count - 1])
            files = files[count:]

    def run(
        self, companion: Companion, started: float | None, seconds_to_now: float, progress: Callable[[float], object]
    ) -> Imported:
        """Takes in what the memory does not have yet. Without `started`, it is dated `seconds_to_now` ago."""
        named = self._path if len(self.part.files) == 1 else self._path.parent
        source = str(named).encode(errors="replace").decode()  # a file's name need not be UTF-8
        digest = self._digest or _digests(self.part.files)[-1]
        imported = companion.begin_import(source, digest, seconds_to_now, started)
        if imported.finished:
            return companion.finish_import(imported.recording)
        if self.part.kind == "sound" and not imported.wants_sound:
            raise InputError(f"{self._path} has sound but no video. Give a video or a photo, or set `hear`.")
        if imported.wants_sound and self.part.kind != "photos":
            self._add_sound(companion, imported.recording, progress)
        if self.part.kind != "sound":
            self._add_frames(companion, imported, progress)
        return companion.finish_import(imported.recording)

    def _add_frames(self, companion: Companion, imported: Imported, progress: Callable[[float], object]) -> None:
        recording = open_part(self.part)
        for frame in recording.frames(self._fps):
            if frame.t > imported.until_t:
                companion.import_frame(imported.recording, frame.t, turned(frame.load(), self._rotate))
                self.added += 1
            progress(frame.t)
        self.seconds = round(recording.seconds, 3)
        if isinstance(recording, Photos):
            self.skipped = recording.skipped

    def _add_sound(self, companion: Companion, recording: int, progress: Callable[[float], object]) -> None:
        with closing(Soundtrack(self._path)) as soundtrack:
            for sound in soundtrack.in_steps(_SOUND_SECONDS):
                companion.import_sound(recording, sound, is_last=False)
                self.heard_seconds = sound.end_t
                if self.part.kind == "sound":
                    progress(sound.end_t)
            if self.heard_seconds:
                companion.import_sound(recording, soundtrack.until(math.inf), is_last=True)


def _digests(files: Sequence[Path]) -> list[str]:
    """That of the first file, of the first two, and so on. Each is the same for the same contents, under any names."""
    running = hashlib.sha256()
    digests = []
    try:
        for file in files:
            running.update(sha256(file).encode())
            digests.append(running.hexdigest())
    except OSError as error:
        raise cannot_read(error.filename, error) from error
    return digests
