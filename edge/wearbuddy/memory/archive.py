"""The memory as a ZIP file of JPEGs and JSON Lines, which needs no wearbuddy to read."""

import json
import os
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path

from wearbuddy.errors import InputError, NotFound
from wearbuddy.memory.entries import Span
from wearbuddy.memory.reader import StoreReader


@contextmanager
def new_archive(path: Path) -> Iterator[zipfile.ZipFile]:
    """Private to its owner, and either complete or absent."""
    if path.exists():
        raise InputError(f"{path} exists already. Choose a new name.")
    try:
        with tempfile.NamedTemporaryFile(dir=path.parent, prefix=".partial-", delete=False) as file:
            try:
                with zipfile.ZipFile(file, "w") as archive:
                    yield archive
                file.flush()
                os.fsync(file.fileno())
                Path(file.name).rename(path)
            finally:
                Path(file.name).unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error


def write_lines(archive: zipfile.ZipFile, name: str, records: Iterable[object]) -> None:
    archive.writestr(name, "".join(json.dumps(record) + "\n" for record in records), zipfile.ZIP_DEFLATED)


def write_memory(store: StoreReader, archive: zipfile.ZipFile) -> int:
    """Returns the number of frames."""
    frames = []
    for frame in store.frames(Span()):
        with suppress(NotFound):  # the service thinned or forgot it meanwhile
            archive.writestr(name := f"frames/{frame.id}.jpg", store.jpeg(frame.id))
            frames.append(frame._asdict() | {"recording": frame.recording, "file": name})
    write_lines(archive, "frames.jsonl", frames)
    write_lines(archive, "recordings.jsonl", ({"id": id_, "started": wall} for id_, wall in store.starts().items()))
    summaries = [each for level in ("window", "hour", "day") for each in store.summaries(Span(), level)]
    write_lines(archive, "summaries.jsonl", map(asdict, summaries))
    write_lines(archive, "history.jsonl", (exchange.record().model_dump(mode="json") for exchange in store.history()))
    write_lines(archive, "gaps.jsonl", (gap.model_dump(exclude_none=True) for gap in store.gaps(Span())))
    write_bank(store, archive)
    return len(frames)


def write_bank(store: StoreReader, archive: zipfile.ZipFile) -> int:
    """Returns the number of subjects."""
    subjects = store.bank.subjects()
    write_lines(archive, "bank.jsonl", (subject.public() for subject in subjects))
    for frame in (frame for subject in subjects for clip in subject.clips for frame in clip.frames):
        archive.writestr(f"bank/{frame}.jpg", store.jpeg(frame))
    return len(subjects)
