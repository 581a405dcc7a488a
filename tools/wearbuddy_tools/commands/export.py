"""`wearbuddy export`."""

import json
import logging
from pathlib import Path
from typing import Annotated, get_args

import typer

from wearbuddy_tools.commands.options import Flags, Json
from wearbuddy_tools.console import say

log = logging.getLogger(__name__)


def export(
    flags: Flags,
    out: Annotated[Path | None, typer.Option(metavar="FOLDER", help="Where to write. Default: the cache.")] = None,
    index_model: Annotated[
        str | None,
        typer.Option(metavar="MODEL", help="SigLIP, SigLIP 2, CLIP or your own ONNX: a hub name or a folder."),
    ] = None,
    language_model: Annotated[str | None, typer.Option(metavar="MODEL", help="A SmolVLM hub name or folder.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace the bundle that is there.")] = False,
    as_json: Json = False,
) -> None:
    """Export the models to a bundle that works offline, or check the one that is there. Then build its engines."""
    from wearbuddy.runtime.loading import build_engines, bundle_folder
    from wearbuddy_export.writer import export_bundle
    from wearbuddy_models.errors import ModelError
    from wearbuddy_models.manifest import GraphName

    named = {"index_model": index_model, "language_model": language_model}
    settings = flags.settings(**named)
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
    build_engines(settings, bundle, retry=True)
    if settings.backend in ("tensorrt", "cuda"):
        for graph in get_args(GraphName):
            settings.encoders.load(bundle, graph).close()
    record = {"bundle": str(bundle.folder), "index_model": sources[0], "language_model": sources[1]}
    say(json.dumps(record) if as_json else str(bundle.folder))
