"""Timed questions with their labels: our own records, and BuddyVQA's, RVS's and Video-MME's annotation files."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator

from wearbuddy.errors import InputError
from wearbuddy.files.table import read_table
from wearbuddy.records.answers import Question
from wearbuddy.records.record import Record
from wearbuddy.sources.questions import from_json_cell, to_list, to_question
from wearbuddy.sources.recording import open_recording, probe

VIDEO_SUFFIXES = (".mp4", ".mov", ".mkv", ".webm", ".avi", ".m4v", ".ts")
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


class Videos:
    """Finds a video by its path or its id: in the place given, else beside the questions or in ../clips."""

    def __init__(self, place: Path | None, questions: Path) -> None:
        self._place = place
        self._folders = [place] if place else [questions.parent, questions.resolve().parent.parent / "clips"]

    @cached_property
    def _by_id(self) -> dict[str, Path]:
        found = [path for folder in self._folders for path in sorted(folder.glob("**/*" if self._place else "*"))]
        return {path.stem: path for path in reversed(found) if path.suffix.lower() in VIDEO_SUFFIXES}

    def get(self, *names: object) -> Path | None:
        if self._place and not self._place.is_dir():
            return self._place
        ids = [id_ for name in names if name for id_ in (str(name), Path(str(name)).stem)]
        return next((self._by_id[id_] for id_ in ids if id_ in self._by_id), None)

    def find(self, *names: object) -> Path:
        if (path := self.get(*names)) is None:
            places = " or ".join(map(str, self._folders))
            raise InputError(
                f"there is no video {next(filter(None, names), '')!r} in {places}. Say where it is with --videos."
            )
        return path


def videos_in(path: Path) -> list[Path]:
    videos = (
        sorted(each for each in path.iterdir() if each.suffix.lower() in VIDEO_SUFFIXES) if path.is_dir() else [path]
    )
    if not videos:
        raise InputError(f"{path} holds no videos ({', '.join(VIDEO_SUFFIXES)}).")
    return videos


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
        if "conversations" in fields:
            return _conversations(fields, videos)
        if "vid" in fields:
            return [_buddy_vqa(fields, videos)]
        return [Case(videos.find(fields.get("video"), path.stem), to_question(fields), Label.model_validate(fields))]

    cases = [case for cases in read_table(path, ["question"], convert) for case in cases]
    return _with_earlier_bases([_with_id(case, number) for number, case in enumerate(cases, 1)])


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


def _buddy_vqa(fields: dict[str, Any], videos: Videos) -> Case:
    times = re.findall(r"[\d:.]+", str(fields.get("timestamp", "")))
    if not times:
        raise InputError('there is no `timestamp`, such as "[00:32, 00:47]".')
    link = fields.get("correlation", fields.get("chained"))
    label = Label.model_validate(fields | {"base": None if str(link).lower() == "none" else link})
    return Case(videos.find(fields["vid"]), to_question(fields | {"id": fields.get("qid"), "at": times[-1]}), label)


def _conversations(fields: dict[str, Any], videos: Videos) -> list[Case]:
    video, turns = videos.find(fields.get("video_id"), fields.get("video_path")), fields["conversations"]
    if not isinstance(turns, list) or not all(isinstance(turn, dict) for turn in turns):
        raise InputError("`conversations` should be a list of objects.")
    end = fields.get("duration")
    if not isinstance(end, int | float) and any("end_time" not in turn for turn in turns):
        end = probe(open_recording(video), 1).seconds
    cases = []
    for turn in turns:
        lettered = to_list(turn.get("choices", []))
        choices = [re.sub(r"^\(?[A-Z][.)]\s+", "", choice) for choice in lettered]
        names = dict(zip(lettered, choices, strict=True)) | {chr(65 + n): choice for n, choice in enumerate(choices)}
        answers = [names.get(str(turn["answer"]), str(turn["answer"]))] if "answer" in turn else []
        question = to_question(
            {"at": turn.get("end_time", end), "choices": choices} | {k: turn[k] for k in turn.keys() & {"question"}}
        )
        cases.append(Case(video, question, Label(category=turn.get("question_type"), answers=answers)))
    return cases
