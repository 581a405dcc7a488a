"""A request about watches, understood."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from wearbuddy.records.watches import Wish

Sort: TypeAlias = Literal["any", "reminder", "timer", "alarm"]


@dataclass(frozen=True)
class WatchRequest:
    """To `add`, it has a `wish`, or else says what it `lacks`.

    To `cancel`, it has a `topic`, a `time` in words, or only the `sort` of watch, of which it may mean `everything`.
    One that `spares` its topic means all the others.
    It `silences` if it may only want a ringing stopped, and is of `one_day` if it cannot mean all the days of a series.
    """

    action: Literal["add", "list", "cancel"]
    wish: Wish | None = None
    lacks: Literal["a time", "a thing", "one or the other"] | None = None
    topic: tuple[str, ...] = ()
    time: str = ""
    sort: Sort = "any"
    everything: bool = False
    spares: bool = False
    silences: bool = False
    one_day: bool = False
