"""When a reminder falls due, and what becomes of it when it is moved, snoozed, skipped or done."""

import math
from collections.abc import Iterator
from datetime import datetime
from itertools import chain, count, takewhile
from typing import Any

from dateutil.rrule import DAILY, MONTHLY, WEEKLY, YEARLY, rrule

from wearbuddy.clock import in_zone, local, zone_name
from wearbuddy.errors import InputError
from wearbuddy.records.watches import DAY_SECONDS, Repeat, Watch, WatchChange
from wearbuddy.understanding.future import Future, falls_at, is_a_time, length_in, moved_to, names_a_day, read_future
from wearbuddy.understanding.periods import midnight

SNOOZE_SECONDS = 600.0
_FREQUENCIES = {"day": DAILY, "week": WEEKLY, "month": MONTHLY, "year": YEARLY}
_FURTHEST_SECONDS = 36525 * DAY_SECONDS
_EXAMPLES = 'Write "in 10 minutes", "8 pm", "tomorrow at 9" or 2030-05-02 14:00.'


class NoTimeToCome(InputError):
    """The words name no time that is still to come."""


def future_of(time: str | float, now: float, purpose: str = "") -> Future:
    """A time that was typed: words, an ISO date and time, or Unix seconds."""
    if not isinstance(time, str):
        return Future(time, wall_time=local(time).replace(tzinfo=None))
    try:
        moment = datetime.fromisoformat(time) if ":" in time else None
    except ValueError:
        moment = None
    if moment:
        return future_of(moment.replace(tzinfo=moment.tzinfo or local(now).tzinfo).timestamp(), now)
    future = read_future(time, now, purpose)
    if future is None:
        raise NoTimeToCome(f"{time!r} is not a time to come. {_EXAMPLES}")
    return future


def following(watch: Watch, after: float) -> float | None:
    """When it comes again. Missed times are passed over."""
    return next(_series(watch, after), None)


def times_named(watch: Watch, words: str, now: float) -> list[float]:
    """Those of its coming times that the words name, such as "tomorrow" or "7 am"."""
    if watch.due is None:
        return []
    return falls_at(words, chain([watch.due], _series(watch, watch.due)), now)


def changed(watch: Watch, change: WatchChange, now: float, *, has_just_rung: bool = False) -> Watch | None:
    """The watch as it is to be, or None if that ends it."""
    if watch.due and not watch.wall_time:  # an earlier release kept none, and a snooze would move the whole series
        with in_zone(watch.zone):
            watch = watch.model_copy(update={"wall_time": local(watch.due).replace(tzinfo=None)})
    if change.action == "done" and not (watch.due and watch.standing):
        return None
    if change.action == "snooze" and (watch.due or not watch.standing):
        return _due_at(watch, future_of(change.time or f"{change.seconds or SNOOZE_SECONDS:.0f} seconds", now), now)
    if watch.due is None:
        raise InputError("That one waits for a thing, so it has no time to change.")
    if change.action == "extend":
        seconds = change.seconds or (length_in(change.time) if isinstance(change.time, str) else None)
        if not seconds:
            raise InputError("Give the length to add, or a negative one to take off.")
        if watch.due + seconds <= now:
            raise InputError("It has less time left than that.")
        return _due_at(_in_place_of_its_next(watch), Future(watch.due + seconds), now).model_copy(
            update={"counts_down": watch.counts_down}
        )
    if change.action == "move":
        return _moved(watch, watch.due, change, now)
    if change.action == "done":  # which is of today's
        is_to_come = not has_just_rung and local(watch.due).date() == local(now).date()
        return _without(watch, [watch.due], whole_days=False) if is_to_come else watch
    days = times_named(watch, change.time, now) if isinstance(change.time, str) else [change.time or watch.due]
    if not days:
        raise InputError(f"It is not due {change.time}.")
    return _without(watch, days, whole_days=change.time is not None) if watch.standing else None


def _moved(watch: Watch, due: float, change: WatchChange, now: float) -> Watch:
    """A series moves as a whole, unless one day is named."""
    if change.time is None:
        raise InputError("Give the time to move it to.")
    new = (moved_to(change.time, due, now) if isinstance(change.time, str) else None) or future_of(change.time, now)
    if new.every:
        return _due_at(watch, new, now).model_copy(update=new.watch_fields() | {"skipped": ()})
    is_by_the_calendar = watch.standing and not watch.cooldown_seconds % DAY_SECONDS
    is_only_an_hour = isinstance(change.time, str) and is_a_time(change.time) and not names_a_day(change.time)
    if not (is_by_the_calendar and new.wall_time and (is_only_an_hour or midnight(new.wall) == midnight(due))):
        return _due_at(_in_place_of_its_next(watch), new, now)
    assert watch.wall_time is not None
    first = datetime.combine(watch.wall_time.date(), new.wall_time.time())
    series = watch.model_copy(update={"wall_time": first, "zone": zone_name()})
    next_time = following(series, max(now, midnight(due).timestamp() - 1)) or new.wall
    return _due_at(series, new._replace(wall=next_time), now)


def _in_place_of_its_next(watch: Watch) -> Watch:
    """A series whose next time is being moved, so that it does not also come when it was due."""
    if (
        not watch.due
        or watch.cooldown_seconds % DAY_SECONDS
        or (following(watch, watch.due - 1) or math.inf) > watch.due
    ):
        return watch
    with in_zone(watch.zone):
        return watch.model_copy(update={"skipped": (*watch.skipped, local(watch.due).date())})


def _due_at(watch: Watch, new: Future, now: float) -> Watch:
    if new.wall > now + _FURTHEST_SECONDS:
        raise InputError("That time is over a century away. Check its year.")
    if new.wall <= now:
        raise InputError("That time has passed. Give one that is still to come.")
    fields: dict[str, Any] = {"due": new.wall, "counts_down": new.wall_time is None, "ends": None}
    if watch.expires:
        fields["expires"] = max(watch.expires, new.wall)
    if watch.due is None:  # what was seen is told again by the clock
        fields |= {"kind": "time", "target": None, "say": watch.say or watch.target, "standing": False, "expires": None}
    return watch.model_copy(update=fields)


def _without(watch: Watch, walls: list[float], *, whole_days: bool) -> Watch | None:
    assert watch.due is not None
    with in_zone(watch.zone):
        days = {local(wall).date() for wall in walls} if whole_days else set()
        is_the_next = not whole_days or local(watch.due).date() in days
    skipping = watch.model_copy(update={"skipped": tuple(sorted(days.union(watch.skipped)))})
    due = following(skipping, watch.due) if is_the_next else watch.due
    return skipping.model_copy(update={"due": due, "ends": None}) if due else None


def _series(watch: Watch, after: float) -> Iterator[float]:
    """Its times after one. Those of the calendar keep their hour in its own zone, whatever the clocks do."""
    if not (watch.standing and watch.due):
        return
    with in_zone(watch.zone):
        due = local(watch.due)
    every = watch.cooldown_seconds
    if every % DAY_SECONDS:
        passed = max(round(after - watch.due, 2), 0) // every
        walls: Iterator[float] = (watch.due + (passed + step) * every for step in count(1))
    else:
        first = watch.wall_time.replace(tzinfo=due.tzinfo) if watch.wall_time else due
        repeat = watch.repeat or Repeat(unit="day", interval=int(every // DAY_SECONDS))
        walls = (moment.timestamp() for moment in _rule(repeat, watch.weekdays, first))
    for wall in takewhile(lambda wall: wall <= (watch.expires or math.inf), walls):
        if wall > after and datetime.fromtimestamp(wall, due.tzinfo).date() not in watch.skipped:
            yield wall


def _rule(repeat: Repeat, weekdays: tuple[int, ...] | None, first: datetime) -> rrule:
    days: dict[str, Any] = {"byweekday": weekdays}
    if repeat.nth:
        days = {"byweekday": weekdays or range(7), "bysetpos": repeat.nth}
    elif repeat.unit == "month" and first.day > 28 and not weekdays:  # a shorter month has it on its last day
        days = {"bymonthday": range(28, first.day + 1), "bysetpos": -1}
    return rrule(_FREQUENCIES[repeat.unit], first, repeat.interval, **days)
