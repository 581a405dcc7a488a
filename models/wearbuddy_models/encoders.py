"""The index encoder and the vision tower, on whichever back end runs here."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from PIL import Image
from tokenizers import Tokenizer

from wearbuddy_models.arrays import Array, Floats, unit
from wearbuddy_models.bundle import Bundle
from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.errors import ModelError
from wearbuddy_models.manifest import EncoderPrecision, Preprocessing
from wearbuddy_models.onnx_runner import OnnxRunner, Provider

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Placement:
    """Where encoders run. Without a `precision`, the CPU gets int8 and a GPU fp32."""

    backend: Literal["auto"] | Provider
    threads: int
    precision: EncoderPrecision | None = None

    def load(self, bundle: Bundle, files: Mapping[EncoderPrecision, str]) -> OnnxRunner:
        if self.backend != "auto":
            return self._load_on(self.backend, bundle, files)
        try:
            return self._load_on("cuda", bundle, files)
        except ModelError as error:
            log.debug("Using the CPU. %s", error)
            return self._load_on("cpu", bundle, files)

    def _load_on(self, provider: Provider, bundle: Bundle, files: Mapping[EncoderPrecision, str]) -> OnnxRunner:
        precision = self.precision or ("int8" if provider == "cpu" else "fp32")
        if precision not in files:
            raise ModelError(f"{bundle.folder} has no {precision} encoders. Export it again.")
        return OnnxRunner(bundle.path(files[precision]), provider, self.threads)


def to_input(image: Image.Image, preprocessing: Preprocessing) -> Array:
    """The graphs' input: uint8, [1, size, size, 3]."""
    resample = Image.Resampling[preprocessing.resample.upper()]
    return np.asarray(image.resize((preprocessing.size, preprocessing.size), resample))[None]


class IndexEncoder:
    """Puts pictures and phrases into one space of unit vectors."""

    def __init__(self, bundle: Bundle, placement: Placement) -> None:
        self._bundle, self._placement = bundle, placement
        self._manifest = bundle.manifest.index
        self._image = placement.load(bundle, self._manifest.image)
        self._tokenizer = Tokenizer.from_file(str(bundle.path(self._manifest.tokenizer)))
        self._tokenizer.encode_special_tokens = True  # "</s>" in a question is text
        self._tokenizer.enable_truncation(self._manifest.text_length)
        self._tokenizer.enable_padding(length=self._manifest.text_length, pad_id=self._manifest.pad_token)
        self.backend = self._image.backend

    @cached_property
    def _text(self) -> OnnxRunner:
        return self._placement.load(self._bundle, self._manifest.text)

    def resize(self, image: Image.Image) -> Array:
        return to_input(image, self._manifest.preprocessing)

    def embed_pixels(self, pixels: Array) -> Floats:
        """A row for each of the manifest's views, the whole picture first."""
        return unit(self._image.run(pixels, Cancellation()))

    def token_ids(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text).ids)

    def embed_text(self, text: str) -> Floats:
        return unit(self._text.run(np.array([self.token_ids(text)], np.int32), Cancellation())[0])

    def embed_phrase(self, phrase: str) -> Floats:
        """A query, without what all captions share: some frames match any words, and this takes that lead away."""
        query = self.embed_text(f"this is a photo of {phrase}.")
        return query - np.array(self._manifest.background or 0, np.float32)


class VisionTower:
    """Turns a picture into the tokens that the language model reads."""

    def __init__(self, bundle: Bundle, placement: Placement) -> None:
        self._preprocessing = bundle.manifest.language.preprocessing
        self._runner = placement.load(bundle, bundle.manifest.language.tower)
        self.backend = self._runner.backend

    def encode(self, image: Image.Image, cancel: Cancellation) -> Floats:
        return self._runner.run(to_input(image, self._preprocessing), cancel)
