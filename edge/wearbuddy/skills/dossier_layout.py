"""A dossier as a model reads it: each item under a label, in order of time. And what of it fits a budget."""

from collections.abc import Sequence
from typing import NamedTuple

from wearbuddy.skills.dossier import Dossier, Earlier, Excerpt, Item, Shot, Taught, picture_of
from wearbuddy.skills.pointing import GRID
from wearbuddy.skills.structured import quoted
from wearbuddy_models.capacity import tokens_in
from wearbuddy_models.prompt import WHOLE, Box, Picture

_LABEL_TOKENS = 16  # and the control text around an item

_SOURCES = {
    "told": "I told you",
    "read": "a text reader made out",
    "heard": "someone said",
    "summary": "a model's summary, which may be wrong",
}
_MARKS = {
    "gaze": "An eye tracker has me looking at",
    "hands": "A detector guesses that my hands are at",
    "match": "A detector's guess at the thing is",
}


class _Section(NamedTuple):
    kind: type
    letter: str
    heading: str


_SECTIONS = (
    _Section(Taught, "B", "What I have taught you to recognise:"),
    _Section(Shot, "P", f"Pictures, oldest first. Places are [left, top, right, bottom] or [x, y], from 0 to {GRID}:"),
    _Section(Excerpt, "N", "Notes, oldest first:"),
    _Section(Earlier, "E", "What we said earlier, oldest first:"),
)


class Laid(NamedTuple):
    """`places` gives each label's item, by its place in the dossier."""

    parts: list[str | Picture]
    places: dict[str, int]


def lay_out(dossier: Dossier, shown: Sequence[int]) -> Laid:
    laid = Laid([], {})
    for section in _SECTIONS:
        own = [place for place in shown if isinstance(dossier.items[place], section.kind)]
        if own:
            laid.parts.append(f"\n{section.heading}\n")
        for number, place in enumerate(sorted(own, key=lambda place: _order(dossier.items[place])), 1):
            item = dossier.items[place]
            label = f"{section.letter}{number}"
            laid.places[label] = place
            laid.parts.append(f"{label}, {caption_of(item)}\n")
            if picture := picture_of(item):
                laid.parts.extend((picture, "\n"))
    return laid


def fitting(items: Sequence[Item], tokens: int, picture_tokens: int, most_pictures: int | None = None) -> list[int]:
    """The places of the best items that fit together. A crop is never shown without its whole frame."""
    places = []
    pictures: list[Picture] = []
    for place, item in enumerate(items):
        picture = picture_of(item)
        lacks_its_frame = isinstance(item, Shot) and item.picture.box != WHOLE and _whole(item) not in pictures
        is_one_too_many = picture is not None and len(pictures) == most_pictures
        cost = cost_of(item, picture_tokens)
        if cost > tokens or lacks_its_frame or is_one_too_many:
            continue
        tokens -= cost
        places.append(place)
        if picture:
            pictures.append(picture)
    return places


def is_too_little(items: Sequence[Item], places: Sequence[int]) -> bool:
    """Whether no shot is left of a dossier that had some. A model would then say that nothing was seen."""
    shots = {place for place, item in enumerate(items) if isinstance(item, Shot)}
    return bool(shots) and shots.isdisjoint(places)


def cost_of(item: Item, picture_tokens: int) -> int:
    words = _LABEL_TOKENS + tokens_in(caption_of(item))
    return words + picture_tokens if picture_of(item) else words


def caption_of(item: Item) -> str:
    match item:
        case Shot():
            return _shot_caption(item)
        case Excerpt():
            return f"{item.when}, {_SOURCES[item.source]}: {quoted(item.text)}"
        case Taught():
            return f"the {item.subject_kind} that I call {quoted(item.subject)}: {quoted(item.descriptor)}"
        case Earlier():
            return f"{item.when}, I asked {quoted(item.question)} and you said {quoted(item.answer)}{_verdict(item)}"


def _shot_caption(shot: Shot) -> str:
    if shot.picture.box != WHOLE:
        return f"the part {_place(shot.picture.box)} of the whole view before it, more closely: {shot.why}."
    marks = "".join(f" {_MARKS[name]} {_place(box)}." for name, box in shot.marks.items())
    return f"{shot.when}: {shot.why}.{marks}"


def _verdict(earlier: Earlier) -> str:
    if earlier.correction:
        return f". I corrected you: {quoted(earlier.correction)}"
    return {True: ". I said that was right.", False: ". I said that was wrong.", None: ""}[earlier.right]


def _place(box: Box) -> list[int]:
    edges = [round(GRID * edge) for edge in box]
    return edges if box.area else edges[:2]


def _whole(shot: Shot) -> Picture:
    return Picture(shot.picture.frame)


def _order(item: Item) -> tuple[float, float]:
    """Oldest first, and a frame before its crops."""
    if isinstance(item, Taught):
        return 0.0, 0.0
    return -item.ago, -item.picture.box.area if isinstance(item, Shot) else 0.0
