"""The status in Prometheus's text format."""

from collections.abc import Iterator, Mapping

from wearbuddy.records.status import Status
from wearbuddy.telemetry.timing import Timer


def prometheus(status: Status, timer: Timer) -> str:
    """The page that Prometheus scrapes: the service's status, and each module's calls and time."""
    memory_bytes = {name: 1e6 * process.pss_mb for name, process in status.processes.items()}
    restarts = {name: process.restarts for name, process in status.processes.items()}
    metrics = [
        _metric("ready", "1 when questions can be answered", status.ready),
        _metric("recording", "1 while frames are being stored", status.recording),
        _metric("frames_total", "Frames stored", status.frames),
        _metric("frames_dropped_total", "Sampled frames that were never stored", status.dropped),
        _metric("frames_thinned_total", "Frames removed to fit the quota", status.thinned),
        _metric("answers_total", "Questions answered", status.answered),
        _metric("questions_waiting", "Questions in the queue", status.waiting),
        _metric("store_bytes", "Size of the memory on disk", 1e6 * status.stored_mb),
        _metric("memory_bytes", "Proportional set size", memory_bytes, label="process"),
        _metric("restarts_total", "Times started again", restarts, label="process"),
        _metric("module_calls_total", "Calls", dict(timer.counts), label="module"),
        _metric("module_seconds_total", "Time spent", dict(timer.seconds), label="module"),
    ]
    return "".join(f"{line}\n" for metric in metrics for line in metric)


def _metric(name: str, meaning: str, values: float | Mapping[str, float], label: str = "") -> Iterator[str]:
    """The lines of one metric. A mapping gives a line for each key, with the key as the value of `label`."""
    kind = "counter" if name.endswith("_total") else "gauge"
    yield f"# HELP wearbuddy_{name} {meaning}."
    yield f"# TYPE wearbuddy_{name} {kind}"
    if isinstance(values, Mapping):
        for key, value in values.items():
            yield f'wearbuddy_{name}{{{label}="{key}"}} {float(value)}'
    else:
        yield f"wearbuddy_{name} {float(values)}"
