"""When a reminder is due, and what it is of, from the words before and after the asking."""

import re
from typing import Any, NamedTuple

from wearbuddy.language import weekdays, words
from wearbuddy.language.conditions import trimmed
from wearbuddy.language.future import MONTHS, Future, read_future

_LONGEST_TIME = 14  # words
_CONNECTING = r"^\W*(?:(?:to|that|about|of|for|please|then|just|and|so)\b\W*)*"
_COMPLETES_A_TIME = r"(?:at|on|every|each|daily|tomorrow|tonight)\b"
# Beside a time, these show that more of it was said than was understood.
_OF_THE_CALENDAR = (
    rf"(?:every|each|other|except|{weekdays.ONE}|weeks?|months?|years?|{'|'.join(MONTHS)}|\d+(?:st|nd|rd|th)"
    r"|(?:twenty-|thirty-)?(?:first|second|third|fourth|fifth|sixth|seventh|eighth|ninth)"
    r"|tenth|eleventh|twelfth|\w+teenth|twentieth|thirtieth)"
)
# Left over in the task, these show that it was to repeat in a way that was not understood.
_REPEATING = (
    r"\b(?:every|each|alternate)(?: \w+){0,3} (?:\w*day|hour|morning|night|week|fortnight|month|year)s?\b"
    r"|\b(?:once|twice|times) (?:an?|per) (?:hour|day|week|month|year)\b"
    r"|^\W*(?:hourly|weekly|fortnightly|monthly|yearly)\b|\b(?:hourly|weekly|fortnightly|monthly|yearly)$"
)
_PARTS_OF_THE_DAY = ("morning", "afternoon", "evening", "night")
_LINKS = frozenset("on the of in next this and".split())


class _Run(NamedTuple):
    """Words that say a time, by their places."""

    start: int
    end: int


def read_reminder(before: str, after: str, now: float, *, early: bool) -> dict[str, Any] | None:
    """The fields of a `Wish`. None if no time is said, or one that is only partly understood.

    The time next to the asking counts, since the task may have one of its own: "at 6, to book a table for 4".
    """
    opening = before.replace(",", " ").split()
    parts = [*opening, *after.replace(",", " ").split()]
    runs = _times_in(parts, now)
    if not runs:
        return None
    beside = [run for run in runs if run.start <= len(opening) <= run.end]
    chosen = beside[:1] or runs[-1:]

    def said(some: list[_Run]) -> str:
        return " ".join(word for run in some for word in parts[run.start : run.end])

    for run in runs:
        completes = run not in chosen and re.match(_COMPLETES_A_TIME, said([run]), re.IGNORECASE)
        if completes and read_future(said([*chosen, run]), now):
            chosen.append(run)
    future = read_future(said(chosen), now, early=early)
    if future is None or any(_is_cut_short(run, parts) or _has_a_twin(run, runs, parts) for run in chosen):
        return None
    rest = [word for place, word in enumerate(parts) if not any(run.start <= place < run.end for run in chosen)]
    task = " ".join(rest)
    return None if re.search(_REPEATING, task, re.IGNORECASE) else _fields(future, task)


def task_in(text: str) -> str | None:
    """What to remind the wearer of, if the rest of a request says anything."""
    text = re.sub(_CONNECTING, "", text, flags=re.IGNORECASE)
    task = trimmed(re.sub(r"(?i)\b(?:can|could|will|would) you\b|\bthen\W*$", " ", text))
    says_something = set(task.lower().split()) - words.FUNCTION_WORDS - {"set", "start"}
    return " ".join(task.split()) if says_something else None


def _times_in(parts: list[str], now: float) -> list[_Run]:
    """The runs of words that say a time. Each is as long as it can be."""
    runs: list[_Run] = []
    for start in range(len(parts)):
        if runs and start < runs[-1].end:
            continue
        for end in range(min(len(parts), start + _LONGEST_TIME), start, -1):
            time = " ".join(parts[start:end])
            if not _says_too_little(time.lower()) and read_future(time, now):
                runs.append(_Run(start, end))
                break
    return runs


def _says_too_little(time: str) -> bool:
    """A number by itself may count pills, "evening" may be parents' evening, and "weekend" what to pack for."""
    if time.split()[0] == "weekend":
        return True
    return " " not in time and (words.is_number(time) or time.removesuffix("s") in _PARTS_OF_THE_DAY)


def _has_a_twin(run: _Run, runs: list[_Run], parts: list[str]) -> bool:
    """Such as "at 8" in "at 8 and at 9", which one reminder cannot keep."""
    between = [parts[run.end : other.start] + parts[other.end : run.start] for other in runs]
    return any(each in (["and"], ["or"]) for each in between)


def _is_cut_short(run: _Run, parts: list[str]) -> bool:
    """Such as "at 8" in "every other day at 8"."""
    sides = reversed(parts[: run.start]), parts[run.end :]
    neighbours = [next((word for word in side if word.lower() not in _LINKS), "") for side in sides]
    return any(re.fullmatch(_OF_THE_CALENDAR, word, re.IGNORECASE) for word in neighbours)


def _fields(future: Future, task: str) -> dict[str, Any]:
    repeating = {"standing": True, "cooldown_seconds": future.every} if future.every else {}
    return {"kind": "time", "due": future.wall, "weekdays": future.weekdays, "say": task_in(task), **repeating}
