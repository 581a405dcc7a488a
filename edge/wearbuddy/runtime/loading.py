"""Finding the bundle, and exporting it on first use."""

import hashlib
import logging
import re
import subprocess
import sys
from pathlib import Path

from wearbuddy.settings import Settings
from wearbuddy_models.bundle import MANIFEST, Bundle
from wearbuddy_models.errors import ModelError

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
