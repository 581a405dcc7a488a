"""Reading a file or a folder of timed questions, with their labels."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

from wearbuddy.errors import InputError
from wearbuddy.files.table import Row, convert_rows, read_table
from wearbuddy.sources.questions import to_question
from wearbuddy_models.errors import NotInstalled
from wearbuddy_tools.evaluation.benchmark_layouts import LAYOUTS
from wearbuddy_tools.evaluation.cases import Case, Label
from wearbuddy_tools.evaluation.videos import Videos

log = logging.getLogger(__name__)


def read_cases(path: Path, place: Path | None) -> list[Case]:
    """A folder stands for each of its question files that has a video of the same name."""
    if path.is_dir():
        videos = Videos(place if place and place.is_dir() else None, path / "any")
        files = [
            file
            for file in sorted(path.iterdir())
            if file.suffix in (".jsonl", ".json", ".csv") and videos.get(file.stem)
        ]
        if not files:
            raise InputError(
                f"No question file in {path} has a video of the same name. Say where they are with --videos."
            )
        return [case for file in files for case in read_cases(file, place)]
    videos = Videos(place, path)

    def convert(fields: dict[str, Any]) -> list[Case]:
        for mark, read in LAYOUTS.items():
            if mark in fields:
                return read(fields, videos)
        return [Case(videos.find(fields.get("video"), path.stem), to_question(fields), Label.model_validate(fields))]

    if path.suffix.lower() == ".parquet":
        by_row = convert_rows(path, _parquet_rows(path), convert)
    else:
        by_row = read_table(path, ["question"], convert)
    if not any(by_row):
        raise InputError(f"{path} holds no questions. Requests to speak up later cannot be marked.")
    if not all(by_row):
        log.warning("%d records of %s hold no question to mark, and are left out.", by_row.count([]), path)
    cases = [case for cases in by_row for case in cases]
    return _with_earlier_bases([_with_id(case, number) for number, case in enumerate(cases, 1)])


def _parquet_rows(path: Path) -> list[Row]:
    try:
        from pyarrow import ArrowException, parquet
    except ImportError as error:
        raise NotInstalled("Parquet needs the bench extra. Run `make install EXTRAS=bench`.") from error
    try:
        records = parquet.read_table(path).to_pylist()
    except (ArrowException, OSError) as error:
        raise InputError(f"{path} cannot be read as Parquet: {error}") from error
    return [Row.of(number, record) for number, record in enumerate(records, 1)]


def _with_id(case: Case, number: int) -> Case:
    return (
        case
        if case.question.id is not None
        else replace(case, question=case.question.model_copy(update={"id": str(number)}))
    )


def _with_earlier_bases(cases: list[Case]) -> list[Case]:
    """BuddyVQA's links often point both ways. Only the later question is a follow-up."""
    order = {(case.video, str(case.question.id)): (case.question.at, place) for place, case in enumerate(cases)}
    return [
        replace(case, label=case.label.model_copy(update={"base": None}))
        if order.get((case.video, case.label.base or ""), (-1, -1)) >= (case.question.at, place)
        else case
        for place, case in enumerate(cases)
    ]
