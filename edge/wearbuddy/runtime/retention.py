"""Deciding what has outlived `retention_days`."""

from wearbuddy.clock import format_wall
from wearbuddy.records.watches import DAY_SECONDS
from wearbuddy.runtime.event_log import Problems
from wearbuddy.runtime.recorder import Recorder
from wearbuddy.runtime.timekeeper import STEADY_SECONDS, Jump
from wearbuddy.settings import Settings
from wearbuddy.store.spans import Span
from wearbuddy.store.store import Store

_TOPIC = "retention"
_LONGEST_ABSENCE = 366 * DAY_SECONDS
_OUTLASTING_FRAMES = ("notes", "exchanges", "alerts", "whereabouts", "stays", "handled")


class Retention:
    def __init__(self, settings: Settings, store: Store, recorder: Recorder, problems: Problems) -> None:
        self._retention_days = settings.retention_days
        self._store = store
        self._clock = recorder.clock
        self._problems = problems

    def expired_before(self) -> float | None:
        """The wall time up to which the memory is to be forgotten. None if nothing is surely that old."""
        if self._retention_days is None:
            return None
        kept_seconds = self._retention_days * DAY_SECONDS
        believed, jumps = self._clock.believed()
        end = believed - kept_seconds
        by_the_clock = self._clock.now() - kept_seconds
        last = self._store.frames.nearest(end, Span(end=end))
        if last and end - last.wall > _LONGEST_ABSENCE:
            self._problems.report(
                _TOPIC,
                f"Nothing was recorded for over a year after {format_wall(last.wall)}, so the clock may be wrong and "
                "retention_days is not applied. Check the date, or use `wearbuddy forget`.",
            )
            return None
        # A night off is a jump too. It delays retention a little, every day, which is no problem to report.
        long_jumps = [jump for jump in jumps if jump.end - jump.start > min(DAY_SECONDS, kept_seconds)]
        if long_jumps and self._holds_any(Span(end, by_the_clock)):
            self._problems.report(_TOPIC, _why_held_back(long_jumps[0]))
        else:
            self._problems.clear(_TOPIC)
        return end if self._holds_any(Span(end=end)) else None

    def _holds_any(self, span: Span) -> bool:
        store = self._store
        has_frames = store.frames.nearest(span.end, span) is not None
        return has_frames or any(store.provenance.rows_from(table, span) for table in _OUTLASTING_FRAMES)


def _why_held_back(jump: Jump) -> str:
    return (
        f"retention_days is held back: the clock went from {format_wall(jump.start)} to {format_wall(jump.end)} "
        f"without that time being seen to pass. It applies once the clock has been steady for "
        f"{STEADY_SECONDS / 3600:.0f} hours. If the date is wrong, set it."
    )
