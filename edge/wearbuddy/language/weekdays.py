"""Days of the week, as people name them: "Friday", "weekdays", "Mondays and Thursdays", "Monday to Saturday"."""

import re
from collections.abc import Collection

NAMES = "monday tuesday wednesday thursday friday saturday sunday".split()
ALL = frozenset(range(len(NAMES)))
_WORKING = frozenset(range(NAMES.index("saturday")))
_GROUPS = {"weekday": _WORKING, "weekend": ALL - _WORKING}
_ANY = "|".join([*NAMES, *_GROUPS])
_SHORTENED = r"\b(?:mon|tues?|wed|thu|thurs?|fri)\b"  # "sat" and "sun" are words
_UP_TO = r" (?:to|through|thru) |-"
ONE = rf"(?:{_ANY})s?"
RANGE = rf"{ONE}(?:{_UP_TO}){ONE}"
SEVERAL = rf"{ONE}(?:(?:{_UP_TO}|,? (?:and (?:on )?)?){ONE})*"


def written_out(text: str) -> str:
    """The text with "working day" and its like as the one word "weekday", and "Mon" as "monday"."""
    text = re.sub(r"\b(?:week|work|working|business) ?day", "weekday", text)
    return re.sub(_SHORTENED, lambda short: next(name for name in NAMES if name.startswith(short[0])), text)


def days_in(text: str) -> frozenset[int]:
    """The days that words matching `SEVERAL` name. Monday is 0."""
    days: set[int] = set()
    for first, last in re.findall(rf"({_ANY})s?(?:(?:{_UP_TO})({'|'.join(NAMES)}))?", text):
        if first in _GROUPS:
            days |= _GROUPS[first]
            continue
        start = NAMES.index(first)
        length = (NAMES.index(last or first) - start) % len(NAMES)
        days |= {(start + step) % len(NAMES) for step in range(length + 1)}
    return frozenset(days)


def is_a_habit(text: str) -> bool:
    """Whether they mean every week without saying so, as "on Mondays" and "Monday to Friday" do."""
    return bool(re.search(rf"(?:{_ANY})s|weekday|{_UP_TO}", text))


def say_weekdays(days: Collection[int]) -> str:
    """Such as "weekday" or "Monday and Thursday", to follow "every"."""
    if set(days) == _WORKING:
        return "weekday"
    *others, last = (NAMES[day].capitalize() for day in sorted(set(days)))
    return f"{', '.join(others)} and {last}" if others else last
