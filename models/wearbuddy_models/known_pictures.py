"""Drawn pictures with questions that any working vision model gets right, and a broken or blind one does not."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from PIL import Image, ImageDraw, ImageFont

_SIZE = (768, 512)
_SHAPE = (224, 96, 544, 416)
_MAY_MISS = 1


class KnownPicture(NamedTuple):
    image: Image.Image
    question: str
    answer: str


def known_pictures() -> list[KnownPicture]:
    """Each question is asked of two pictures, so that a reply which ignores the picture gets at most half right."""
    colours = [KnownPicture(_disc(colour), "What colour is the circle?", colour) for colour in ("red", "blue")]
    words = [KnownPicture(_sign(word.upper()), "What word is written here?", word) for word in ("exit", "coffee")]
    return colours + words


def wrong_replies(replies: Sequence[str]) -> str:
    """Says what is wrong with replies to the known pictures, given in their order. Empty if they are good enough."""
    pictures = known_pictures()
    answers = {picture.answer for picture in pictures}
    wrong = [
        f"{reply.strip()!r} for {picture.answer}"
        for picture, reply in zip(pictures, replies, strict=True)
        if answers.intersection(re.findall(r"\w+", reply.lower())) != {picture.answer}
    ]
    if len(wrong) <= _MAY_MISS:
        return ""
    return f"it got {len(wrong)} of {len(pictures)} simple pictures wrong, such as {wrong[0]}"


def _disc(colour: str) -> Image.Image:
    image = Image.new("RGB", _SIZE, "white")
    ImageDraw.Draw(image).ellipse(_SHAPE, fill=colour)
    return image


def _sign(word: str) -> Image.Image:
    image = Image.new("RGB", _SIZE, "white")
    centre = _SIZE[0] / 2, _SIZE[1] / 2
    ImageDraw.Draw(image).text(centre, word, fill="black", font=ImageFont.load_default(150), anchor="mm")
    return image
