"""A cache of what the encoders gave last."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

from wearbuddy.telemetry.timing import Timer

_Output = TypeVar("_Output")


class Recent(Generic[_Output]):
    """It holds `room` outputs, and counts its hits and misses under its `name`."""

    def __init__(self, name: str, room: int, timer: Timer) -> None:
        self._name = name
        self._room = room
        self._timer = timer
        self._outputs: OrderedDict[Hashable, _Output] = OrderedDict()

    def get(self, key: Hashable, module: str, make: Callable[[], _Output]) -> _Output:
        """A miss is timed as the work of `module`."""
        if key in self._outputs:
            self._timer.count(f"cache/{self._name} hits")
            self._outputs.move_to_end(key)
            return self._outputs[key]
        self._timer.count(f"cache/{self._name} misses")
        with self._timer.span(module):
            self._outputs[key] = output = make()
        if len(self._outputs) > self._room:
            self._outputs.popitem(last=False)
        return output
