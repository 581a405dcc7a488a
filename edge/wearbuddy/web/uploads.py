"""Limits on pictures and sound sent to the service."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any

from fastapi import Query

from wearbuddy.errors import Busy

MAX_UPLOAD_PIXELS = 50_000_000
_AT_ONCE = 3

Captured = Annotated[float | None, Query(allow_inf_nan=False, description="when it was captured, in Unix seconds")]


class Uploads:
    """For the event loop's thread. A decoded upload is large, so few are held at a time."""

    def __init__(self) -> None:
        self._open = 0

    @contextmanager
    def slot(self) -> Iterator[None]:
        if self._open >= _AT_ONCE:
            raise Busy(f"{_AT_ONCE} uploads are being handled already. Send them more slowly.")
        self._open += 1
        try:
            yield
        finally:
            self._open -= 1


def takes(media_type: str) -> dict[str, Any]:
    """OpenAPI's description of a body that is a file."""
    return {
        "requestBody": {"required": True, "content": {media_type: {"schema": {"type": "string", "format": "binary"}}}}
    }
