"""Numbers as tables write them. Whether a comma is a decimal mark is a matter of the whole table."""

import math
import re
from collections.abc import Iterable
from typing import TypeAlias

Numeral: TypeAlias = str | float

_PLAIN = str.maketrans({"\u2212": "-"} | dict.fromkeys(" '\u2019\u00a0\u202f", ""))
_NUMBER = re.compile(r"[-+]?(\d+|[1-9]\d{0,2}([.,]\d{3})+|(?=[.,]\d))([.,]\d*)?(e[-+]?\d+)?", re.ASCII)
_EITHER_WAY = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_MISSING = ("nan", "na", "n/a", "#n/a", "null", "none", "-", "inf", "-inf")
_OTHER_MARK = {".": ",", ",": "."}


def as_numeral(value: object) -> Numeral | None:
    """A cell as `to_number` takes it, or None if it is no number. One that stands for a missing value is NaN."""
    if isinstance(value, float):
        return value
    text = str(value).translate(_PLAIN).lower()
    if text in _MISSING:
        return math.nan
    return text if _NUMBER.fullmatch(text) else None


def usual_mark(numerals: Iterable[Numeral]) -> str | None:
    """A table's decimal mark, or None if its numerals do not show one."""
    marks = {_decimal_mark(numeral) for numeral in numerals if isinstance(numeral, str)} - {None}
    return marks.pop() if len(marks) == 1 else None


def is_ambiguous(numeral: Numeral) -> bool:
    """Whether it is like 1,200, which may be a thousand times as much as it seems."""
    return isinstance(numeral, str) and bool(_EITHER_WAY.fullmatch(numeral))


def to_number(numeral: Numeral, usual: str | None = None, *, is_grouped: bool = False) -> float:
    """An ambiguous numeral is read by the `usual` decimal mark or, without one, as `is_grouped` says."""
    if not isinstance(numeral, str):
        return numeral
    separator = "," if "," in numeral else "."
    mark = _decimal_mark(numeral) or usual or (_OTHER_MARK[separator] if is_grouped else separator)
    return float(numeral.replace(_OTHER_MARK[mark], "").replace(mark, "."))


def _decimal_mark(numeral: str) -> str | None:
    place = max(numeral.rfind("."), numeral.rfind(","))
    if place < 0 or is_ambiguous(numeral):
        return None
    last = numeral[place]
    return last if numeral.count(last) == 1 else _OTHER_MARK[last]
