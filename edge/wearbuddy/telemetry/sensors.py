"""A Jetson's temperatures and power, from sysfs. A sensor that is missing or off is left out."""

import os
from contextlib import suppress
from pathlib import Path

from wearbuddy_models.board import read_system_file

OFF_CELSIUS = -200  # a sensor that is off reads this or less


def _number(path: Path) -> float | None:
    """The number in a sysfs file, or None. A zone for an accelerator that the module lacks fails, or would block."""
    with suppress(OSError, ValueError):
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
        try:
            return float(os.read(descriptor, 32))
        finally:
            os.close(descriptor)
    return None


def temperatures(root: Path) -> dict[str, float]:
    """Degrees Celsius, by thermal zone. `root` is the folder that holds `sys`."""
    millidegrees = {}
    for zone in root.glob("sys/class/thermal/thermal_zone*"):
        name = read_system_file(zone / "type").split("-")[0].lower()  # "CPU-therm" is "cpu"
        millidegrees[name] = _number(zone / "temp")
    celsius = {}
    for name, value in millidegrees.items():
        if value is not None and value / 1000 > OFF_CELSIUS:
            celsius[name] = value / 1000
    return celsius


def rail_watts(root: Path) -> dict[str, float]:
    """Watts, by power rail, from the board's power monitors."""
    rails = {}
    for label in root.glob("sys/bus/i2c/devices/*-004[01]/hwmon/hwmon*/in[1-3]_label"):
        name = read_system_file(label)
        channel = label.name[2]  # the digit of "in1_label"
        millivolts = _number(label.with_name(f"in{channel}_input"))
        milliamps = _number(label.with_name(f"curr{channel}_input"))
        is_connected = name != "NC"
        if is_connected and millivolts is not None and milliamps is not None:
            rails[name] = millivolts * milliamps / 1e6
    return rails


def total_watts(rails: dict[str, float]) -> float | None:
    """What the whole board draws, with no rail counted twice. None if there are no rails."""
    if not rails:
        return None
    # Where a board reports its input, that includes the other rails.
    for name in ("VDD_IN", "VIN", "POM_5V_IN"):
        if name in rails:
            return rails[name]
    # On an AGX the memory's rail, VDDQ, is part of the 5 V rail.
    return sum(watts for name, watts in rails.items() if not name.startswith("VDDQ"))
