"""What the wearer teaches: a name, and clips of it, read whole before the bank is touched."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import get_args

from PIL import Image

from wearbuddy.bank.entries import FRAMES_PER_CLIP, Footage, Kind
from wearbuddy.capture.frame import to_jpeg
from wearbuddy.capture.photo import read_photo
from wearbuddy.capture.recording import Photos, open_recording, probe
from wearbuddy.errors import InputError
from wearbuddy.memory.entries import FrameRef, Span
from wearbuddy.memory.reader import StoreReader
from wearbuddy.reasoning.summaries import spread
from wearbuddy.records import clean_text
from wearbuddy_models.prompt import Picture

MAX_NAME = 60
MAX_CLIPS = 32
_SIDE = 1024
_LIVE_VIEWS = 3


def bank_name(name: str) -> str:
    """ "My backpack" and "backpack" are one name."""
    name = re.sub(r"(?i)^(my|our|the) (?=\S)", "", clean_text(name, "name"))
    if len(name) > MAX_NAME or not re.search(r"\w", name):
        raise InputError(f"A name needs a letter or a digit, and at most {MAX_NAME} characters.")
    return name


def require_allowed(kind: Kind, clips: int, remember_people: bool) -> None:
    if kind == "person" and not remember_people:
        raise InputError("Remembering people is off. With their consent, switch it on: WEARBUDDY_REMEMBER_PEOPLE=true.")
    if kind not in get_args(Kind):
        raise InputError(f"The kind should be one of {', '.join(get_args(Kind))}.")
    if not 0 < clips <= MAX_CLIPS:
        raise InputError(f"Teach with 1 to {MAX_CLIPS} photos or videos at a time, not {clips}.")


def bank_jpeg(image: Image.Image) -> bytes:
    image.thumbnail((_SIDE, _SIDE))
    return to_jpeg(image)


def sample_clip(path: Path) -> tuple[list[Image.Image], float]:
    """Up to 16 evenly spaced frames, and the clip's length."""
    recording = open_recording(path)
    if isinstance(recording, Photos):
        return [read_photo(file, str(file)) for file in spread(recording.files, FRAMES_PER_CLIP)], 0.0
    seconds = probe(recording, 1).seconds
    return [frame.load() for frame in recording.frames(FRAMES_PER_CLIP / seconds)][:FRAMES_PER_CLIP], seconds


def read_footage(paths: Sequence[Path]) -> list[Footage]:
    return [Footage(tuple(map(bank_jpeg, images)), seconds) for images, seconds in map(sample_clip, paths)]


def live_footage(store: StoreReader, now: FrameRef, kind: Kind, seconds: float | None = None) -> Footage:
    """The last moments of the stream: a few views of a thing or a person, or half a minute of behaviour."""
    still = kind in ("object", "person")
    frames = store.frames(Span(now.wall - (seconds or (2.5 if still else 30)), now.wall), recording=now.recording)
    chosen = spread(frames, _LIVE_VIEWS if still else FRAMES_PER_CLIP)
    jpegs = tuple(bank_jpeg(store.image(Picture(frame.id))) for frame in chosen)
    return Footage(jpegs, chosen[-1].t - chosen[0].t, (now.recording, chosen[0].t, chosen[-1].t))
