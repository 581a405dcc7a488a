"""What was seen when: summaries for the past, scenes for what they do not tell yet, and the gaps."""

from collections.abc import Iterator
from itertools import groupby
from typing import TYPE_CHECKING

from wearbuddy.records.answers import Tier
from wearbuddy.records.memories import Stretch
from wearbuddy.store.frames import FrameRef
from wearbuddy.store.spans import Span
from wearbuddy.store.tables import Tables

if TYPE_CHECKING:  # it loads numba
    from wearbuddy.search.tiers import Tiers

MAX_STRETCHES = 500
_JUST_AFTER = 1e-3


def timeline(store: Tables, span: Span, tiers: "Tiers | None" = None) -> list[Stretch]:
    """The newest stretches of `span`, oldest first. `tiers` shows the scenes of a recording that is still open."""
    stretches = [*_summaries(store, span), *_scenes(store, span, tiers), *store.recordings.gaps(span)]
    return sorted(stretches, key=lambda each: each.start)[-MAX_STRETCHES:]


def _summaries(store: Tables, span: Span) -> Iterator[Stretch]:
    summaries = store.notes.summaries(span)
    if len(summaries) > MAX_STRETCHES:
        hours = store.notes.summaries(span, "hour")
        rolled_up_until = {hour.recording: hour.end_t for hour in hours}
        summaries = hours + [each for each in summaries if each.end_t > rolled_up_until.get(each.recording, -1)]
    for note in summaries[-MAX_STRETCHES:]:
        shown = next(store.frames.kept(note.frames), None)
        yield Stretch(
            kind="summary",
            start=note.wall,
            end=note.end_wall,
            t=note.t,
            tier="low-active",
            frame=shown.id if shown else None,
            text=note.text,
        )


def _scenes(store: Tables, span: Span, tiers: "Tiers | None") -> Iterator[Stretch]:
    """Runs of frames in one tier and cluster: those after the last summary, and all that are in the rings."""
    now = store.frames.newest()
    labels = tiers.cluster_labels() if tiers else {}

    def scene_of(frame: FrameRef) -> tuple[Tier, int | None]:
        tier = tiers.tier_of(frame, now) if tiers and now else "low-active"
        return tier, labels.get(frame.id)

    for recording, started in store.recordings.starts().items():
        told_until = store.notes.noted_until(recording, "summary", "window")
        start = started if told_until is None else started + told_until + _JUST_AFTER
        if tiers and now and recording == now.recording:
            start = min(start, now.wall - tiers.settings.ring_seconds + _JUST_AFTER)
        frames = store.frames.within(Span(max(span.start, start), span.end), recording=recording)
        for (tier, cluster), run in groupby(frames, scene_of):
            members = list(run)
            yield Stretch(
                kind="scene",
                start=members[0].wall,
                end=members[-1].wall,
                t=members[0].t,
                tier=tier,
                cluster=cluster,
                frame=members[len(members) // 2].id,
            )
