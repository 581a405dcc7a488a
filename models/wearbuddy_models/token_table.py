"""A large vocabulary's embeddings, in a file of their own. A phrase needs a few rows, so the file is only mapped."""

from pathlib import Path

import numpy as np

from wearbuddy_models.arrays import Array, Floats, to_int8

_AT_A_TIME = 4096  # rows, so that no second copy of the whole table is made


def write_token_table(table: Array, path: Path) -> None:
    """Each row is kept as int8, with its own step."""
    rows = np.empty(len(table), [("step", "f4"), ("values", "i1", table.shape[1])])
    for start in range(0, len(table), _AT_A_TIME):
        part = slice(start, start + _AT_A_TIME)
        rows["values"][part], rows["step"][part] = to_int8(table[part])
    np.save(path, rows)


def look_up(path: Path, ids: Array) -> Floats:
    rows = np.load(path, mmap_mode="r")[ids]
    return np.asarray(rows["values"] * rows["step"][..., None], np.float32)
