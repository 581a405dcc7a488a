"""A video, a photo or a folder of photos, as one kind of thing."""

import logging
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Protocol

from wearbuddy.clock import format_time
from wearbuddy.errors import InputError
from wearbuddy.records.record import Record
from wearbuddy.sources.frame import Frame
from wearbuddy.sources.photo import SUFFIXES, is_photo, read_photo, shrink
from wearbuddy.sources.video import VideoFile

log = logging.getLogger(__name__)

_END_SLACK_SECONDS = 0.05  # the length is shown to a tenth of a second, and must be accepted as shown


class Recording(Protocol):
    """A source of frames on disk. `seconds` is its length as far as it has been read."""

    path: Path
    seconds: float

    def frames(self, fps: float, moments: Iterable[float] = ()) -> Iterator[Frame]:
        """Frames in order of time, sampled at `fps`. Those on screen at each of `moments` are among them."""

    def surely_reaches(self, t: float) -> bool:
        """Whether a quick look shows that it lasts until `t`. False means only that reading it must tell."""


class Photos:
    """Photos as a recording: they follow each other at the sampling rate. One photo has no length."""

    def __init__(self, path: Path, files: list[Path]) -> None:
        self.path = path
        self.seconds = 0.0
        self.files = files

    def frames(self, fps: float, moments: Iterable[float] = ()) -> Iterator[Frame]:
        """Each photo in turn. One that cannot be read is skipped with a warning, unless no other is left."""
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
    """A recording's frame size, its length, and the number of frames that sampling it gives."""

    width: int
    height: int
    seconds: float
    frames: int


def open_recording(source: str | os.PathLike[str]) -> Recording:
    """Opens a video, a photo or a folder of photos. No frame is decoded yet."""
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
    if is_photo(path):
        return Photos(path, [path])
    if _is_an_archive(path):  # FFmpeg would find the JPEGs in it, and play them
        raise InputError(f"{path} is a ZIP file, not a recording. For a backup, use `wearbuddy memory restore`.")
    return VideoFile(path)


def _is_an_archive(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(4) == b"PK\x03\x04"
    except OSError:  # reading it as a video will say why
        return False


def _photos_in(folder: Path) -> list[Path]:
    """A folder's photos, without the hidden ones, in order of name."""
    files = [path for path in folder.iterdir() if path.suffix.lower() in SUFFIXES and not path.name.startswith(".")]
    if not files:
        raise InputError(f"{folder} holds no photos. Give a video, a photo, or a folder of photos.")
    return sorted(files, key=_natural_order)


def _natural_order(path: Path) -> tuple[str, str]:
    """A sort key that ignores case, and puts 2 before 10."""
    padded = re.sub(r"\d+", lambda digits: digits[0].zfill(20), path.name.lower())
    return padded, path.name


def probe(recording: Recording, fps: float) -> Probe:
    """Measures a recording by reading all of it."""
    sizes = [frame.size for frame in recording.frames(fps)]
    width, height = sizes[0]
    return Probe(width=width, height=height, seconds=round(recording.seconds, 3), frames=len(sizes))


def require_within(recording: Recording, t: float, fps: float) -> None:
    """Refuses an unreadable recording, or a time past its end, before any model has worked on it."""
    if recording.surely_reaches(t):
        return
    seconds = probe(recording, fps).seconds
    if t > seconds + _END_SLACK_SECONDS:
        raise InputError(
            f"{format_time(t)} is past the end of {recording.path}, which is {format_time(seconds)} long "
            f"({seconds:.1f} s). Choose an earlier time."
        )
