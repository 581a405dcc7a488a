"""The parts of a manifest that come from running the exported encoders."""

import os

import numpy as np

from wearbuddy_models.bundle import Bundle
from wearbuddy_models.encoders import IndexEncoder, Placement
from wearbuddy_models.manifest import Manifest

_VAGUE = (
    *("an object", "a room", "a wall", "a floor", "a ceiling", "furniture", "a person", "a hand", "a tool", "food"),
    *("an animal", "a vehicle", "clothing", "a device", "a container", "a toy", "a street", "something"),
)


def measure(bundle: Bundle) -> Manifest:
    manifest = bundle.manifest
    encoder = IndexEncoder(bundle, Placement("cpu", len(os.sched_getaffinity(0)), "fp32"))
    background = np.mean([encoder.embed_phrase(phrase) for phrase in _VAGUE], axis=0, dtype=float).round(6)
    return manifest.model_copy(
        update={"index": manifest.index.model_copy(update={"background": (*background.tolist(),)})}
    )
