"""Sees to it that each graph has an engine, or a recorded reason why not.

Run as a program, since it starts CUDA. Each build is a further process, whose memory goes back when it ends.
"""

import argparse
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import get_args

from filelock import FileLock

from wearbuddy_models.bundle import Bundle
from wearbuddy_models.errors import ModelError
from wearbuddy_models.manifest import EnginePrecision, GraphName
from wearbuddy_models.tensorrt.engine_file import EngineFile


def ensure_engines(
    bundle: Bundle,
    folder: Path,
    precisions: Sequence[EnginePrecision],
    workspace_mb: int,
    report: Callable[[str], None],
    *,
    retry: bool = False,
) -> None:
    """The first of `precisions` that proves right is kept. Unless `retry`, a rejected one is not built again."""
    for graph in get_args(GraphName):
        for precision in precisions:
            file = EngineFile.of(folder, bundle, graph, precision)
            file.path.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(file.path.with_name("lock")):
                if not file.path.exists() and (retry or not file.rejection.exists()):
                    report(f"Building the {graph} engine in {precision}. On an Orin this can take minutes.")
                    arguments = bundle.folder, graph, precision, file.path, workspace_mb
                    command = [sys.executable, "-m", "wearbuddy_export.engine_builder", "--", *map(str, arguments)]
                    result = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
                    outcome = (
                        result.stdout.strip() or f"the builder died with status {result.returncode}: out of memory?"
                    )
                    report(f"  {'Built' if file.path.exists() else 'Rejected'}: {outcome}")
                    file.rejection.unlink(missing_ok=True)
                    if not file.path.exists() and result.returncode != 130:
                        file.rejection.write_text(outcome)
            if file.path.exists():
                break


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--retry", action="store_true")
    for name, kind in (("bundle", Path), ("folder", Path), ("workspace_mb", int)):
        parser.add_argument(name, type=kind)
    parser.add_argument("precisions", nargs="*")
    given = parser.parse_args()
    try:
        settings = given.folder, given.precisions, given.workspace_mb
        ensure_engines(
            Bundle.open(given.bundle), *settings, lambda line: print(line, file=sys.stderr), retry=given.retry
        )
    except (ModelError, OSError) as error:
        print(error)
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(130)
