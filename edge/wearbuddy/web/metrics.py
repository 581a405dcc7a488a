"""The status in Prometheus's text format."""

from collections.abc import Iterator, Mapping

from wearbuddy.runtime.live.status import Status
from wearbuddy.telemetry.timing import Timer


def prometheus(status: Status, timer: Timer) -> str:
    processes = status.processes
    metrics = [
        _metric("ready", "1 when questions can be answered", status.ready),
        _metric("recording", "1 while frames are being stored", status.recording),
        _metric("frames_total", "Frames stored", status.frames),
        _metric("frames_dropped_total", "Sampled frames that were never stored", status.dropped),
        _metric("frames_thinned_total", "Frames removed to fit the quota", status.thinned),
        _metric("answers_total", "Questions answered", status.answered),
        _metric("questions_waiting", "Questions in the queue", status.waiting),
        _metric("store_bytes", "Size of the memory on disk", 1e6 * status.stored_mb),
        _metric("memory_bytes", "Proportional set size", {n: 1e6 * p.pss_mb for n, p in processes.items()}, "process"),
        _metric("restarts_total", "Times started again", {n: p.restarts for n, p in processes.items()}, "process"),
        _metric("module_calls_total", "Calls", dict(timer.counts), "module"),
        _metric("module_seconds_total", "Time spent", dict(timer.seconds), "module"),
    ]
    return "".join(f"{line}\n" for metric in metrics for line in metric)


def _metric(name: str, meaning: str, values: float | Mapping[str, float], label: str = "") -> Iterator[str]:
    yield f"# HELP wearbuddy_{name} {meaning}."
    yield f"# TYPE wearbuddy_{name} {'counter' if name.endswith('_total') else 'gauge'}"
    if isinstance(values, Mapping):
        yield from (f'wearbuddy_{name}{{{label}="{key}"}} {float(value)}' for key, value in values.items())
    else:
        yield f"wearbuddy_{name} {float(values)}"
