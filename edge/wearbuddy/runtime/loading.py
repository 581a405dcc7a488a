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
    """Where the bundle is: the folder that the settings give, or one in the cache that is named for the two models."""
    if settings.bundle:
        return settings.bundle
    index_model = _model_identity(settings.index_model)
    language_model = _model_identity(settings.language_model)
    made_from = repr((RECIPE, [index_model, language_model]))
    digest = hashlib.sha256(made_from.encode()).hexdigest()[:8]
    name = re.sub(r"[^\w.-]", "_", Path(language_model).name)[:60]
    return settings.cache / "bundles" / f"{name}-{digest}"


def _model_identity(model: str) -> str:
    """A local folder's full path, which is the same from wherever it is named. Any other name stays as it is."""
    folder = Path(model).expanduser()
    return str(folder.resolve()) if folder.is_dir() else model


def load_bundle(settings: Settings) -> Bundle:
    """Opens the bundle. One that belongs in the cache is exported on first use."""
    folder = bundle_folder(settings)
    if not settings.bundle and not (folder / MANIFEST).exists():
        log.info("First use: exporting the models to %s", folder)
        # In a process of its own, whose gigabytes go back to the system before the models load.
        _run_export("wearbuddy_export", "--", settings.index_model, settings.language_model, str(folder))
    return Bundle.open(folder)


def build_engines(settings: Settings, bundle: Bundle, *, retry: bool = False) -> None:
    """Builds the encoders' TensorRT engines. Does nothing where TensorRT is absent, or they are built.

    With `retry`, an engine that was rejected is built again. A failure is only a warning, unless the settings ask
    for TensorRT by name.
    """
    runners = settings.encoders
    if not runners.wants_engines:
        return
    options = ["--retry"] if retry else []
    arguments = [bundle.folder, runners.engines, settings.workspace_mb, *runners.engine_precisions]
    try:
        _run_export("wearbuddy_export.engines", *options, "--", *map(str, arguments))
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
    """The folder that holds the speech recogniser's model.

    `speech_model` is a Whisper to convert on first use, or a folder that is converted already.
    """
    require_voice()
    given = Path(settings.speech_model).expanduser()
    if (given / "model.bin").exists():
        return given
    name = re.sub(r"\W+", "-", settings.speech_model).strip("-")[-100:]
    folder = settings.cache / "speech" / name
    if not folder.exists():
        log.info("First use: converting %s to %s", settings.speech_model, folder)
        _run_export("wearbuddy_export.whisper", settings.speech_model, str(folder))
    return folder


def _run_export(module: str, *arguments: str) -> None:
    """Runs an export module in a process of its own. If it fails, what it printed is the error's message."""
    result = subprocess.run([sys.executable, "-m", module, *arguments], stdout=subprocess.PIPE, text=True, check=False)
    if result.returncode:
        raise ModelError(
            result.stdout.strip() or f"The export stopped with status {result.returncode}. It needs 3 GB of memory."
        )
