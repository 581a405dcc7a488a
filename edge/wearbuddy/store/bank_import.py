"""Taking a bank in from an export, so that it can be moved without the rest of the memory."""

import json
import zipfile
import zlib
from pathlib import Path

from pydantic import ValidationError

from wearbuddy.errors import InputError
from wearbuddy.records.subjects import Subject
from wearbuddy.store.bank_rows import Footage
from wearbuddy.store.tables import Tables

_MAX_MEMBER_BYTES = 64 << 20


def import_bank(tables: Tables, file: Path, *, people: bool) -> tuple[list[str], list[str]]:
    """Adds the subjects of a bank's or a memory's export, all or none. Returns the names added and those left out.

    A subject whose name is taken is left out, and so is a person unless `people` are allowed.
    """
    added = []
    left_out = []
    try:
        with zipfile.ZipFile(file) as archive, tables.database.transaction():
            for line in _read(archive, "bank.jsonl").splitlines():
                subject = Subject.model_validate(json.loads(line))
                if tables.bank.knows(subject.name) or (subject.kind == "person" and not people):
                    left_out.append(subject.name)
                    continue
                pictures = [[_read(archive, f"bank/{frame}.jpg") for frame in clip.frames] for clip in subject.clips]
                clips = [Footage(tuple(each), clip.seconds) for each, clip in zip(pictures, subject.clips, strict=True)]
                tables.bank.add_studied(subject, clips)
                added.append(subject.name)
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}. Check the path.") from error
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, RuntimeError, ValidationError) as error:
        raise InputError(f"{file} is not a whole export. Make one with `wearbuddy bank export`.") from error
    return added, left_out


def _read(archive: zipfile.ZipFile, name: str) -> bytes:
    if archive.getinfo(name).file_size > _MAX_MEMBER_BYTES:
        raise InputError(f"{name} in that export is larger than {_MAX_MEMBER_BYTES >> 20} MB.")
    return archive.read(name)
