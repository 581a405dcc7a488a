"""A trace as figures."""

import platform
import re
import time
from collections.abc import Sequence
from pathlib import Path

from pydantic import ValidationError

from wearbuddy.errors import InputError
from wearbuddy.files.text import read_text
from wearbuddy.records.record import Record
from wearbuddy.records.status import ModuleCost
from wearbuddy.settings import Settings
from wearbuddy.telemetry.power import Power, Reading, summarise_power
from wearbuddy.telemetry.summary import module_costs
from wearbuddy.telemetry.timing import Timer
from wearbuddy.telemetry.trace import Trace
from wearbuddy_models.board import detect_board, read_system_file
from wearbuddy_models.power_modes import power_mode


class Report(Record):
    """`overhead` is the share of the run's time that went into timing it."""

    hardware: str = ""
    seconds: float = 0
    frames: int = 0
    dropped: int = 0
    answers: int = 0
    overhead: float = 0
    modules: dict[str, ModuleCost]
    memory_mb_by_module: dict[str, float] = {}
    memory_mb_by_process: dict[str, float] = {}
    caches: dict[str, float] = {}
    power: Power


def hardware(settings: Settings) -> str:
    board = detect_board(settings.system_root)
    processor = re.search(r"model name\s*: (.*)", read_system_file(Path("/proc/cpuinfo")))
    return f"{board.model if board else processor[1] if processor else platform.machine()}, {settings.threads} threads"


def make_report(settings: Settings, trace: Trace, readings: Sequence[Reading]) -> Report:
    spans = trace.spans
    seconds = max(span.start + span.elapsed for span in spans) - min(span.start for span in spans) if spans else 0.0
    power = summarise_power(readings)

    def joules(over: float, count: int) -> float | None:
        return round(power.mean_watts * over / count, 2) if power.mean_watts and count else None

    def gauges(kind: str, unit: float) -> dict[str, float]:
        return {
            name.removeprefix(kind): round(value / unit, 1)
            for name, value in sorted(trace.gauges.items())
            if name.startswith(kind)
        }

    energy = {
        "mode": power_mode(settings.system_root),
        "joules_per_frame": joules(max(seconds - trace.answering_seconds, 0), trace.frames),
        "joules_per_answer": joules(trace.answering_seconds, trace.answers),
    }
    return Report(
        hardware=hardware(settings),
        seconds=round(seconds, 2),
        frames=trace.frames,
        dropped=trace.dropped,
        answers=trace.answers,
        overhead=round(len(spans) * _cost_of_a_span() / seconds, 6) if seconds else 0,
        modules=module_costs(spans, trace.backends),
        memory_mb_by_module=gauges("memory/", 1e6),
        memory_mb_by_process=trace.memory_mb,
        caches=gauges("cache/", 1),
        power=power.model_copy(update=energy),
    )


def _cost_of_a_span() -> float:
    timer, start = Timer(), time.perf_counter()
    for _ in range(2000):
        with timer.span("nothing"):
            pass
    return (time.perf_counter() - start) / 2000


def read_report(path: Path) -> Report:
    """A report's file, or the folder that `--out` wrote."""
    path = path / "profile.json" if path.is_dir() else path
    try:
        return Report.model_validate_json(read_text(path))
    except ValidationError as error:
        raise InputError(
            f"{path} is not a profile. Save one with `wearbuddy profile --out FOLDER` or --json."
        ) from error


def compare(before: Report, after: Report) -> list[dict[str, object]]:
    """A `ratio` above 1 means that the figure grew."""

    def figures(report: Report) -> dict[str, float | None]:
        return {
            **{
                f"{name}, {kind} ms": getattr(cost, f"{kind}_ms")
                for name, cost in report.modules.items()
                for kind in ("p50", "p95")
            },
            **{
                f"{name}, MB": size for name, size in (report.memory_mb_by_module | report.memory_mb_by_process).items()
            },
            **report.caches,
            "dropped frames": report.dropped,
            **report.power.model_dump(
                include={"mean_watts", "joules_per_frame", "joules_per_answer"}, exclude_none=True
            ),
        }

    old, new = figures(before), figures(after)
    pairs = ((name, old.get(name), new.get(name)) for name in old | new)
    return [
        {"figure": name, "before": a, "after": b, "ratio": round(b / a, 2) if a and b is not None else None}
        for name, a, b in pairs
    ]
