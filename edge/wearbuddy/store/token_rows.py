"""The vision tower's tokens for the newest keyframes."""

import numpy as np

from wearbuddy.store.keyframe_rows import KeyframeRows, NewRow
from wearbuddy_models.arrays import Array

_HALF = "<f2"  # as in the token ring, so that an answer is the same from either


class NewTokens(NewRow):
    pass


def pack(tokens: Array) -> bytes:
    return tokens.astype(_HALF).tobytes()


class TokenRows(KeyframeRows):
    table = "tokens"
    maker_column = "tower"
    share_of_quota = 0.03  # about a day's keyframes, by default

    def of(self, frame: int, tower: str, shape: tuple[int, int]) -> Array | None:
        """None if they are absent, or so damaged that a model could not read them."""
        packed = self._database.value("SELECT tokens FROM tokens WHERE id = ? AND tower = ?", frame, tower)
        if not isinstance(packed, bytes) or len(packed) != np.prod(shape) * np.dtype(_HALF).itemsize:
            return None
        tokens = np.frombuffer(packed, _HALF).reshape(shape)
        return tokens if np.isfinite(tokens).all() else None
