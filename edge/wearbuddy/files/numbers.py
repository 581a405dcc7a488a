"""Numbers as tables write them. Whether a comma is a decimal mark is a matter of the whole table."""

import math
import re
from collections.abc import Sequence

from wearbuddy.errors import InputError

_PLAIN = str.maketrans({"\u2212": "-"} | dict.fromkeys(" '\u2019\u00a0\u202f", ""))
_NUMBER = re.compile(r"[-+]?(\d+|[1-9]\d{0,2}([.,]\d{3})+|(?=[.,]\d))([.,]\d*)?(e[-+]?\d+)?", re.ASCII)
_EITHER_WAY = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_MISSING = ("nan", "na", "n/a", "#n/a", "null", "none", "-", "inf", "-inf")
_OTHER_MARK = {".": ",", ",": "."}


def as_numeral(value: object) -> str | float | None:
    """A cell as `to_numbers` takes it, or None if it is no number. One that stands for a missing value is NaN."""
    if isinstance(value, float):
        return value
    text = str(value).translate(_PLAIN).lower()
    if text in _MISSING:
        return math.nan
    return text if _NUMBER.fullmatch(text) else None


def to_numbers(cells: Sequence[str | float]) -> list[float]:
    """Reads a table's numerals. 1,200 is read by the decimal mark that the others use."""
    marks = {_decimal_mark(cell) for cell in cells if isinstance(cell, str)} - {None}
    usual = marks.pop() if len(marks) == 1 else None
    return [_to_number(cell, usual) if isinstance(cell, str) else cell for cell in cells]


def to_ungrouped_number(numeral: str | float) -> float:
    """For a value that is too small for a separator of thousands, so that 1,000 is one."""
    return _to_number(numeral, "," if "," in numeral else ".") if isinstance(numeral, str) else numeral


def _decimal_mark(numeral: str) -> str | None:
    """None if the numeral does not show which it is."""
    place = max(numeral.rfind("."), numeral.rfind(","))
    if place < 0 or _EITHER_WAY.fullmatch(numeral):
        return None
    last = numeral[place]
    return last if numeral.count(last) == 1 else _OTHER_MARK[last]


def _to_number(numeral: str, usual: str | None) -> float:
    mark = _decimal_mark(numeral) or usual
    if mark is None and "," in numeral:
        raise InputError(
            f"{numeral} could be {numeral.replace(',', '')} or {numeral.replace(',', '.')}. Write it as one of those."
        )
    mark = mark or "."
    return float(numeral.replace(_OTHER_MARK[mark], "").replace(mark, "."))
