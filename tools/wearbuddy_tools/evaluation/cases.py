"""A timed question about a video, with its label."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator

from wearbuddy.records.answers import Question
from wearbuddy.records.record import Record
from wearbuddy.sources.questions import from_json_cell, to_list

Texts = Annotated[list[str], BeforeValidator(to_list)]


class Label(Record):
    category: Annotated[str, BeforeValidator(lambda name: str(name).strip().lower())] | None = None
    answers: Texts = []
    accept: Texts = []
    reject: Texts = []
    evidence: Annotated[list[tuple[float, float]], BeforeValidator(from_json_cell)] = []
    base: Annotated[str, BeforeValidator(str)] | None = None

    def has_evidence_among(self, times: Iterable[float]) -> bool:
        return any(start <= t <= end for t in times for start, end in self.evidence)


@dataclass(frozen=True)
class Case:
    video: Path
    question: Question
    label: Label
