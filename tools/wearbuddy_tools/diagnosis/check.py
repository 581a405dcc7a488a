"""One line of the doctor's findings."""

from typing import Literal, NamedTuple


class Check(NamedTuple):
    name: str
    status: Literal["ok", "warn", "fail"]
    found: str
    remedy: str = ""
