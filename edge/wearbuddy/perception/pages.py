"""The writing in stored frames, for the sense that reads them and for questions alike."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from PIL import Image

from wearbuddy_models.arrays import Array
from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.prompt import Picture
from wearbuddy_models.reading.layout import passages_of
from wearbuddy_models.reading.outlines import Outline
from wearbuddy_models.reading.passage import Page
from wearbuddy_models.reading.reader import Line, TextReader

_KEPT = 8
_LINES_A_STEP = 6
_DIM_BELOW = 70  # of 255, for all but the brightest 5% of the picture


@dataclass
class _Progress:
    glance: Array
    outlines: list[Outline] | None = None
    lines: list[Line] = field(default_factory=list)


class Pages:
    """It keeps the work on the last few frames, so that a question takes up where a chore was stopped."""

    def __init__(self, reader: TextReader, image_of: Callable[[Picture], Image.Image]) -> None:
        self._reader = reader
        self._image_of = image_of
        self._progress: dict[int, _Progress] = {}

    def reset(self) -> None:
        self._progress.clear()

    def may_have_text(self, frame: int, cancel: Cancellation) -> bool:
        """A cheap test: one look at the frame, scaled down."""
        progress = self._progress_of(frame, cancel)
        return progress.outlines is not None or self._reader.shows_writing(self._image(frame), progress.glance, cancel)

    def read(self, frame: int, cancel: Cancellation) -> Page:
        while (page := self.step(frame, cancel)) is None:
            pass
        return page

    def step(self, frame: int, cancel: Cancellation) -> Page | None:
        """Reads a little more. None until all is read."""
        progress = self._progress_of(frame, cancel)
        image = self._image(frame)
        if progress.outlines is None:
            progress.outlines = self._reader.outlines(image, progress.glance, cancel)
        pixels = np.asarray(image)
        for outline in progress.outlines[len(progress.lines) :][:_LINES_A_STEP]:
            progress.lines.append(self._reader.line(pixels, outline, cancel))
        if len(progress.lines) < len(progress.outlines):
            return None
        legible = [line for line in progress.lines if line.is_legible]
        return Page(
            passages_of(legible, image.size),
            has_more=any(line.is_writing and not line.is_legible for line in progress.lines),
            is_dim=bool(np.percentile(pixels[::8, ::8].max(axis=2), 95) < _DIM_BELOW),
        )

    def _progress_of(self, frame: int, cancel: Cancellation) -> _Progress:
        if frame not in self._progress:
            if len(self._progress) >= _KEPT:
                del self._progress[next(iter(self._progress))]
            self._progress[frame] = _Progress(self._reader.glance(self._image(frame), cancel))
        return self._progress[frame]

    def _image(self, frame: int) -> Image.Image:
        return self._image_of(Picture(frame)).convert("RGB")
