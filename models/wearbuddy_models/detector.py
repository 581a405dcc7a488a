"""The open-vocabulary detector: boxes that do not depend on what is looked for, and names to match them with."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from PIL import Image

from wearbuddy_models.arrays import Array, Floats, unit
from wearbuddy_models.bundle import Bundle
from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.encoders import load_tokenizer, to_input
from wearbuddy_models.manifest import BOX_COLUMNS
from wearbuddy_models.runner import Runner
from wearbuddy_models.runner_choice import RunnerChoice


class Boxes(NamedTuple):
    """A row for each box in a picture. Its logit for a name is `vectors @ name + offsets`."""

    vectors: Floats
    offsets: Floats
    edges: Floats  # left, top, right and bottom, in fractions

    def logits(self, name: Floats) -> Floats:
        return self.vectors @ name + self.offsets


class Detector:
    def __init__(self, bundle: Bundle, runners: RunnerChoice) -> None:
        assert bundle.manifest.finding is not None
        self._bundle = bundle
        self._runners = runners
        self._manifest = manifest = bundle.manifest.finding
        self._tokenizer = load_tokenizer(bundle.path(manifest.tokenizer), manifest.text_length, pad_token=0)
        self._boxes = runners.load(bundle, "boxes")
        self.backend = self._boxes.backend

    @cached_property
    def _names(self) -> Runner:
        return self._runners.load(self._bundle, "names")

    def close(self) -> None:
        self._boxes.close()
        if "_names" in vars(self):
            self._names.close()

    def detect(self, image: Image.Image, cancel: Cancellation) -> Boxes:
        rows = self._boxes.run(to_input(image.convert("RGB"), self._manifest.preprocessing), cancel)
        shifts, scales, x, y, width, height = rows[:, -BOX_COLUMNS:].T
        edges = np.stack([x - width / 2, y - height / 2, x + width / 2, y + height / 2], axis=1)
        return Boxes(unit(rows[:, :-BOX_COLUMNS]) * scales[:, None], shifts * scales, edges.clip(0, 1))

    def input_for(self, text: str) -> Array:
        return np.array([self._tokenizer.encode(text.lower()).ids], np.int32)

    def embed_text(self, text: str) -> Floats:
        return unit(self._names.run(self.input_for(text), Cancellation())[0])

    def embed_name(self, name: str) -> Floats:
        return self.embed_text(f"a photo of {name}")
