"""Keeping the encoders' outputs on disk, so that an evaluation encodes each input once, however often it is run."""

import hashlib
import logging
import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from wearbuddy_models.arrays import Array, Floats
from wearbuddy_models.bundle import Bundle
from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.manifest import GraphName
from wearbuddy_models.references import samples
from wearbuddy_models.runner import Runner

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class OutputCache:
    """A file for each output. Several processes may share the folder."""

    folder: Path
    limit_bytes: int

    def get(self, key: str) -> Floats | None:
        path = self.folder / f"{key}.npy"
        try:
            output: Floats = np.load(path)
            os.utime(path)
        except (OSError, ValueError, EOFError):  # absent, or cut short
            return None
        return output

    def put(self, key: str, output: Floats) -> None:
        partial = self.folder / f"{key}.{os.getpid()}.npy"
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            np.save(partial, output)
            partial.replace(self.folder / f"{key}.npy")
        except OSError as error:
            log.debug("An output was not kept in %s: %s", self.folder, error.strerror)

    def trim(self) -> None:
        """Deletes the outputs that were used longest ago, until the rest fit the limit."""
        try:
            files = [(path.stat(), path) for path in self.folder.glob("*.npy")]
            size = 0
            for status, path in sorted(files, key=lambda file: -file[0].st_mtime_ns):
                size += status.st_size
                if size > self.limit_bytes:
                    path.unlink()
        except OSError as error:  # another process may be trimming too
            log.debug("%s was not trimmed: %s", self.folder, error.strerror)


class CachedRunner:
    """Gives exactly what `runner` would."""

    def __init__(self, runner: Runner, cache: OutputCache, bundle: Bundle, graph: GraphName) -> None:
        self._runner = runner
        self._cache = cache
        self._bundle = bundle
        self._graph = graph
        self.backend = runner.backend

    @cached_property
    def _identity(self) -> bytes:
        """The bundle's files and one real output, whose last digits differ with the processor, library and engine."""
        files = sorted(record.sha256 for record in self._bundle.manifest.files.values())
        inputs, _ = samples(self._bundle, self._graph)
        output = self._runner.run(inputs[0], Cancellation())
        return hashlib.sha256(repr((files, self._graph, self.backend)).encode() + output.tobytes()).digest()

    def run(self, value: Array, cancel: Cancellation) -> Floats:
        cancel.check()
        key = hashlib.sha256(self._identity + f"{value.dtype}{value.shape}".encode() + value.tobytes()).hexdigest()
        output = self._cache.get(key)
        if output is None:
            output = self._runner.run(value, cancel)
            self._cache.put(key, output)
        return output

    def close(self) -> None:
        self._runner.close()
        self._cache.trim()
