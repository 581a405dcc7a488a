"""How many of the words in photos are read out, and how many of those a search finds again."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from wearbuddy import Buddy
from wearbuddy.files.table import read_table
from wearbuddy.records.record import Record
from wearbuddy.sources.recording import open_recording
from wearbuddy_tools.evaluation.cases import Texts
from wearbuddy_tools.evaluation.totals import share

_REQUEST = "Read everything here."
_TOP_RESULTS = 5


class ReadingCase(Record):
    image: str
    words: Texts = []


def read_reading_cases(path: Path) -> list[ReadingCase]:
    def convert(fields: dict[str, Any]) -> ReadingCase:
        case = ReadingCase.model_validate(fields)
        open_recording(path.parent / case.image)
        return case

    return read_table(path, ["image"], convert)


def read_photo_out(buddy: Buddy, folder: Path, case: ReadingCase) -> dict[str, Any]:
    """The photo stays in the memory. Only what is quoted counts, and not a model's guess."""
    buddy.watch(folder / case.image)
    answer = buddy.ask(_REQUEST)
    quoted = " ".join(each.text for each in answer.evidence if each.source == "read")
    record = {"image": case.image, "frame": answer.evidence[0].frame, "answer": answer.answer}
    if case.words:
        labelled = Counter(_words_in(" ".join(case.words)))
        record["read"] = list((labelled & Counter(_words_in(quoted))).elements())
        record["missed"] = list((labelled - Counter(_words_in(quoted))).elements())
    return record


def summarise_reading(buddy: Buddy, records: Sequence[dict[str, Any]]) -> dict[str, Any] | None:
    """It searches for each word that was read, among all the photos."""
    marked = [record for record in records if "read" in record]
    if not marked:
        return None

    def is_found(word: str, frame: int) -> bool:
        return any(each.frame == frame for each in buddy.search(word)[:_TOP_RESULTS])

    return {
        "words_read": share(mark == "read" for each in marked for mark in ("read", "missed") for _ in each[mark]),
        "found_again": share(is_found(word, each["frame"]) for each in marked for word in each["read"]),
    }


def _words_in(text: str) -> list[str]:
    """Case and punctuation do not count."""
    return re.findall(r"[^\W_]+", re.sub(r"['\u2019]", "", text.casefold()))
