"""Sampling more slowly while the board is hot, before it throttles itself."""

import logging

from wearbuddy.settings import Settings
from wearbuddy.telemetry.sensors import temperatures

log = logging.getLogger(__name__)

_STEP_CELSIUS = 5.0  # between the two slower rates, and the cooling that ends each


class Heat:
    def __init__(self, settings: Settings) -> None:
        self._root, self._hot = settings.system_root, settings.hot_celsius
        self.slowdown = 1

    def check(self) -> None:
        if self._hot is None or not (readings := temperatures(self._root)):
            return
        steps = (max(readings.values()) - self._hot) // _STEP_CELSIUS
        slowdown = int(min(3, max(1, steps + 2, min(self.slowdown, steps + 3))))
        if slowdown != self.slowdown:
            rate = "the full rate" if slowdown == 1 else f"1/{slowdown} of the rate"
            log.warning("The board is at %.0f C. Sampling at %s.", max(readings.values()), rate)
            self.slowdown = slowdown
