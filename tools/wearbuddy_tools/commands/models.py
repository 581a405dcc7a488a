"""Commands about model bundles."""

import json
import logging
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, get_args

import typer

from wearbuddy_tools.commands.options import Json
from wearbuddy_tools.commands.reaching import settings_with
from wearbuddy_tools.console import say

if TYPE_CHECKING:
    from wearbuddy_tools.diagnosis.checks import Check

log = logging.getLogger(__name__)


def export(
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
    build_engines(settings, bundle, retry=True)
    if settings.backend in ("tensorrt", "cuda"):
        for graph in get_args(GraphName):
            settings.encoders.load(bundle, graph).close()
    record = {"bundle": str(bundle.folder), "index_model": sources[0], "language_model": sources[1]}
    say(json.dumps(record) if as_json else str(bundle.folder))


def doctor(
    self_test: Annotated[bool, typer.Option("--self-test", help="Also build, check and time every back end.")] = False,
    report: Annotated[Path, typer.Option(metavar="FILE", help="Where the self-test's report goes.")] = Path(
        "wearbuddy-report.json"
    ),
    as_json: Json = False,
) -> None:
    """Check this machine, and say how to mend what is wrong. Exit with 1 if anything fails."""
    from wearbuddy_tools.diagnosis.checks import Doctor
    from wearbuddy_tools.diagnosis.report import write_report

    settings, checks, logs = settings_with(), [], dict[str, str]()
    examiner = Doctor(settings)

    def examine() -> "Iterator[Check]":
        yield from examiner.checks()
        if self_test:
            from wearbuddy_tools.diagnosis import self_test as trials

            log.info("Trying each back end. Engines that are not built yet take minutes.")
            yield from trials.self_test(examiner.probes, logs)

    for check in examine():
        checks.append(check)
        remedy = f"\n{'':20}{check.remedy}" if check.remedy else ""
        say(json.dumps(check._asdict()) if as_json else f"{check.status:5}{check.name:15}{check.found}{remedy}")
    if self_test:
        write_report(report, settings, checks, logs)
        log.info("The report is in %s.", report)
    raise typer.Exit(any(check.status == "fail" for check in checks))
