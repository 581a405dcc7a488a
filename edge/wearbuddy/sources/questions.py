"""Timed questions. Labels in the same file are for the scorer, and are not read here."""

import ast
import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from wearbuddy.errors import InputError
from wearbuddy.files.table import read_table
from wearbuddy.records.answers import Question

_QUOTED = r"'(?:[^'\\]|\\.)*'" + r'|"(?:[^"\\]|\\.)*"'
_PRINTED_LIST = re.compile(rf"\[(?:(?:{_QUOTED})[\s,]*)+\]")


def from_json_cell(value: object) -> object:
    """Decodes a table's cell that holds a list or an object as JSON. Any other value is returned as it is."""
    if isinstance(value, str) and value.startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value


def to_list(value: object) -> list[str]:
    """Reads a list of texts. A table's cell may write it as JSON, as Python prints it, or with | between them."""
    value = from_json_cell(value)
    if isinstance(value, str) and _PRINTED_LIST.fullmatch(value):
        with suppress(ValueError, SyntaxError):
            value = [ast.literal_eval(item) for item in re.findall(_QUOTED, value)]
    items = value if isinstance(value, list) else str(value).split("|")
    return [str(item).strip() for item in items]


def to_question(fields: dict[str, Any]) -> Question:
    """The question in one record of a table."""
    for required in ("question", "at"):
        if required not in fields:
            raise InputError(f"there is no {required!r}. Each question needs `at` (a time) and `question`.")
    choices = tuple(to_list(fields.get("choices", fields.get("options", []))))
    return Question(id=fields.get("id"), at=fields["at"], question=fields["question"], choices=choices)


def read_questions(path: Path) -> list[Question]:
    """Reads the questions of a CSV, JSON or JSON Lines file, in its order. No two may have the same id."""
    seen: set[str] = set()

    def convert(fields: dict[str, Any]) -> Question:
        question = to_question(fields)
        if question.id is None:
            return question
        if str(question.id) in seen:
            raise InputError(f"the id {question.id!r} is used twice. Give each question its own.")
        seen.add(str(question.id))
        return question

    return read_table(path, ["question"], convert)
