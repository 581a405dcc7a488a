"""Times as people write them, and the clock of live streams."""

import re
import time
from datetime import datetime, timedelta
from pathlib import Path

from wearbuddy.errors import InputError

_LONGEST_STREAM = 1e9  # seconds: a larger number is a Unix time
_LAST_DATE = 1e11
_TIME = re.compile(r"(?:(?:(\d+):)?(\d+):)?((?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]\d\d?)?)\s*s?", re.ASCII)


def parse_time(value: str | float) -> float:
    """Seconds, from 40, 40.5, 40,5, 0:40 or 00:00:40."""
    if isinstance(value, str):
        if match := _TIME.fullmatch(value.strip()):
            hours, minutes, seconds = (float(part.replace(",", ".")) for part in match.groups("0"))
            total = 3600 * hours + 60 * minutes + seconds
            if (not match[2] or seconds < 60) and (not match[1] or minutes < 60) and total < 1e12:
                return total
    elif isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value < 1e12:
        return float(value)
    raise InputError(f"{value!r} is not a time. Write it as 40, 40.5, 0:40 or 00:00:40.")


def format_time(seconds: float) -> str:
    """0:40, 0:40.5 or 1:02:03."""
    minutes, tenths = divmod(round(seconds * 10), 600)
    text = f"{tenths / 10:04.1f}".removesuffix(".0")
    return f"{minutes // 60}:{minutes % 60:02}:{text}" if minutes >= 60 else f"{minutes}:{text}"


def uptime() -> float:
    """The clock of live streams. No one can step it, and it runs on while the machine sleeps."""
    return time.clock_gettime(time.CLOCK_BOOTTIME)


def boot_id() -> str:
    """Uptimes can be compared only within one boot."""
    return Path("/proc/sys/kernel/random/boot_id").read_text().strip()


def format_wall(wall: float) -> str:
    return datetime.fromtimestamp(wall).strftime("%Y-%m-%d %H:%M:%S")


def parse_moment(value: str | float, started: float, now: float) -> float:
    """Unix seconds, from a stream time in the recording that `started` then, a date and time, or "10 min ago"."""
    text = str(value).strip().lower()
    if text == "now":
        return now
    if ago := re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?(s|m|h|d)(?:ec(?:ond)?|in(?:ute)?|(?:ou)?r|ay)?s? ago", text):
        return max(0.0, now - float(ago[1]) * {"s": 1, "m": 60, "h": 3600, "d": 86400}[ago[2]])
    for word, back in (("today", 0), ("yesterday", 1)):
        text = text.replace(word, (datetime.fromtimestamp(now) - timedelta(back)).date().isoformat())
    try:
        if "-" in text:
            padded = re.sub(r"(?<=[ t])(?=\d:)", "0", text)
            return datetime.fromisoformat(padded.upper().replace("Z", "+00:00")).timestamp()
        seconds = parse_time(text)
    except (ValueError, OverflowError, InputError) as error:
        raise InputError(
            f"{value!r} is not a time. Write a stream time (0:40), a date and time (2030-05-02 14:00, today 14:00), "
            '"10 min ago" or "now".'
        ) from error
    if seconds > _LAST_DATE:
        raise InputError(f"{value!r} is too far in the future. Give seconds, not milliseconds.")
    return seconds if seconds > _LONGEST_STREAM else started + seconds
