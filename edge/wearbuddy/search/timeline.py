"""What was seen when: summaries for the past, scenes for what they do not tell yet, and the gaps."""

import math
from collections.abc import Iterator
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

from wearbuddy.records.answers import Tier
from wearbuddy.records.memories import LARGEST_ID, Note, Stretch
from wearbuddy.store.frames import FrameRef
from wearbuddy.store.spans import Span
from wearbuddy.store.tables import Tables

if TYPE_CHECKING:  # it loads numba
    from wearbuddy.search.tiers import Tiers

_JUST_AFTER = 1e-3


class Page(NamedTuple):
    """Stretches, oldest first. The page that comes `before` it is asked for with that time, unless it is the first."""

    stretches: list[Stretch]
    before: float | None


def timeline(
    store: Tables, span: Span, tiers: "Tiers | None", before: float = math.inf, limit: int = LARGEST_ID
) -> Page:
    """The last `limit` stretches of `span` that start `before` a wall time, and any that start with the first of them.

    `tiers` shows the scenes of a recording that is still open.
    """
    # Some more are read than are needed: those that start together, and one to show whether another page follows.
    summaries = store.notes.last_summaries(span, before, min(2 * limit + 1, LARGEST_ID))
    found = [*_summaries(store, summaries), *_scenes(store, span, tiers), *store.recordings.gaps(span)]
    stretches = sorted((each for each in found if each.start < before), key=lambda each: each.start)
    if len(stretches) <= limit:
        return Page(stretches, None)
    first = stretches[-limit].start
    page = [each for each in stretches if each.start >= first]
    return Page(page, first if len(page) < len(stretches) else None)


def _summaries(store: Tables, summaries: list[Note]) -> Iterator[Stretch]:
    for note in summaries:
        shown = next(store.frames.kept(note.frames), None)
        yield Stretch(
            kind="summary",
            start=note.wall,
            end=note.end_wall,
            t=note.t,
            tier="low-active",
            frame=shown.id if shown else None,
            frame_wall=shown.wall if shown else None,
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
            middle = members[len(members) // 2]
            yield Stretch(
                kind="scene",
                start=members[0].wall,
                end=members[-1].wall,
                t=members[0].t,
                tier=tier,
                cluster=cluster,
                frame=middle.id,
                frame_wall=middle.wall,
            )
