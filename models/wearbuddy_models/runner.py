"""The shape of what runs a graph."""

from typing import Protocol

from wearbuddy_models.arrays import Array, Floats
from wearbuddy_models.cancellation import Cancellation


class Runner(Protocol):
    """One graph, with one input and one output. An output is the caller's to keep."""

    backend: str

    def run(self, value: Array, cancel: Cancellation) -> Floats: ...

    def close(self) -> None: ...
