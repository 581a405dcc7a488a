"""What to look for, and when."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

Order: TypeAlias = Literal["first", "last"]
Relation: TypeAlias = Literal["before", "after", "during"]


@dataclass(frozen=True)
class Thing:
    """`name` is the thing itself, `setting` the same with its surroundings, and `words` what notes would call it."""

    name: str = ""
    setting: str = ""
    words: tuple[str, ...] = ()


@dataclass(frozen=True)
class Timing:
    """`period` is in Unix seconds. `relation` says where to look from the moment at which `event` was seen."""

    period: tuple[float, float] | None = None
    order: Order | None = None
    relation: Relation | None = None
    event: Thing | None = None

    @property
    def bounded(self) -> bool:
        """Only a part of the memory is asked about."""
        return bool(self.period or self.relation)
