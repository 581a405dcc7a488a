"""All that a profile is made from, as the service hands it over."""

from wearbuddy.records.record import Record
from wearbuddy.telemetry.timing import TimedSpan


class Trace(Record):
    """`memory_mb` is each process's proportional set size."""

    spans: list[TimedSpan]
    backends: dict[str, str]
    gauges: dict[str, float]
    memory_mb: dict[str, float]
    frames: int
    dropped: int
    answers: int
    answering_seconds: float
