"""Dot products against vectors stored at half precision, without widening them in memory first."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from wearbuddy_kernels.jit import Array, kernel


def _emit_widen(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
    return builder.fpext(builder.bitcast(arguments[0], ir.HalfType()), ir.FloatType())


# numba has no float16 arrays, so they arrive as their bits.
_widen = intrinsic(lambda _typing, bits: (types.float32(types.uint16), _emit_widen))


@kernel
def _dot_rows(bits: Array, query: Array, out: Array) -> None:
    for row in range(len(bits)):
        vector = bits[row]
        total = np.float32(0)
        for column in range(len(query)):
            total += _widen(vector[column]) * query[column]
        out[row] = total


def similarities(vectors: Array, query: Array) -> Array:
    """`vectors @ query` for float16 vectors along the last axis."""
    if vectors.dtype != np.float16 or query.shape != vectors.shape[-1:]:
        raise ValueError(f"cannot compare {vectors.dtype} {vectors.shape} with {query.shape}")
    out = np.empty(vectors.shape[:-1], np.float32)
    rows = np.ascontiguousarray(vectors).reshape(-1, len(query))
    _dot_rows(rows.view(np.uint16), np.ascontiguousarray(query, np.float32), out.reshape(-1))
    return out
