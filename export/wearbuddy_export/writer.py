"""Writes a bundle, so that its folder is either absent or complete."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock

from wearbuddy_export.checkpoint import fetch
from wearbuddy_export.index import export_index
from wearbuddy_export.measured import measure
from wearbuddy_export.own_encoder import DESCRIPTION, export_own
from wearbuddy_export.smolvlm import export_language
from wearbuddy_models.bundle import MANIFEST, Bundle, describe
from wearbuddy_models.errors import ModelError
from wearbuddy_models.manifest import Manifest


def export_bundle(
    index_model: str, language_model: str, folder: Path, report: Callable[[str], None], *, force: bool = False
) -> Bundle:
    """Returns the bundle at `folder`, exporting it first if there is none, or if `force` is set."""
    folder = folder.resolve()
    staging, replaced = (folder.with_name(f".{folder.name}.{suffix}") for suffix in ("partial", "replaced"))
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_name(f".{folder.name}.lock")):
            if (folder / MANIFEST).exists() and not force:
                return Bundle.open(folder)
            _require_replaceable(folder)
            for leftover in (staging, replaced):
                shutil.rmtree(leftover, ignore_errors=True)
            try:
                staging.mkdir()
                _fill(staging, index_model, language_model, report)
                if folder.exists():
                    folder.rename(replaced)
                staging.rename(folder)
                shutil.rmtree(replaced, ignore_errors=True)
            finally:
                shutil.rmtree(staging, ignore_errors=True)
    except OSError as error:
        raise ModelError(f"Cannot write a bundle to {folder}: {error.strerror or error}.") from error
    return Bundle.open(folder)


def _require_replaceable(folder: Path) -> None:
    """Replacing a folder deletes it, so it may hold nothing but a bundle's own files."""
    if not folder.exists():
        return
    own = {MANIFEST, *Bundle.open(folder).manifest.files} if (folder / MANIFEST).exists() else set()
    if others := sorted({path.name for path in folder.iterdir()} - own):
        raise ModelError(f"{folder} holds files that are not a bundle's ({others[0]}). Choose a new or empty folder.")


def _fill(folder: Path, index_model: str, language_model: str, report: Callable[[str], None]) -> None:
    def writing(name: str) -> None:
        report(f"Writing {name}")

    report(f"Fetching {index_model}")
    own = Path(index_model).expanduser()
    index_checkpoint = None if (own / DESCRIPTION).is_file() else fetch(index_model)
    report(f"Fetching {language_model}")
    language_checkpoint = fetch(language_model)
    index = export_index(index_checkpoint, folder, writing) if index_checkpoint else export_own(own, folder, writing)
    language = export_language(language_checkpoint, folder, writing)
    report("Hashing the files")
    manifest = Manifest(
        index=index, language=language, files={path.name: describe(path) for path in sorted(folder.iterdir())}
    )
    report("Measuring the encoders")
    manifest = measure(Bundle(folder, manifest))
    (folder / MANIFEST).write_text(manifest.model_dump_json(indent=2) + "\n", encoding="utf-8")
    for path in folder.iterdir():  # a power cut after the rename must not leave hollow files
        with path.open("rb") as file:
            os.fsync(file.fileno())
