"""Finding the bundle, exporting it on first use, and loading its language model."""

import hashlib
import logging
import re
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from wearbuddy.settings import Settings
from wearbuddy_models.arrays import Array
from wearbuddy_models.bundle import MANIFEST, Bundle
from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.errors import ModelError
from wearbuddy_models.llama.model import LlamaModel
from wearbuddy_models.prompt import Picture

log = logging.getLogger(__name__)

RECIPE = 2  # raised when the export changes, so that cached bundles are made again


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
        export = [sys.executable, "-m", "wearbuddy_export", "--", *arguments]
        result = subprocess.run(export, stdout=subprocess.PIPE, text=True, check=False)
        if result.returncode:
            raise ModelError(
                result.stdout.strip() or f"The export stopped with status {result.returncode}. It needs 3 GB of memory."
            )
    return Bundle.open(folder)


def _text_only(_picture: Picture, _cancel: Cancellation) -> Array:
    raise ModelError("This model was loaded without a vision tower.")


def load_language_model(
    settings: Settings, bundle: Bundle, visual_tokens: Callable[[Picture, Cancellation], Array] = _text_only
) -> LlamaModel:
    language = bundle.manifest.language
    if settings.quantisation not in language.weights:
        raise ModelError(f"{bundle.folder} has no {settings.quantisation} weights, only {', '.join(language.weights)}.")
    return LlamaModel(
        bundle.path(language.weights[settings.quantisation]),
        language,
        visual_tokens,
        threads=settings.threads,
        context_tokens=settings.context_tokens,
        cache_bytes=settings.kv_cache_mb << 20,
    )
