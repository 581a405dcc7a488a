"""Finding the bundle, and preparing it on first use."""

import hashlib
import logging
import re
import subprocess
import sys
from pathlib import Path

from wearbuddy.runtime.budget import require_memory
from wearbuddy.settings import Settings
from wearbuddy_models.bundle import MANIFEST, Bundle
from wearbuddy_models.errors import ModelError
from wearbuddy_models.speech import require_voice

log = logging.getLogger(__name__)

RECIPE = 1  # raised when the export changes, so that cached bundles are made again


def bundle_folder(settings: Settings) -> Path:
    if settings.bundle:
        return settings.bundle
    models = [
        str(folder.resolve()) if (folder := Path(model).expanduser()).is_dir() else model
        for model in (settings.index_model, settings.language_model)
    ]
    digest = hashlib.sha256(repr((RECIPE, models)).encode()).hexdigest()[:8]
    name = re.sub(r"[^\w.-]", "_", Path(models[1]).name)[:60]
    return settings.cache / "bundles" / f"{name}-{digest}"


def load_bundle(settings: Settings) -> Bundle:
    folder = bundle_folder(settings)
    if not settings.bundle and not (folder / MANIFEST).exists():
        log.info("First use: exporting the models to %s", folder)
        # In a process of its own, whose gigabytes go back to the system before the models load.
        arguments = settings.index_model, settings.language_model, str(folder)
        _run_export("wearbuddy_export", "--", *arguments)
    return Bundle.open(folder)


def build_engines(settings: Settings, bundle: Bundle, *, retry: bool = False) -> None:
    """Does nothing where TensorRT is absent, or its engines are built."""
    placement = settings.encoders
    if not placement.wants_engines:
        return
    arguments = bundle.folder, placement.engines, settings.workspace_mb, *placement.engine_precisions
    try:
        _run_export("wearbuddy_export.engines", *(["--retry"] if retry else []), "--", *map(str, arguments))
    except ModelError as error:
        if settings.backend == "tensorrt":
            raise
        log.warning("TensorRT is not used. %s", error)


def ready_bundle(settings: Settings) -> Bundle:
    """Exports, downloads and builds what is missing before any model loads, and refuses what cannot fit."""
    bundle = load_bundle(settings)
    require_memory(settings, bundle)
    build_engines(settings, bundle)
    return bundle


def speech_folder(settings: Settings) -> Path:
    """`speech_model` is a Whisper to convert on first use, or a folder that is converted already."""
    require_voice()
    if ((given := Path(settings.speech_model).expanduser()) / "model.bin").exists():
        return given
    folder = settings.cache / "speech" / re.sub(r"\W+", "-", settings.speech_model).strip("-")[-100:]
    if not folder.exists():
        log.info("First use: converting %s to %s", settings.speech_model, folder)
        _run_export("wearbuddy_export.whisper", settings.speech_model, str(folder))
    return folder


def _run_export(module: str, *arguments: str) -> None:
    result = subprocess.run([sys.executable, "-m", module, *arguments], stdout=subprocess.PIPE, text=True, check=False)
    if result.returncode:
        raise ModelError(
            result.stdout.strip() or f"The export stopped with status {result.returncode}. It needs 3 GB of memory."
        )
