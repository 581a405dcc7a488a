"""Telling one thing from its lookalikes, and finding it in a frame, with the index encoder alone."""

import base64
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image

from wearbuddy.bank.entries import Anchor, Entry, Subject
from wearbuddy.english.sentence import Sentence
from wearbuddy.english.words import PEOPLE, PICTURE_WORDS
from wearbuddy.reasoning.protocols import Encoder
from wearbuddy_models.arrays import Array, Floats, unit
from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.manifest import IndexManifest
from wearbuddy_models.prompt import WHOLE, Box, Picture

_TEXT_TEMPERATURE = 0.01
_IMAGE_TEMPERATURE = 0.05
_CLOSE_UP = 0.7
_ONE_VIEW = 1.04  # a mean of views lies this much closer to any other view than a single one does
_MARGIN = 1.2  # the square that is most like a thing cuts off its edges
_WORDS_WEIGHT = 2.0
_SIDES = (0.27, 0.4, 0.58)  # of the frame's shorter side


class Match(NamedTuple):
    picture: Picture
    similarity: float


def inside(outer: Box, inner: Sequence[float]) -> Box:
    """`inner`, which is in fractions of `outer`, in fractions of the frame."""
    spans = (outer.x1 - outer.x0, outer.y1 - outer.y0) * 2
    return Box(
        *(round(float(start + edge * span), 3) for start, edge, span in zip(outer[:2] * 2, inner, spans, strict=True))
    )


def centred(on: Box, width: float, height: float) -> Box:
    width, height = min(width, 1.0), min(height, 1.0)
    x, y = (
        min(max((low + high - side) / 2, 0.0), 1 - side) for low, high, side in ((*on[::2], width), (*on[1::2], height))
    )
    return Box(*(round(edge, 3) for edge in (x, y, x + width, y + height)))


def noun_of(subject: Subject, descriptor: str = "") -> str:
    """What kind of thing to look for. A name such as "Biscuit" does not say, but a description of it does."""
    if subject.kind == "person":
        return "a person"
    if not subject.name[0].isupper():
        return f"a {subject.name}"
    descriptor = next((entry.evidence[0].descriptor for entry in subject.entries), descriptor)
    things = [thing.head for thing in Sentence(descriptor).things if thing.head not in PEOPLE | PICTURE_WORDS]
    return f"a {things[0] if things else subject.name}"


class Likeness:
    def __init__(self, encoder: Encoder, index: IndexManifest, image: Callable[[Picture], Image.Image]) -> None:
        self.encoder, self.same, self.seen = encoder, index.calibration.same, index.calibration.seen
        self._identity, self._image = index.identity, image
        self._regions = slice(min(1, len(index.views) - 1), None)
        self._boxes = np.array(index.views)[self._regions]

    def focus(self, picture: Picture, phrase: str, cancel: Cancellation) -> tuple[Floats, Box]:
        """The mean of the regions that show `phrase`, and where they lie in the picture."""
        return self._weigh(picture, self.encoder.embed_phrase(phrase), _TEXT_TEMPERATURE, cancel)

    def signature(self, picture: Picture, noun: str, cancel: Cancellation) -> Floats:
        """The picture and a close-up, each whole and by the regions that show the thing: backgrounds average out."""
        focused, box = self.focus(picture, noun, cancel)
        close_up = Picture(picture.frame, inside(picture.box, centred(box, _CLOSE_UP, _CLOSE_UP)))
        wholes = sum(self.encoder.embed_picture(each, cancel)[0] for each in (picture, close_up))
        return unit(wholes + focused + self.focus(close_up, noun, cancel)[0])

    def of_anchor(self, anchor: Anchor, noun: str | None, cancel: Cancellation) -> Floats:
        """Without a `noun`, it is the scene that counts. A signature from another encoder is made anew."""
        identity, _, data = anchor.signature.partition(":")
        if identity == self._identity:
            return unit(np.frombuffer(base64.b64decode(data), np.float16))
        pictures = [Picture(frame, anchor.box) for frame in anchor.frames]
        vectors = [
            self.signature(p, noun, cancel) if noun else self.encoder.embed_picture(p, cancel)[0] for p in pictures
        ]
        return unit(np.sum(vectors, axis=0))

    def of_entry(self, entry: Entry, noun: str | None, cancel: Cancellation) -> Floats:
        return unit(np.sum([self.of_anchor(anchor, noun, cancel) for anchor in entry.evidence], axis=0))

    def signed(self, anchor: Anchor, noun: str | None, cancel: Cancellation) -> Anchor:
        data = base64.b64encode(self.of_anchor(anchor, noun, cancel).astype(np.float16).tobytes()).decode()
        return anchor.model_copy(update={"signature": f"{self._identity}:{data}"})

    def reference(self, subject: Subject, cancel: Cancellation) -> Floats:
        """From its active entries. Its product with a signature is compared with `same`."""
        mean = unit(np.sum([self.of_entry(entry, noun_of(subject), cancel) for entry in subject.active], axis=0))
        return mean * np.float32(_ONE_VIEW if sum(entry.support for entry in subject.active) == 1 else 1)

    def query(self, reference: Floats, noun: str) -> Floats:
        """For searching memory. Pictures lie closer to each other than to words, so the words are scaled up."""
        return reference + _WORDS_WEIGHT * self.encoder.embed_phrase(noun)

    def find(self, frame: int, reference: Floats, noun: str, cancel: Cancellation) -> Match:
        """The part of a frame that is most like the reference: all of it, or a square found by zooming in."""
        width, height = self._image(Picture(frame)).size
        whole = Picture(frame)

        def square(on: Box, side: float) -> Picture:
            return Picture(frame, centred(on, side * min(1, height / width), side * min(1, width / height)))

        def towards(picture: Picture, near: Box | None = None) -> Box:
            return inside(picture.box, self._weigh(picture, reference, _IMAGE_TEMPERATURE, cancel, near)[1])

        def likeness(picture: Picture) -> float:
            return float(self.encoder.embed_picture(picture, cancel)[0] @ reference)

        # A lookalike elsewhere in the frame makes a second peak, and from afar it may be the higher one.
        zooms = [square(towards(whole, peak), _SIDES[-1]) for peak in self._peaks(whole, reference, cancel)]
        zoom = max(zooms, key=lambda each: (self.encoder.embed_picture(each, cancel) @ reference).max())
        centre = towards(square(towards(zoom), _SIDES[1]))
        best = max((square(centre, side) for side in _SIDES), key=likeness)
        if likeness(whole) > likeness(best):
            best = whole
        similarity, (x0, y0, x1, y1) = float(self.signature(best, noun, cancel) @ reference), best.box
        return Match(Picture(frame, centred(best.box, _MARGIN * (x1 - x0), _MARGIN * (y1 - y0))), similarity)

    def _peaks(self, picture: Picture, query: Floats, cancel: Cancellation) -> list[Box]:
        """The best region, and the best of those that do not touch it."""
        order = np.argsort(-self.encoder.embed_picture(picture, cancel)[self._regions] @ query)
        apart = order[~self._touching(Box(*self._boxes[order[0]]))[order]]
        return [Box(*self._boxes[place]) for place in (order[0], *apart[:1])]

    def _touching(self, box: Box) -> Array:
        return np.asarray(((self._boxes[:, :2] < box[2:]) & (self._boxes[:, 2:] > box[:2])).all(axis=1))

    def _weigh(
        self, picture: Picture, query: Floats, temperature: float, cancel: Cancellation, near: Box | None = None
    ) -> tuple[Floats, Box]:
        regions = self.encoder.embed_picture(picture, cancel)[self._regions]
        scores = np.where(self._touching(near or WHOLE), regions @ query, -np.inf)
        weights = np.exp((scores - scores.max()) / temperature)
        return unit(weights @ regions), Box(*(weights @ self._boxes / weights.sum()).tolist())
