"""Commands that measure."""

import json
import tempfile
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from wearbuddy_tools.commands.options import Json
from wearbuddy_tools.console import say

if TYPE_CHECKING:
    from wearbuddy import Settings
    from wearbuddy_tools.benchmarks.result import Result


def bench(
    clips: Annotated[
        Path | None, typer.Option(metavar="PATH", help="A video, or a folder of them. Default: the demo's walk.")
    ] = None,
    sweep_eps: Annotated[
        bool, typer.Option("--sweep-eps", help="Also show the clusters that each DBSCAN radius gives.")
    ] = False,
    suite: Annotated[
        Literal["speed", "soak", "kills", "scale", "bridge"],
        typer.Option(help="All but speed use the first clip alone."),
    ] = "speed",
    minutes: Annotated[float, typer.Option(min=0.1, help="The soak's length.")] = 30,
    kills: Annotated[int, typer.Option(min=1, help="How often to kill.")] = 50,
    hours: Annotated[list[float] | None, typer.Option(min=0.01, help="A memory's size. Default: 8, then 80.")] = None,
    as_json: Json = False,
) -> None:
    """Measure speed and memory, as ratios to a peer in the same run."""
    import numpy as np

    from wearbuddy import Settings
    from wearbuddy.errors import InputError
    from wearbuddy.runtime.loading import load_bundle
    from wearbuddy_tools.benchmarks import clusters
    from wearbuddy_tools.benchmarks.dbscan import bench_dbscan
    from wearbuddy_tools.benchmarks.intake import bench_intake
    from wearbuddy_tools.demo import demo_scene
    from wearbuddy_tools.evaluation.datasets import VIDEO_SUFFIXES

    settings = Settings()
    with ExitStack() as stack:
        if clips and clips.is_dir():
            videos = sorted(path for path in clips.iterdir() if path.suffix.lower() in VIDEO_SUFFIXES)
        else:
            videos = [clips or stack.enter_context(demo_scene(None, settings.fps))[0]]
        if not videos:
            raise InputError(f"{clips} holds no videos ({', '.join(VIDEO_SUFFIXES)}).")
        if suite != "speed":
            home = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="wearbuddy-bench-")), "home")
            for result in _endurance(suite, settings, videos[0], home, minutes, kills, sorted(hours or (8, 80))):
                _report(result.record(), as_json)
            return
        recordings = []
        for video in videos:
            result, embeddings = bench_intake(settings, video)
            recordings.append(embeddings)
            _report(result.record(), as_json)
    eps = settings.eps or load_bundle(settings).manifest.index.calibration.eps
    _report(bench_dbscan(np.concatenate(recordings), eps, settings.min_points).record(), as_json)
    if sweep_eps:
        for row in clusters.sweep_eps(recordings, settings.min_points):
            _report(row, as_json)


def _endurance(
    suite: str, settings: "Settings", clip: Path, home: Path, minutes: float, kills: int, hours: list[float]
) -> "Iterable[Result]":
    from wearbuddy_tools.benchmarks.bridge import bench_bridge
    from wearbuddy_tools.benchmarks.kills import bench_kills
    from wearbuddy_tools.benchmarks.scale import bench_scale
    from wearbuddy_tools.benchmarks.soak import bench_soak

    if suite == "bridge":
        return bench_bridge(clip, home)
    if suite == "scale":
        return bench_scale(settings, clip, home, hours)
    return [bench_soak(clip, home, minutes, settings.fps) if suite == "soak" else bench_kills(clip, home, kills)]


def _report(record: dict[str, Any], as_json: bool) -> None:
    say(json.dumps(record) if as_json else "  ".join(f"{name}: {value}" for name, value in record.items()))
