"""Commands about model bundles."""

import json
import logging
from pathlib import Path
from typing import Annotated

import typer

from wearbuddy_tools.commands.options import Json
from wearbuddy_tools.commands.reaching import settings_with
from wearbuddy_tools.console import say

log = logging.getLogger(__name__)


def export(
    out: Annotated[Path | None, typer.Option(metavar="FOLDER", help="Where to write. Default: the cache.")] = None,
    index_model: Annotated[str | None, typer.Option(metavar="MODEL", help="A SigLIP hub name or folder.")] = None,
    language_model: Annotated[str | None, typer.Option(metavar="MODEL", help="A SmolVLM hub name or folder.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace the bundle that is there.")] = False,
    as_json: Json = False,
) -> None:
    """Export the models to a bundle that works offline, or check the hashes of the one that is there."""
    from wearbuddy.runtime.loading import bundle_folder
    from wearbuddy_export.writer import export_bundle
    from wearbuddy_models.errors import ModelError

    named = {"index_model": index_model, "language_model": language_model}
    settings = settings_with(**named)
    bundle = export_bundle(
        settings.index_model, settings.language_model, out or bundle_folder(settings), log.info, force=force
    )
    sources = bundle.manifest.index.source.name, bundle.manifest.language.source.name
    for wanted, held in zip(named.values(), sources, strict=True):
        if wanted and held not in (wanted, Path(wanted).resolve().name):
            raise ModelError(
                f"{bundle.folder} already holds {held}. Add --force to replace it, or choose another --out."
            )
    bundle.verify()
    record = {"bundle": str(bundle.folder), "index_model": sources[0], "language_model": sources[1]}
    say(json.dumps(record) if as_json else str(bundle.folder))
