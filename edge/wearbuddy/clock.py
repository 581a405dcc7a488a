"""Stream times as people write them."""

import math
import re

from wearbuddy.errors import InputError

_TIME = re.compile(r"(?:(?:(\d+):)?(\d+):)?(\d+(?:[.,]\d*)?|[.,]\d+)\s*s?", re.ASCII)


def parse_time(value: str | float) -> float:
    """Seconds, from 40, 40.5, 40,5, 0:40 or 00:00:40."""
    if isinstance(value, str):
        if match := _TIME.fullmatch(value.strip()):
            hours, minutes, seconds = (float(part.replace(",", ".")) for part in match.groups("0"))
            total = 3600 * hours + 60 * minutes + seconds
            if (not match[2] or seconds < 60) and (not match[1] or minutes < 60) and math.isfinite(total):
                return total
    elif isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value < 1e12:
        return float(value)
    raise InputError(f"{value!r} is not a time. Write it as 40, 40.5, 0:40 or 00:00:40.")


def format_time(seconds: float) -> str:
    """0:40, 0:40.5 or 1:02:03."""
    minutes, tenths = divmod(round(seconds * 10), 600)
    text = f"{tenths / 10:04.1f}".removesuffix(".0")
    return f"{minutes // 60}:{minutes % 60:02}:{text}" if minutes >= 60 else f"{minutes}:{text}"
