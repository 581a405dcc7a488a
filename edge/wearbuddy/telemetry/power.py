"""Power and heat over a run, from sysfs or from the lines of tegrastats."""

import re
import shutil
import subprocess
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from wearbuddy.records import Record
from wearbuddy.telemetry.sensors import OFF_CELSIUS, rail_watts, temperatures, total_watts

_INTERVAL = 0.5


class Reading(NamedTuple):
    rails: dict[str, float]
    celsius: dict[str, float]


class Power(Record):
    """Joules are the whole board's, idle draw included."""

    samples: int
    mean_watts: float | None
    max_watts: float | None
    rail_watts: dict[str, float]
    max_celsius: dict[str, float]
    watts: list[float]
    mode: str | None = None
    joules_per_frame: float | None = None
    joules_per_answer: float | None = None


def parse_tegrastats(lines: Iterable[str]) -> list[Reading]:
    """Every field is optional. Of a field's values the first is the present one; the rest are means and peaks."""
    return [
        Reading(
            {name: int(value) / 1000 for name, value in re.findall(r"\b((?:VDD|VIN|POM)\w*) (\d+)(?:mW)?/", line)},
            {
                name.lower(): float(value)
                for name, value in re.findall(r"(\w+)@(-?\d+(?:\.\d+)?)C", line)
                if float(value) > OFF_CELSIUS
            },
        )
        for line in lines
        if re.search(r"\bRAM \d+/\d+", line)
    ]


def summarise_power(readings: Sequence[Reading]) -> Power:
    watts = [total for reading in readings if (total := total_watts(reading.rails)) is not None]
    rails = dict.fromkeys(name for reading in readings for name in reading.rails)
    zones = dict.fromkeys(name for reading in readings for name in reading.celsius)
    return Power(
        samples=len(readings),
        mean_watts=round(fmean(watts), 3) if watts else None,
        max_watts=max(watts, default=None),
        rail_watts={name: round(fmean(r.rails[name] for r in readings if name in r.rails), 3) for name in rails},
        max_celsius={name: max(r.celsius[name] for r in readings if name in r.celsius) for name in zones},
        watts=[round(each, 2) for each in watts[:: len(watts) // 1000 + 1]],
    )


@contextmanager
def sampling(root: Path) -> Iterator[list[Reading]]:
    """Yields a list that fills during the block. tegrastats serves where sysfs shows no rails to this user."""
    readings, stop, program = list[Reading](), threading.Event(), None
    if not rail_watts(root) and (path := shutil.which("tegrastats")):
        program = subprocess.Popen(
            [path, "--interval", str(round(1000 * _INTERVAL))], stdout=subprocess.PIPE, text=True, errors="replace"
        )

    def sample() -> None:
        for line in program.stdout if program and program.stdout else ():
            readings.extend(parse_tegrastats([line]))
        while not stop.is_set():
            if any(reading := Reading(rail_watts(root), temperatures(root))):
                readings.append(reading)
            stop.wait(_INTERVAL)

    (thread := threading.Thread(target=sample, daemon=True)).start()
    try:
        yield readings
    finally:
        stop.set()
        if program:
            program.terminate()
            program.wait()
        thread.join(1)
