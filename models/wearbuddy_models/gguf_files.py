"""Finding a GGUF model and its vision projector, on disk or on the hub."""

import re
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple

from wearbuddy_models.errors import ModelError
from wearbuddy_models.hub import download


class GgufFiles(NamedTuple):
    weights: Path
    mmproj: Path | None

    @property
    def bytes(self) -> int:
        return sum(path.stat().st_size for path in self if path)


def find_gguf(name: str, quantisation: str) -> GgufFiles:
    """`name` is "model.gguf,mmproj.gguf", a text model's file alone, a folder, or "owner/repository[:QUANT]"."""
    if ".gguf" in name.lower():
        weights, *rest = (Path(part.strip()).expanduser() for part in re.split(r"(?i)(?<=\.gguf)\s*,", name))
        if missing := [path for path in (weights, *rest) if not path.is_file()]:
            raise ModelError(f"{missing[0]} does not exist. Check the path.")
        return GgufFiles(weights, rest[0] if rest else None)
    if not (folder := Path(name).expanduser()).is_dir():
        repository, _, named = name.partition(":")
        folder = _download(repository, quantisation := named or quantisation)
    if (files := _choose(folder, quantisation)) is None:
        raise ModelError(f"{name} has no single GGUF file in {quantisation}. Name the files: model.gguf,mmproj.gguf.")
    return files


def _choose(folder: Path, quantisation: str) -> GgufFiles | None:
    files = sorted(folder.glob("*.gguf"))
    projectors = [path for path in files if "mmproj" in path.name.lower()]
    models = [path for path in files if path not in projectors]
    named = [path for path in models if fnmatch(path.name.upper(), f"*[-._]{quantisation.upper()}.GGUF")] or models
    halves = [path for path in projectors if re.search(r"(?i)(?<!b)f16", path.name)]
    return GgufFiles(named[0], next(iter(halves or projectors), None)) if len(named) == 1 else None


def _download(repository: str, quantisation: str) -> Path:
    weights = [f"*[-._]{each}.gguf" for each in (quantisation.upper(), quantisation.lower())]
    return download(repository, [*weights, "*mmproj*[-._][fF]16.gguf"], "name the GGUF files")
