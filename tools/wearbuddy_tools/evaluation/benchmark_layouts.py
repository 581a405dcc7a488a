"""Other benchmarks' annotations, as their makers lay them out. Each function reads one record."""

import logging
import re
from collections.abc import Callable
from pathlib import Path
from string import ascii_uppercase
from typing import Any, TypeAlias

from wearbuddy.errors import InputError
from wearbuddy.records.record import one_line
from wearbuddy.sources.questions import to_list, to_question
from wearbuddy_tools.evaluation.cases import Case, Label
from wearbuddy_tools.evaluation.videos import Videos

log = logging.getLogger(__name__)

Fields: TypeAlias = dict[str, Any]

_LETTERED = re.compile(r"\(?([A-Z])[.):]\s*(?:\1\.\s*)?(\S.*)")  # some have their letter twice
_NO_OR_YES = ["No", "Yes"]


def _buddy_vqa(fields: Fields, videos: Videos) -> list[Case]:
    times = re.findall(r"[\d:.]+", str(fields.get("timestamp", "")))
    if not times:
        raise InputError('there is no `timestamp`, such as "[00:32, 00:47]".')
    link = str(fields.get("correlation", fields.get("chained"))).removesuffix(".0")
    # A link is the number at the end of the other question's id.
    base = re.sub(r"\d+$", "", str(fields.get("qid", ""))) + link if link.isdecimal() else link
    label = Label.model_validate(fields | {"base": None if link.lower() == "none" else base})
    return [Case(videos.find(fields["vid"]), to_question(fields | {"id": fields.get("qid"), "at": times[-1]}), label)]


def _conversations(fields: Fields, videos: Videos) -> list[Case]:
    """RVS, and other benchmarks as they are packaged with it."""
    video = videos.find(fields.get("video_id"), fields.get("video_path"))

    def asked_at(turn: Fields) -> object:
        if "end_time" in turn:
            return turn["end_time"]
        duration = fields.get("duration")
        return duration if isinstance(duration, int | float) else videos.end_of(video)

    return [_case(video, asked_at(turn), turn) for turn in _objects(fields, "conversations")]


def _video_mme(fields: Fields, videos: Videos) -> list[Case]:
    video = videos.find(fields["videoid"], fields.get("video_id"))
    rows = _objects(fields, "questions") if "questions" in fields else [fields]
    return [_case(video, videos.end_of(video), row | {"id": row.get("question_id")}) for row in rows]


def _streaming_bench(fields: Fields, videos: Videos) -> list[Case]:
    """Its proactive task is left out, as that asks for an alert. So are the few rows that it has mistyped."""
    video = videos.find(fields.get("video_path"), fields.get("video_id"))
    cases = []
    for row in _objects(fields, "questions"):
        if "ground_truth_output" in row:
            continue
        at = row.get("time_stamp") or videos.end_of(video)
        try:
            cases.append(_case(video, at, row))
        except InputError as error:
            log.warning("%r, about %s, is left out: %s", row.get("question"), video.name, error)
    return cases


def _streaming_bench_table(fields: Fields, videos: Videos) -> list[Case]:
    """In its CSV files, a question's id names the folder of its video, as in "Counting_sample_7_2"."""
    folders = re.sub(r"_(sample_\d+)_\d+$", r"/\1", str(fields.get("question_id")))
    return _streaming_bench({"video_path": f"{folders}/video.mp4", "questions": [fields]}, videos)


def _ovo_bench(fields: Fields, videos: Videos) -> list[Case]:
    """Its `answer` is often worded otherwise than the right option, whose place is `gt`."""
    options = to_list(fields.get("options", []))
    row = fields | {"answer": _picked(options, fields["gt"], "gt")} if "gt" in fields else fields
    return [_case(videos.find(fields.get("video")), fields["realtime"], row)]


def _ovo_bench_forward(fields: Fields, videos: Videos) -> list[Case]:
    """Its forward tasks ask the same at several moments, and leave the wording to whoever runs them."""

    def row_for(test: Fields) -> Fields:
        if "count" in test:
            question = f"How many times so far has someone been {fields.get('activity')}?"
            return {"question": question, "answer": test["count"]}
        if "step" in test:
            question = f"Is this what is being done now: {test['step']}?"
        else:
            question = f"Has enough been seen to answer this: {fields.get('question')}"
        return {"question": question, "options": _NO_OR_YES, "answer": _picked(_NO_OR_YES, test.get("type"), "type")}

    video = videos.find(fields.get("video"))
    task = {"task": fields.get("task")}
    return [_case(video, test.get("realtime"), row_for(test) | task) for test in _objects(fields, "test_info")]


# By a field that marks the layout. The first that a record has decides.
LAYOUTS: dict[str, Callable[[Fields, Videos], list[Case]]] = {
    "conversations": _conversations,
    "vid": _buddy_vqa,
    "videoid": _video_mme,
    "questions": _streaming_bench,
    "time_stamp": _streaming_bench_table,
    "test_info": _ovo_bench_forward,
    "realtime": _ovo_bench,
}


def _objects(fields: Fields, name: str) -> list[Fields]:
    listed = fields[name]
    if not isinstance(listed, list) or not all(isinstance(each, dict) for each in listed):
        raise InputError(f"`{name}` should be a list of objects.")
    return listed


def _picked(values: list[str], place: object, name: str) -> str:
    if not str(place).isdecimal() or int(str(place)) >= len(values):
        raise InputError(f"`{name}` is {place!r}. It should be a number from 0 to {len(values) - 1}.")
    return values[int(str(place))]


def _case(video: Path, at: object, row: Fields) -> Case:
    """A question whose choices may be lettered, and whose answer may be a letter."""
    written = _rejoined([one_line(choice) for choice in to_list(row.get("choices") or row.get("options") or [])])
    choices = _without_letters(written)
    asked = {name: row[name] for name in ("id", "question") if name in row}
    question = to_question(asked | {"at": at, "choices": choices})
    category = row.get("question_type") or row.get("task_type") or row.get("task")
    if row.get("answer") is None:
        return Case(video, question, Label(category=category))
    answer = one_line(str(row["answer"]))
    letters = _letters(written)
    is_lettered_in_any_order = sorted(letters) == list(ascii_uppercase[: len(choices)])
    by_letter = dict(zip(letters if is_lettered_in_any_order else ascii_uppercase, choices, strict=False))
    as_written = dict(zip(written, choices, strict=True))
    by_text = dict(zip(choices, choices, strict=True))
    chosen = as_written.get(answer) or by_letter.get(answer.strip("().")) or by_text.get(answer)
    right = chosen if choices else answer
    if right is None:
        raise InputError(f"the answer {answer!r} is none of the choices for {question.question!r}.")
    return Case(video, question, Label(category=category, answers=[right]))


def _letters(choices: list[str]) -> str:
    return "".join(match[1] for match in map(_LETTERED.fullmatch, choices) if match)


def _rejoined(choices: list[str]) -> list[str]:
    """Mends lettered choices that were split at a comma of their own, which would shift the answer's letter."""
    letters = _letters(choices)
    if not (letters.startswith("AB") and ascii_uppercase.startswith(letters) and _letters(choices[:1])):
        return choices
    whole: list[str] = []
    for piece in filter(None, choices):
        whole.append(piece if _LETTERED.fullmatch(piece) else f"{whole.pop()}, {piece}")
    return whole


def _without_letters(choices: list[str]) -> list[str]:
    """Letters are labels only if they run A, B, C. Any others are part of the choice, as initials are."""
    texts = [match[2] for match in map(_LETTERED.fullmatch, choices) if match]
    are_labels = _letters(choices) == ascii_uppercase[: len(choices)] and len(set(texts)) > 1
    return texts if are_labels else choices
