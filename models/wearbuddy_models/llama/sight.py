"""How pictures get into a llama.cpp context."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from wearbuddy_models.arrays import Array
from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.errors import ModelError
from wearbuddy_models.llama.context import Context
from wearbuddy_models.prompt import Picture


class Size(NamedTuple):
    """With M-RoPE, a picture takes fewer positions than tokens."""

    tokens: int
    positions: int


class Sight(Protocol):
    def size(self, picture: Picture) -> Size: ...

    def feed(self, sequence: int, position: int, picture: Picture, cancel: Cancellation) -> None: ...

    def tokens(self, picture: Picture, cancel: Cancellation) -> Array: ...

    def wipe(self) -> None: ...

    def close(self) -> None: ...


class StoredTokens:
    """From a vision tower that runs elsewhere. Without `visual_tokens`, the model is blind.

    `grid` is the tokens' rows and columns, for a model with M-RoPE.
    """

    def __init__(
        self,
        context: Context,
        count: int = 0,
        visual_tokens: Callable[[Picture, Cancellation], Array] | None = None,
        grid: tuple[int, int] | None = None,
    ) -> None:
        self._context = context
        self._visual_tokens = visual_tokens
        self._size = Size(count, max(grid) if grid else count)
        self._offsets = _grid_offsets(*grid) if grid else np.arange(count)[None]

    def size(self, picture: Picture) -> Size:
        return self._size

    def feed(self, sequence: int, position: int, picture: Picture, cancel: Cancellation) -> None:
        self._context.decode_rows(sequence, position + self._offsets, self.tokens(picture, cancel), cancel)

    def tokens(self, picture: Picture, cancel: Cancellation) -> Array:
        if self._visual_tokens is None:
            raise ModelError("This model cannot see. Give it its mmproj file, or another role.")
        return self._visual_tokens(picture, cancel)

    def wipe(self) -> None:
        """The tokens are their owner's to wipe."""

    def close(self) -> None:
        """Nothing is held."""


def _grid_offsets(rows: int, columns: int) -> Array:
    """Each token's place in its picture, on M-RoPE's four axes: time, row, column, and one that is not used."""
    row, column = np.indices((rows, columns)).reshape(2, -1)
    still = np.zeros_like(row)
    return np.stack([still, row, column, still])
