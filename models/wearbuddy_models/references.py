"""A bundle's reference outputs, which a GPU back end must reproduce before it is trusted."""

from collections.abc import Callable

import numpy as np

from wearbuddy_models.arrays import Array, Floats, unit
from wearbuddy_models.bundle import Bundle
from wearbuddy_models.errors import ModelError
from wearbuddy_models.manifest import GraphName

REFERENCES = "references.npz"
MIN_COSINE = 0.98
_MIN_CONTRAST = 0.9


def samples(bundle: Bundle, graph: GraphName) -> tuple[Array, Array]:
    """Several distinct inputs, and the fp32 graph's outputs for them on the CPU."""
    with np.load(bundle.path(REFERENCES)) as arrays:
        return arrays[f"{graph}_inputs"], arrays[f"{graph}_outputs"]


def validate(run: Callable[[Array], Floats], bundle: Bundle, graph: GraphName) -> float:
    """Returns the lowest cosine to a reference."""
    inputs, expected = samples(bundle, graph)
    found = np.array([run(value) for value in inputs])
    if found.shape != expected.shape or not np.isfinite(found).all():
        raise ModelError("its output has the wrong shape, or is not finite.")
    cosine = _lowest_cosine(found, expected)
    if cosine < MIN_COSINE:
        raise ModelError(f"its cosine to the bundle's reference is {cosine:.3f}, below {MIN_COSINE}.")
    # Embeddings of different pictures are close to begin with, so a near-constant output can pass the first test.
    if _lowest_cosine(found - found.mean(axis=0), expected - expected.mean(axis=0)) < _MIN_CONTRAST:
        raise ModelError("it does not tell the bundle's reference inputs apart.")
    return cosine


def _lowest_cosine(first: Array, second: Array) -> float:
    return float((unit(first) * unit(second)).sum(axis=-1).reshape(len(first), -1).mean(axis=1).min())
