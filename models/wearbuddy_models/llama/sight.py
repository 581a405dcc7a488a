"""How pictures get into a llama.cpp context."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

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

    def wipe(self) -> None: ...

    def close(self) -> None: ...


class StoredTokens:
    """From a vision tower that runs elsewhere. Without `visual_tokens`, the model is blind."""

    def __init__(
        self, context: Context, count: int = 0, visual_tokens: Callable[[Picture, Cancellation], Array] | None = None
    ) -> None:
        self._context, self._count, self._visual_tokens = context, count, visual_tokens

    def size(self, picture: Picture) -> Size:
        return Size(self._count, self._count)

    def feed(self, sequence: int, position: int, picture: Picture, cancel: Cancellation) -> None:
        if self._visual_tokens is None:
            raise ModelError("This model cannot see. Give it its mmproj file, or another role.")
        self._context.decode_rows(sequence, position, self._visual_tokens(picture, cancel), cancel)

    def wipe(self) -> None:
        """The tokens are their owner's to wipe."""

    def close(self) -> None:
        """Nothing is held."""
