"""A bounded queue for each device, served in turn."""

import threading
from collections import deque
from collections.abc import Callable
from typing import Generic, TypeVar

_Item = TypeVar("_Item")
PER_DEVICE = 4


class FairQueue(Generic[_Item]):
    def __init__(self, wanted: Callable[[_Item], bool]) -> None:
        self._wanted, self._changed = wanted, threading.Condition()
        self._queues: dict[bytes, deque[_Item]] = {}  # the device whose turn is next comes first

    def put(self, device: bytes, item: _Item) -> bool:
        """False if the device's queue is full."""
        with self._changed:
            queue = self._queues[device] = deque(filter(self._wanted, self._queues.get(device, ())))
            if len(queue) >= PER_DEVICE:
                return False
            queue.append(item)
            self._changed.notify()
            return True

    def take(self) -> _Item:
        with self._changed:
            self._changed.wait_for(lambda: self._queues)
            queue = self._queues.pop(device := next(iter(self._queues)))
            item = queue.popleft()
            if queue:
                self._queues[device] = queue
            return item
