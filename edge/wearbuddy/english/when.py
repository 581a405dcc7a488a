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
_DAY_PARTS = {"morning": (0, 12), "afternoon": (12, 18), "evening": (17, 24), "night": (18, 30), None: (0, 24)}
_VAGUENESS = 0.4  # "ten minutes ago" covers six to fourteen


@dataclass(frozen=True)
class When:
    """`rest` is the question without its words about time. An `event` is a clause, to be found in memory."""

    rest: str
    period: tuple[float, float] | None = None
    order: Literal["first", "last"] | None = None
    relation: Literal["before", "after", "during"] | None = None
    event: str = ""


def read_when(question: str, now: float) -> When:
    """`now` is in Unix seconds. Days and hours are the machine's local ones."""
    rest, period = _take_period(question, now)
    relation: Literal["before", "after", "during"] | None = None
    event = ""
    clause = r",?\s*\b(?:just |right )?(before|after|when|while) (?=(?:I|we|the|that|my)\b)([^,?.!]+),?"
    if match := re.search(clause, rest, re.IGNORECASE):
        relation = "before" if match[1].lower() == "before" else "after" if match[1].lower() == "after" else "during"
        remainder = _without(rest, match)
        if len(remainder.split()) > 1:
            rest, event = remainder, match[2]
        else:
            relation = None
    order: Literal["first", "last"] | None = None
    if re.search(
        r"\b(first(?! aid| floor)|earliest|originally|initially|at the (start|beginning))\b", rest, re.IGNORECASE
    ):
        order = "first"
    elif re.search(
        r"\b(last|latest|recently|leave|left(?= (it|them|my|the))|put|just)\b|^where (is|are)\b", rest, re.IGNORECASE
    ):
        order = "last"
    return When(rest, period, order, relation, event)


def _take_period(text: str, now: float) -> tuple[str, tuple[float, float] | None]:
    def find(pattern: str) -> re.Match[str] | None:
        return re.search(pattern, text, re.IGNORECASE)

    if match := find(rf"\b(?:in|over|during|within|for) the (?:last|past) {_DURATION}"):
        return _without(text, match), (now - _seconds(match), now)
    if (match := find(rf"(?:about |around )?{_DURATION} (?:ago|earlier|back)\b")) and match["amount"].strip():
        ago = _seconds(match)
        margin = max(_VAGUENESS * ago, 5.0)
        return _without(text, match), (now - ago - margin, now - ago + margin)
    if match := find(r"\b(just now|a moment ago|moments ago)\b"):
        return _without(text, match), (now - 60, now)

    midnight = datetime.fromtimestamp(now).replace(hour=0, minute=0, second=0, microsecond=0)
    period = None
    if match := find(
        r"\b(?:earlier )?(?:(this|yesterday|last(?= night)) (morning|afternoon|evening|night)|today|yesterday)\b"
    ):
        midnight -= timedelta(days=bool(re.search("yesterday|last", match[0].lower())))
        start, end = _DAY_PARTS[match[2] and match[2].lower()]
        text, period = _without(text, match), (_at(midnight, start), _at(midnight, end))
    clock = (
        r"\b(?:at|around|about) (?=\d\d?(?::\d\d| ?[ap]\.?m\b| o'clock))(\d\d?)(?::(\d\d))? ?(?:([ap])\.?m\b|o'clock)?"
    )
    if (match := find(clock)) and int(match[1]) < 24:
        hour = int(match[1]) + int(match[2] or 0) / 60
        hours = [hour % 12 + 12 * (match[3].lower() == "p")] if match[3] else [hour, hour + 12][: 1 + (hour < 12)]
        # The latest such time that has passed, within the day that was named.
        times = [_at(midnight, option - back) for back in ((0,) if period else (24, 0)) for option in hours]
        fitting = [time for time in times if time <= now and (not period or period[0] <= time <= period[1])]
        time = max(fitting, default=times[0])
        text, period = _without(text, match), (time - 1200, time + 1200)
    return text, period


def _at(midnight: datetime, hours: float) -> float:
    return (midnight + timedelta(hours=hours)).timestamp()


def _seconds(match: re.Match[str]) -> float:
    words = re.split(r"[ -]+", match["amount"].lower().strip())
    counts = [
        NUMBERS.get(word) or float(word) for word in words if word not in ("a", "an", "of", "half", "quarter", "")
    ]
    fraction = 0.5 if "half" in words else 0.25 if "quarter" in words else 1.0
    return ((sum(counts) or 1.0) * fraction + 0.5 * bool(match["half"])) * _UNITS[match["unit"].lower()]


def _without(text: str, match: re.Match[str]) -> str:
    rest = f"{text[: match.start()].rstrip()} {text[match.end() :].lstrip()}"
    return re.sub(r"[\s,]+([?.!])", r"\1", rest).strip(" ,")


def say_ago(seconds: float) -> str:
    if seconds < 2:
        return "just now"
    unit, size = next(
        (unit, size)
        for unit, size in (("day", 86400), ("hour", 3600), ("minute", 60), ("second", 1))
        if seconds >= 1.5 * size
    )
    return f"{round(seconds / size)} {unit}s ago"
