"""Times in words, for the wearer. All come from timestamps, which are Unix seconds."""

import math
from datetime import datetime

_UNITS = (("day", 86400), ("hour", 3600), ("minute", 60), ("second", 1))


def say_length(seconds: float) -> str:
    """In the largest unit that does not make it much too round, such as "80 seconds" or "1 hour"."""
    for unit, size in _UNITS:
        count = round(seconds / size)
        if seconds >= 1.5 * size:
            return f"{count} {unit}s"
        if round(seconds) == size:
            return f"1 {unit}"
    return "1 second"


def say_exact_length(seconds: float) -> str:
    """In the largest unit that it is a whole number of, such as "90 minutes"."""
    whole = max(round(seconds), 1)
    unit, size = next((unit, size) for unit, size in _UNITS if whole % size == 0)
    return f"1 {unit}" if whole == size else f"{whole // size} {unit}s"


def say_ago(seconds: float) -> str:
    return "just now" if seconds < 2 else f"{say_length(seconds)} ago"


def say_times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count} times")


def say_clock(wall: float) -> str:
    return f"{datetime.fromtimestamp(wall):%H:%M}"


def say_date(day: datetime, now: float) -> str:
    """Such as "Monday 29 April". The year is given only if it is another."""
    year = "" if day.year == datetime.fromtimestamp(now).year else f" {day.year}"
    return f"{day:%A} {day.day} {day:%B}{year}"


def say_day(wall: float, now: float) -> str:
    day = datetime.fromtimestamp(wall)
    days_ago = (datetime.fromtimestamp(now).date() - day.date()).days
    return {0: "today", 1: "yesterday"}.get(days_ago, f"on {say_date(day, now)}")


def say_days(first: datetime, last: datetime, now: float) -> str:
    if first == last:
        return say_day(first.timestamp(), now)
    return f"from {say_date(first, now)} to {say_date(last, now)}"


def say_moment(wall: float, now: float) -> str:
    return f"at {say_clock(wall)} {say_day(wall, now)}"


def say_span(start: float, end: float, now: float) -> str:
    """Such as "between 14:00 and 15:00 today". One end may be infinite."""
    if math.isinf(end):
        return f"since {say_clock(start)} {say_day(start, now)}"
    if math.isinf(start):
        return f"before {say_clock(end)} {say_day(end, now)}"
    last_day = say_day(end - 1, now)
    first_day = "" if say_day(start, now) == last_day else f" {say_day(start, now)}"
    return f"between {say_clock(start)}{first_day} and {say_clock(end)} {last_day}"
