"""A Jetson's temperatures, power and power mode, from sysfs. A sensor that is missing or off is left out."""

import os
import re
from contextlib import suppress
from pathlib import Path

from wearbuddy_models.board import read_system_file

OFF_CELSIUS = -200


def _number(path: Path) -> float | None:
    """A zone for an accelerator that the module lacks fails to read, or would block."""
    with suppress(OSError, ValueError):
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
        try:
            return float(os.read(descriptor, 32))
        finally:
            os.close(descriptor)
    return None


def temperatures(root: Path) -> dict[str, float]:
    zones = {
        read_system_file(zone / "type").split("-")[0].lower(): _number(zone / "temp")
        for zone in root.glob("sys/class/thermal/thermal_zone*")
    }
    return {name: value / 1000 for name, value in zones.items() if value is not None and value / 1000 > OFF_CELSIUS}


def rail_watts(root: Path) -> dict[str, float]:
    rails = {}
    for label in root.glob("sys/bus/i2c/devices/*-004[01]/hwmon/hwmon*/in[1-3]_label"):
        name, channel = read_system_file(label), label.name[2]
        millivolts, milliamps = (_number(label.with_name(f"{kind}{channel}_input")) for kind in ("in", "curr"))
        if name != "NC" and millivolts is not None and milliamps is not None:
            rails[name] = millivolts * milliamps / 1e6
    return rails


def total_watts(rails: dict[str, float]) -> float | None:
    """Where a board reports its input, that includes the other rails. On an AGX the memory's is part of the 5 V."""
    if whole := [rails[name] for name in ("VDD_IN", "VIN") if name in rails]:
        return whole[0]
    return sum(watts for name, watts in rails.items() if not name.startswith("VDDQ")) if rails else None


def power_mode(root: Path) -> str | None:
    """A mode's number means different things on each board, so its name comes from the board's own table."""
    current = re.search(r"pmode:(\d+)", read_system_file(root / "var/lib/nvpmodel/status"))
    names = dict(re.findall(r"POWER_MODEL ID=(\d+) NAME=(\S+)", read_system_file(root / "etc/nvpmodel.conf")))
    return names.get(str(int(current[1]))) if current else None
