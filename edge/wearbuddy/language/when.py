"""What a question says about time."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

_UNITS = {"sec": 1, "min": 60, "hour": 3600, "hr": 3600, "day": 86400, "week": 604800}
NUMBERS = {
    **dict.fromkeys(("a", "an"), 1.0),
    **{word: float(n) for n, word in enumerate("one two three four five six seven eight nine ten".split(), 1)},
    **{word: float(n) for n, word in enumerate("eleven twelve thirteen fourteen fifteen sixteen".split(), 11)},
    "seventeen": 17.0,
    "eighteen": 18.0,
    "nineteen": 19.0,
    "couple": 2.0,
    "few": 3.0,
    "several": 4.0,
    **{word: 10.0 * n for n, word in enumerate("twenty thirty forty fifty sixty seventy eighty ninety".split(), 2)},
}
_AMOUNT = rf"(?:(?:\d{{1,6}}(?:\.\d+)?|half|quarter|of|{'|'.join(NUMBERS)})[ -]){{0,4}}"
_DURATION = rf"(?P<amount>\b{_AMOUNT})\b\s*(?P<unit>{'|'.join(_UNITS)})(?:ond|ute)?s?\b(?P<half> and a half)?"
_SINCE = rf"\b(?:in|over|during|within|for) the (?:last|past) {_DURATION}"
_AGO = rf"(?:about |around )?{_DURATION} (?:ago|earlier|back)\b"
_JUST_NOW = r"\b(just now|a moment ago|moments ago)\b"
_DAY = r"\b(?:earlier )?(?:(this|yesterday|last(?= night)) (morning|afternoon|evening|night)|today|yesterday)\b"
_CLOCK = r"\b(?:at|around|about) (?=\d\d?(?::\d\d| ?[ap]\.?m\b| o'clock))(\d\d?)(?::(\d\d))? ?(?:([ap])\.?m\b|o'clock)?"
_EVENT = r",?\s*\b(?:just |right )?(before|after|when|while) (?=(?:I|we|the|that|my)\b)([^,?.!]+),?"
_FIRST = r"\b(first(?! aid| floor)|earliest|originally|initially|at the (start|beginning))\b"
_LAST = r"\b(last|latest|recently|leave|left(?= (it|them|my|the))|put|just)\b|^where (is|are)\b"

# In hours from midnight. None is the whole day.
_DAY_PARTS = {"morning": (0, 12), "afternoon": (12, 18), "evening": (17, 24), "night": (18, 30), None: (0, 24)}
_VAGUENESS = 0.4  # "ten minutes ago" covers six to fourteen
_MIN_MARGIN_SECONDS = 5.0
_JUST_NOW_SECONDS = 60
_CLOCK_MARGIN_SECONDS = 1200  # "at 3 pm" covers 2:40 to 3:20


@dataclass(frozen=True)
class When:
    """The time that a question asks about, as a `period` in Unix seconds or by its `relation` to an event.

    `rest` is the question without its words about time. An `event` is a clause, to be found in memory.
    `order` says which of several sightings is wanted.
    """

    rest: str
    period: tuple[float, float] | None = None
    order: Literal["first", "last"] | None = None
    relation: Literal["before", "after", "during"] | None = None
    event: str = ""


def read_when(question: str, now: float) -> When:
    """Takes the words about time out of a question, and works out what they mean.

    `now` is in Unix seconds. Days and hours are the machine's local ones.
    """
    rest, period = _take_period(question, now)
    relation = None
    event = ""
    if clause := _find(_EVENT, rest):
        remainder = _without(rest, clause)
        if len(remainder.split()) > 1:  # otherwise the clause is the question itself
            rest = remainder
            relation = _relation(clause[1].lower())
            event = clause[2]
    return When(rest, period, _order(rest), relation, event)


def _find(pattern: str, text: str) -> re.Match[str] | None:
    return re.search(pattern, text, re.IGNORECASE)


def _relation(conjunction: str) -> Literal["before", "after", "during"]:
    if conjunction == "before":
        return "before"
    if conjunction == "after":
        return "after"
    return "during"


def _order(text: str) -> Literal["first", "last"] | None:
    if _find(_FIRST, text):
        return "first"
    if _find(_LAST, text):
        return "last"
    return None


def _take_period(text: str, now: float) -> tuple[str, tuple[float, float] | None]:
    """The text without its words for a period, and that period's start and end."""
    if since := _find(_SINCE, text):
        return _without(text, since), (now - _seconds(since), now)
    ago = _find(_AGO, text)
    if ago and ago["amount"].strip():
        seconds = _seconds(ago)
        margin = max(_VAGUENESS * seconds, _MIN_MARGIN_SECONDS)
        return _without(text, ago), (now - seconds - margin, now - seconds + margin)
    if just_now := _find(_JUST_NOW, text):
        return _without(text, just_now), (now - _JUST_NOW_SECONDS, now)
    return _take_day_and_hour(text, now)


def _take_day_and_hour(text: str, now: float) -> tuple[str, tuple[float, float] | None]:
    """As `_take_period`, for a day ("yesterday evening"), a time on the clock ("at 7"), or both."""
    midnight = datetime.fromtimestamp(now).replace(hour=0, minute=0, second=0, microsecond=0)
    period = None
    if day := _find(_DAY, text):
        if re.search("yesterday|last", day[0].lower()):
            midnight -= timedelta(days=1)
        part = day[2].lower() if day[2] else None
        start, end = _DAY_PARTS[part]
        period = (_at(midnight, start), _at(midnight, end))
        text = _without(text, day)
    clock = _find(_CLOCK, text)
    if clock and int(clock[1]) < 24:
        time = _latest_time(_possible_hours(clock), midnight, period, now)
        period = (time - _CLOCK_MARGIN_SECONDS, time + _CLOCK_MARGIN_SECONDS)
        text = _without(text, clock)
    return text, period


def _possible_hours(clock: re.Match[str]) -> list[float]:
    """The hours after midnight that a match of `_CLOCK` may mean. Without "am" or "pm" there can be two."""
    hours, minutes, half_of_day = clock.groups()
    hour = int(hours) + int(minutes or 0) / 60
    if half_of_day:
        offset = 12 if half_of_day.lower() == "p" else 0
        return [hour % 12 + offset]
    if hour < 12:
        return [hour, hour + 12]
    return [hour]


def _latest_time(hours: list[float], midnight: datetime, period: tuple[float, float] | None, now: float) -> float:
    """The latest of the `hours` that has passed: within the `period` that was named, else yesterday or today.

    If none fits, the first of them is taken.
    """
    times = [_at(midnight, hour) for hour in hours]
    if period:
        start, end = period
        fitting = [time for time in times if time <= now and start <= time <= end]
    else:
        yesterday = [_at(midnight, hour - 24) for hour in hours]
        times = yesterday + times
        fitting = [time for time in times if time <= now]
    return max(fitting, default=times[0])


def _at(midnight: datetime, hours: float) -> float:
    return (midnight + timedelta(hours=hours)).timestamp()


def _seconds(duration: re.Match[str]) -> float:
    """The length of a match of `_DURATION`, such as "twenty five minutes" or "an hour and a half"."""
    words = re.split(r"[ -]+", duration["amount"].lower().strip())
    numerals = [word for word in words if word not in ("a", "an", "of", "half", "quarter", "")]
    count = sum(NUMBERS.get(word) or float(word) for word in numerals) or 1.0
    if "half" in words:
        count *= 0.5
    elif "quarter" in words:
        count *= 0.25
    if duration["half"]:
        count += 0.5
    return count * _UNITS[duration["unit"].lower()]


def _without(text: str, match: re.Match[str]) -> str:
    """The text with the match cut out, and the spaces and commas around the cut tidied."""
    rest = f"{text[: match.start()].rstrip()} {text[match.end() :].lstrip()}"
    return re.sub(r"[\s,]+([?.!])", r"\1", rest).strip(" ,")


def say_ago(seconds: float) -> str:
    """An age in words, such as "3 minutes ago"."""
    if seconds < 2:
        return "just now"
    # The largest unit whose count rounds to two or more, so that the plural is always right.
    units = (("day", 86400), ("hour", 3600), ("minute", 60), ("second", 1))
    unit, size = next((unit, size) for unit, size in units if seconds >= 1.5 * size)
    return f"{round(seconds / size)} {unit}s ago"
