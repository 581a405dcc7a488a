"""The demo's scene: a walk past photographs that scikit-image ships.

All are free of copyright restrictions: the coffee cup (Rachel Michetti, CC0), the cat (Stefan van der Walt,
CC0), the brick, grass and gravel textures (CC0), the rocket (SpaceX) and the astronaut (NASA).
"""

import math
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av
from PIL import Image, ImageDraw

from wearbuddy.errors import InputError
from wearbuddy.records.answers import Question
from wearbuddy.sources.recording import open_recording, probe

_SIZE = (640, 480)
_RATE = 4
# Photo and seconds. By the end the coffee is in low-active memory and the cat in semi-active.
_WALK = [
    ("coffee", 12),
    ("brick", 28),
    ("grass", 25),
    ("chelsea", 15),
    ("gravel", 30),
    ("rocket", 25),
    ("brick", 20),
    ("astronaut", 15),
    ("sign", 6),
]
_QUESTIONS = [
    Question(id="note", at=20, question="Remember that I parked on level three."),
    Question(id="present", at=72, question="What animal is this?"),
    Question(id="watch", at=95, question="Tell me when you see a rocket."),
    Question(id="recall", at=165, question="Where did I see the cup of coffee?"),
    Question(id="follow-up", at=167, question="What color was it?"),
    Question(id="earlier", at=169, question="What color were the cat's eyes?"),
    Question(id="reading", at=173, question="What does this sign say?"),
    Question(id="from the note", at=175, question="Where did I park?"),
]
_SIGN = "Car park closes\nat 9 pm"


@contextmanager
def demo_scene(video: Path | None, fps: float) -> Iterator[tuple[Path, list[Question]]]:
    """The built-in walk or the user's own video, with questions that suit it."""
    if video:
        end = probe(open_recording(video), fps).seconds
        yield (
            video,
            [
                Question(id="present", at=end / 2, question="What is this in front of me?"),
                Question(id="recall", at=end, question="What did I see first?"),
                Question(id="follow-up", at=end, question="What color was it?"),
            ],
        )
        return
    with tempfile.TemporaryDirectory(prefix="wearbuddy-demo-") as folder:
        write_walk(path := Path(folder, "walk.mp4"))
        yield path, _QUESTIONS


def sample_photo(name: str) -> Image.Image:
    try:
        import skimage.data
    except ImportError as error:
        raise InputError("The demo's photos come with scikit-image. Run `pip install scikit-image`.") from error
    return Image.fromarray(getattr(skimage.data, name)()).convert("RGB")


def write_walk(path: Path, stops: list[tuple[str, int]] = _WALK) -> None:
    with av.open(str(path), "w") as container:
        stream = container.add_stream("mpeg4", rate=_RATE)
        stream.width, stream.height = _SIZE
        stream.bit_rate = 2_000_000
        for name, seconds in stops:
            photo = _sign() if name == "sign" else sample_photo(name)
            for step in range(seconds * _RATE):
                view = _view(photo, step / _RATE, step / (seconds * _RATE))
                container.mux(stream.encode(av.VideoFrame.from_image(view)))  # type: ignore[no-untyped-call]
        container.mux(stream.encode())


def _sign() -> Image.Image:
    wall = sample_photo("brick")
    draw = ImageDraw.Draw(wall)
    draw.rounded_rectangle((96, 140, 416, 280), 12, fill="navy", outline="white", width=4)
    draw.text((256, 210), _SIGN, "white", anchor="mm", align="center", font_size=36)
    return wall


def _view(photo: Image.Image, t: float, approach: float) -> Image.Image:
    """Walking up to the photo, with a little sway."""
    scale = min(photo.width / _SIZE[0], photo.height / _SIZE[1]) * (0.97 - 0.2 * approach)
    width = _SIZE[0] * scale
    height = _SIZE[1] * scale
    left = (photo.width - width) * (0.5 + 0.2 * math.sin(1.3 * t))
    top = (photo.height - height) * (0.3 + 0.1 * math.sin(2.9 * t))
    return photo.resize(_SIZE, Image.Resampling.BILINEAR, (left, top, left + width, top + height))
