"""The parts of a bundle that come from running its encoders: reference outputs, and the background of phrases."""

import os
from contextlib import closing
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from wearbuddy_models.bundle import Bundle, describe
from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.encoders import IndexEncoder, to_input
from wearbuddy_models.manifest import GraphName, Manifest
from wearbuddy_models.references import REFERENCES
from wearbuddy_models.runner_choice import RunnerChoice

_VAGUE = (
    *("an object", "a room", "a wall", "a floor", "a ceiling", "furniture", "a person", "a hand", "a tool", "food"),
    *("an animal", "a vehicle", "clothing", "a device", "a container", "a toy", "a street", "something"),
)
_PHRASES = ("a red mug", "keys on a wooden table", "two dogs in the snow", "platform 9")


def measure(bundle: Bundle) -> Manifest:
    manifest, runners = bundle.manifest, RunnerChoice("cpu", len(os.sched_getaffinity(0)), "fp32")
    with closing(IndexEncoder(bundle, runners)) as encoder:
        background = np.mean([encoder.embed_phrase(phrase) for phrase in _VAGUE], axis=0, dtype=float).round(6)
        pictures = [_picture(seed) for seed in range(len(_PHRASES))]
        inputs: dict[GraphName, list[Any]] = {
            "image": [encoder.resize(picture) for picture in pictures],
            "text": [np.array([encoder.token_ids(phrase)], np.int32) for phrase in _PHRASES],
            "tower": [to_input(picture, manifest.language.preprocessing) for picture in pictures],
        }
    arrays: dict[str, Any] = {}
    for graph, values in inputs.items():
        with closing(runners.load(bundle, graph)) as runner:
            arrays |= {
                f"{graph}_inputs": values,
                f"{graph}_outputs": [runner.run(each, Cancellation()) for each in values],
            }
    np.savez_compressed(bundle.folder / REFERENCES, **arrays)
    index = manifest.index.model_copy(update={"background": tuple(background.tolist())})
    return manifest.model_copy(
        update={"index": index, "files": manifest.files | {REFERENCES: describe(bundle.folder / REFERENCES)}}
    )


def _picture(seed: int) -> Image.Image:
    """Shapes on a cloudy ground, with grain: edges, flat areas and texture at every scale, as photos have."""
    random, side = np.random.default_rng(seed), 512
    image = Image.fromarray(random.integers(0, 256, (2 + 3 * seed, 2 + 3 * seed, 3), np.uint8))
    draw = ImageDraw.Draw(image := image.resize((side, side), Image.Resampling.BICUBIC))
    for _ in range(3 + 12 * seed):
        x, y, size = random.integers(20, side - 100, 3).tolist()
        shape = draw.ellipse if seed % 2 else draw.rectangle
        shape((x, y, x + size / (1 + seed), y + size / 2), fill=tuple(random.integers(0, 256, 3).tolist()))
    return Image.fromarray(np.clip(np.asarray(image) + random.normal(0, 4, (side, side, 1)), 0, 255).astype(np.uint8))
