"""An account of a period in words: where the wearer was from when, what they did there, and what they saw."""

from collections.abc import Sequence
from typing import NamedTuple

from wearbuddy.language.phrasing import main_thing
from wearbuddy.language.time_phrasing import say_clock, say_day

_THINGS = 4  # in a whole account, though each stay may name one


class Stay(NamedTuple):
    """A time spent in one place. The `place` and the `activity` are "" if the frames do not show them."""

    start: float
    place: str
    activity: str
    captions: tuple[str, ...]


def account_of(stays: Sequence[Stay], now: float) -> str:
    """Empty if nothing is known of any stay."""
    told = []
    day = "today"
    clock = ""
    for stay in stays:
        news = _news_of(stay, max(1, _THINGS // len(stays)))
        if not news:
            continue
        own_day = say_day(stay.start, now)
        own_clock = say_clock(stay.start)
        if own_day != day:
            told.append(f"From {own_clock} {own_day} you {news}.")
        elif own_clock != clock:
            told.append(f"From {own_clock} you {news}.")
        else:
            told.append(f"Then you {news}.")
        day = own_day
        clock = own_clock
    return " ".join(told)


def _news_of(stay: Stay, most_things: int) -> str:
    things = list(dict.fromkeys(filter(None, map(main_thing, stay.captions))))[:most_things]
    being = ", ".join(filter(None, (stay.place, stay.activity)))
    parts = [f"were {being}"] if being else []
    if things:
        parts.append(f"saw {', then '.join(things)}")
    return ", and ".join(parts)
