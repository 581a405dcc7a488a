"""What to look for, and when."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

Order: TypeAlias = Literal["first", "last"]
Relation: TypeAlias = Literal["before", "after", "during"]


@dataclass(frozen=True)
class Thing:
    """`name` is the thing itself, `setting` the same with its surroundings, and `words` what notes would call it."""

    name: str = ""
    setting: str = ""
    words: tuple[str, ...] = ()
    is_an_action: bool = False  # no thing was named, so the name is what was done, such as "get home"
    is_in_use: bool = False  # the frames that show it best are not those in which something is taken from it


class Period(NamedTuple):
    """In Unix seconds. `said` tells the wearer what was understood, such as "between 14:00 and 15:00 today"."""

    start: float
    end: float
    said: str


@dataclass(frozen=True)
class Timing:
    """`relation` says where to look from the time at which `event` was seen, or else from `moment`."""

    period: Period | None = None
    order: Order | None = None
    relation: Relation | None = None
    event: Thing | None = None
    moment: float | None = None  # of what an earlier answer told of

    @property
    def bounded(self) -> bool:
        """Only a part of the memory is asked about."""
        return bool(self.period or self.relation)
