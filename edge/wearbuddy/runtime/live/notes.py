"""What capture tells the parent."""

from typing import Literal, NamedTuple


class Sample(NamedTuple):
    """Record `number` of the frame ring. `captured` is an uptime, and `size` is the source's."""

    number: int
    captured: float
    size: tuple[int, int]


class SourceState(NamedTuple):
    name: Literal["connecting", "live", "lost", "ended"]
    reason: str = ""
