"""Sampling more slowly while the board is hot, before it throttles itself."""

import logging

from wearbuddy.settings import Settings
from wearbuddy.telemetry.sensors import temperatures

log = logging.getLogger(__name__)

_STEP_CELSIUS = 5.0  # between the two slower rates, and the cooling that ends each
_MAX_SLOWDOWN = 3


class Heat:
    """Watches the board's temperature. `slowdown` is what to divide the sampling rate by: 1, 2 or 3.

    It is 2 from `hot_celsius`, and 3 from one step above that. Each lasts until the board is a step cooler than
    where it began, so that the rate does not flap.
    """

    def __init__(self, settings: Settings) -> None:
        self._root = settings.system_root
        self._hot = settings.hot_celsius
        self.slowdown = 1

    def check(self) -> None:
        """Reads the sensors, and sets `slowdown` by the hottest."""
        if self._hot is None:
            return
        readings = temperatures(self._root)
        if not readings:
            return
        hottest = max(readings.values())
        steps_above_hot = (hottest - self._hot) // _STEP_CELSIUS  # negative below it
        called_for = steps_above_hot + 2
        while_cooling = min(self.slowdown, steps_above_hot + 3)
        slowdown = int(min(_MAX_SLOWDOWN, max(1, called_for, while_cooling)))
        if slowdown != self.slowdown:
            rate = "the full rate" if slowdown == 1 else f"1/{slowdown} of the rate"
            log.warning("The board is at %.0f C. Sampling at %s.", hottest, rate)
            self.slowdown = slowdown
