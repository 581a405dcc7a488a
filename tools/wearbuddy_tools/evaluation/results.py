"""A file of finished videos, from which an interrupted evaluation resumes."""

import hashlib
import json
import logging
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from wearbuddy.errors import InputError

log = logging.getLogger(__name__)

_RECORD_VERSION = 2  # a video whose records lack today's fields is run again


class Results:
    """Each line is one video's records, under a key for everything that they depend on."""

    def __init__(self, path: Path | None) -> None:
        self._path = path
        self._finished: dict[str, list[dict[str, Any]]] = {}
        if path is None:
            return
        try:
            path.touch()
            content = path.read_bytes().strip()
            lines = content.split(b"\n") if content else []
        except OSError as error:
            raise InputError(f"Cannot keep results in {path}: {error.strerror}.") from error
        if lines and not lines[0].startswith(b'{"key"'):
            raise InputError(f"{path} is not a results file. Name a new one.")
        for line in lines:
            with suppress(ValueError, KeyError):  # a line that an interruption cut short
                entry = json.loads(line)
                self._finished[entry["key"]] = entry["records"]

    def get(self, depends_on: object, run: Callable[[], list[dict[str, Any]]]) -> list[dict[str, Any]]:
        key = hashlib.sha256(repr((_RECORD_VERSION, depends_on)).encode()).hexdigest()[:24]
        if key in self._finished:
            log.info("Taken from %s.", self._path)
            return self._finished[key]
        records = run()
        if self._path:
            with self._path.open("a", encoding="utf-8") as file:
                file.write("\n" + json.dumps({"key": key, "records": records}))
        return records
