"""Asking a model where things are in a picture."""

from typing import NamedTuple

from pydantic import Field

from wearbuddy.skills.structured import Reply, ask_for, quoted
from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.prompt import Box, DetailedPicture, LanguageModel, Picture

GRID = 1000  # a model gives a box in thousandths of the picture


class Pointed(NamedTuple):
    target: Box | None
    hands: Box | None


class _Grounding(Reply):
    target: list[int] | None = Field(min_length=4, max_length=4)
    hands: list[int] | None = Field(min_length=4, max_length=4)


def point(model: LanguageModel, picture: Picture, question: str, cancel: Cancellation) -> Pointed:
    """Where the thing that a question means is, and where the wearer's hands are."""
    reply = ask_for(
        model,
        _Grounding,
        cancel,
        DetailedPicture(picture.frame, picture.box),
        f"The wearer of this camera asks: {quoted(question)}\nReply in JSON with two boxes, each [left, top, "
        f'right, bottom] from 0 to {GRID}, or null: "target" around the thing meant, and "hands" around the '
        "wearer's hands.",
    )
    if reply is None:
        return Pointed(None, None)
    return Pointed(to_box(reply.target), to_box(reply.hands))


def to_box(edges: list[int] | None) -> Box | None:
    """A model's box, or None if it has no area or leaves the picture."""
    if not edges:
        return None
    box = Box(*(edge / GRID for edge in edges))
    is_valid = 0 <= box.x0 < box.x1 <= 1 and 0 <= box.y0 < box.y1 <= 1
    return box if is_valid else None
