"""Records from JSON Lines, JSON or CSV, told apart by their contents."""

import csv
import io
import json
import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from wearbuddy.errors import InputError, first_problem
from wearbuddy.files.text import read_text

_Record = TypeVar("_Record")
_DELIMITERS = ",;\t|"
_END = "\x1a"  # a last line, which a quotation that is never closed swallows
_HEADER_WITHIN = 20  # lines, to allow for a title above it
_BETWEEN_RECORDS = re.compile(r"[\s,\ufeff]*")


@dataclass(frozen=True)
class Row:
    """Field names are in lower case, and empty fields are left out."""

    line: int
    fields: dict[str, Any]


def read_table(path: Path, key_columns: Collection[str], convert: Callable[[dict[str, Any]], _Record]) -> list[_Record]:
    """Converts each record. A CSV file's header is its first row that names one of `key_columns`."""
    text = read_text(path)
    is_json = re.match(r'\s*(\{|\[\s*([\[\]{"\d]|$))', text)
    records = []
    for row in _json_rows(path, text) if is_json else _csv_rows(path, text, key_columns):
        try:
            records.append(convert(row.fields))
        except ValidationError as error:
            raise InputError(f"{path}, line {row.line}: {first_problem(error)}.") from error
        except InputError as error:
            raise InputError(f"{path}, line {row.line}: {error}") from error
    if not records:
        raise InputError(f"{path} holds no records.")
    return records


def _name(field: str) -> str:
    return re.sub(r"[\s-]+", "_", field.strip().strip("\ufeff").lower())


def _row(line: int, fields: dict[str, Any]) -> Row:
    return Row(line, {_name(name): value for name, value in fields.items() if value is not None and value != ""})


def _json_rows(path: Path, text: str) -> Iterator[Row]:
    """Objects in a row, whether on lines of their own or in a list."""
    decoder, position, line, in_list = json.JSONDecoder(), 0, 1, False
    while True:
        gap = _BETWEEN_RECORDS.match(text, position)
        assert gap is not None
        start, line = gap.end(), line + gap[0].count("\n")
        if start == len(text):
            if in_list:
                raise InputError(f"{path}, line {line}: the list is never closed. Is the file complete?")
            return
        if text[start] == ("]" if in_list else "["):
            position, in_list = start + 1, not in_list
            continue
        try:
            value, position = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise InputError(
                f"{path}, line {min(error.lineno, text.rstrip().count(chr(10)) + 1)}: not JSON: {error.msg}."
            ) from error
        except (RecursionError, ValueError) as error:
            raise InputError(f"{path}, line {line}: a value is too long or too deeply nested.") from error
        for record in _unwrapped(value):
            if not isinstance(record, dict):
                raise InputError(f"{path}, line {line}: expected an object with named fields.")
            yield _row(line, record)
        line += text.count("\n", start, position)


def _unwrapped(value: Any) -> list[Any]:
    """The records of {"questions": [...]} and the like, or else the value itself."""
    if isinstance(value, dict) and len(value) == 1 and isinstance(inner := next(iter(value.values())), list):
        return inner
    return [value]


def _csv_rows(path: Path, text: str, key_columns: Collection[str]) -> Iterator[Row]:
    if not text.strip():
        return
    lines = text.split("\n")
    above, delimiter, header = _find_header(path, lines, key_columns)
    if repeated := next((name for name in header if name and header.count(name) > 1), None):
        raise InputError(f"{path}, line {above}: the column {repeated!r} appears twice.")
    body = io.StringIO("\n".join([*lines[above:], _END]))
    reader, line = csv.reader(body, delimiter=delimiter, skipinitialspace=True), above + 1
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            if cells and cells[-1].endswith(f"\n{_END}"):
                raise csv.Error("a quotation mark is never closed")
            if any(cells[len(header) :]):
                raise csv.Error(f"more values than columns. Put quotes around a value that holds {delimiter!r}")
            if any(cells) and cells != [_END] and list(map(_name, cells)) != header:
                yield _row(line, dict(zip(header, cells, strict=False)))
            line = above + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {line}: {error}.") from error


def _find_header(path: Path, lines: list[str], key_columns: Collection[str]) -> tuple[int, str, list[str]]:
    found = [
        (number, delimiter, names)
        for number, line in enumerate(lines[:_HEADER_WITHIN], 1)
        for delimiter in _DELIMITERS
        for names in [
            list(map(_name, next(csv.reader([line[:65536]], delimiter=delimiter, skipinitialspace=True), [])))
        ]
        if any(name in key_columns for name in names)
    ]
    if not found:
        raise InputError(f"{path}, line 1: expected JSON, or a CSV header with a column {next(iter(key_columns))!r}.")
    # A title can be a column's name too, but it stands alone.
    return min(found, key=lambda header: (sum(map(bool, header[2])) < 2, header[0]))


def to_number(value: object, name: str) -> float:
    """With a decimal point or a decimal comma."""
    try:
        return float(str(value).replace("\u2212", "-").replace(",", "."))
    except ValueError as error:
        raise InputError(f"{name} is {value!r}, which is not a number.") from error
