"""Names for the arrays that cross package boundaries."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.float32]


def unit(vectors: Array) -> Floats:
    """Scales each row to length one, so that a dot product is a cosine."""
    vectors = vectors.astype(np.float32)
    scaled: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), np.float32(1e-12))
    return scaled


def to_int8(rows: Array) -> tuple[Array, Array]:
    """Each row as int8, and its step: what one unit of it is worth."""
    steps = np.abs(rows).max(axis=1, initial=1e-12) / 127
    return np.rint(rows / steps[:, None]).astype(np.int8), steps
