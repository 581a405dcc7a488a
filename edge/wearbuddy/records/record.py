"""The base of all records, and the rule for text that goes into one."""

from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from wearbuddy.errors import InputError, InvalidValue, first_problem

MAX_TEXT_CHARACTERS = 1000
_JOINERS = "\u200c\u200d"  # not printable, but part of words in some scripts, and of emoji


class Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class UserRecord(Record):
    """A record that users make themselves, so a mistake in it raises one of our errors."""

    def __init__(self, **fields: Any) -> None:
        try:
            super().__init__(**fields)
        except ValidationError as error:
            raise InvalidValue(f"{first_problem(error)}.") from error


def one_line(text: str) -> str:
    """The text with a single space in place of whatever cannot be printed."""
    printable = "".join(each if each.isprintable() or each in _JOINERS else " " for each in text)
    return " ".join(printable.split())


def clean_text(text: str, what: str = "question") -> str:
    """One line of printable text, of bounded length."""
    line = one_line(text)
    if not line:
        raise InputError(f"The {what} is empty.")
    if len(line) > MAX_TEXT_CHARACTERS:
        raise InputError(f"The {what} has {len(line)} characters. The limit is {MAX_TEXT_CHARACTERS}.")
    return line
