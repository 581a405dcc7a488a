"""A video, a photo or a folder of photos, as one kind of thing."""

import logging
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Protocol

from wearbuddy.capture.frame import Frame
from wearbuddy.capture.photo import SUFFIXES, is_photo, read_photo, shrink
from wearbuddy.capture.video import VideoFile
from wearbuddy.clock import format_time
from wearbuddy.errors import InputError
from wearbuddy.records import Record

log = logging.getLogger(__name__)


class Recording(Protocol):
    path: Path
    seconds: float

    def frames(self, fps: float, moments: Iterable[float] = ()) -> Iterator[Frame]: ...

    def surely_reaches(self, t: float) -> bool: ...


class Photos:
    """Photos follow each other at the sampling rate. One photo has no length."""

    def __init__(self, path: Path, files: list[Path]) -> None:
        self.path, self.seconds = path, 0.0
        self.files = files

    def frames(self, fps: float, moments: Iterable[float] = ()) -> Iterator[Frame]:
        count = 0
        for file in list(self.files):
            try:
                image = read_photo(file, str(file))
            except InputError as error:
                if len(self.files) == 1:
                    raise
                log.warning("%s Skipping it.", error)
                self.files.remove(file)
                continue
            self.seconds = (count + 1) / fps if self.path.is_dir() else 0.0
            yield Frame(count / fps, image.size, shrink(image).copy)
            count += 1

    def surely_reaches(self, t: float) -> bool:
        return False


class Probe(Record):
    width: int
    height: int
    seconds: float
    frames: int


def open_recording(source: str | os.PathLike[str]) -> Recording:
    path = Path(source).expanduser()
    try:
        if path.is_dir():
            return Photos(path, _photos_in(path))
        if not path.stat().st_size:
            raise InputError(f"{path} is empty.")
    except FileNotFoundError as error:
        raise InputError(f"{path} does not exist. Check the path.") from error
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    return Photos(path, [path]) if is_photo(path) else VideoFile(path)


def _photos_in(folder: Path) -> list[Path]:
    """By name, with 2 before 10."""
    files = [path for path in folder.iterdir() if path.suffix.lower() in SUFFIXES and not path.name.startswith(".")]
    if not files:
        raise InputError(f"{folder} holds no photos. Give a video, a photo, or a folder of photos.")
    return sorted(files, key=lambda path: (re.sub(r"\d+", lambda n: n[0].zfill(20), path.name.lower()), path.name))


def probe(recording: Recording, fps: float) -> Probe:
    sizes = [frame.size for frame in recording.frames(fps)]
    return Probe(width=sizes[0][0], height=sizes[0][1], seconds=round(recording.seconds, 3), frames=len(sizes))


def require_within(recording: Recording, t: float, fps: float) -> None:
    """Refuses an unreadable recording, or a time past its end, before any model has worked on it."""
    # The length is shown to a tenth of a second, and must be accepted as shown.
    if not recording.surely_reaches(t) and t > (seconds := probe(recording, fps).seconds) + 0.05:
        raise InputError(
            f"{format_time(t)} is past the end of {recording.path}, which is {format_time(seconds)} long "
            f"({seconds:.1f} s). Choose an earlier time."
        )
