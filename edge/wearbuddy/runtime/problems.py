"""What is wrong at the moment. Each problem is logged once, published once, and shown in `status` until it clears."""

import logging
import threading

from wearbuddy.runtime.event_log import EventLog

log = logging.getLogger(__name__)


class Problems:
    def __init__(self, events: EventLog) -> None:
        self.events = events
        self._lock = threading.Lock()
        self._by_topic: dict[str, str] = {}

    def report(self, topic: str, text: str) -> None:
        with self._lock:
            if self._by_topic.get(topic) == text:
                return
            self._by_topic[topic] = text
        log.warning("%s", text)
        self.events.publish("problem", text)

    def clear(self, topic: str) -> bool:
        """Returns whether there was such a problem."""
        with self._lock:
            return self._by_topic.pop(topic, None) is not None

    def current(self) -> dict[str, str]:
        with self._lock:
            return dict(self._by_topic)
