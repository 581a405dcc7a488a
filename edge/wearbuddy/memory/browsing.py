"""The memory as its owner looks through it: search results and a timeline."""

import time
from itertools import groupby

from wearbuddy.clock import parse_moment
from wearbuddy.errors import InputError
from wearbuddy.memory.entries import FrameRef, Span
from wearbuddy.memory.reader import StoreReader
from wearbuddy.memory.tiers import Tiers
from wearbuddy.records import Stretch

MAX_RESULTS = 100
MAX_STRETCHES = 500


def span_of(store: StoreReader, start: str | float | None, end: str | float | None) -> Span:
    """Stream times belong to the newest recording. An end that is not given is open."""
    newest, now = store.newest_frame(), time.time()
    started = newest.wall - newest.t if newest else now
    span = Span(
        *(
            open_ if given is None else parse_moment(given, started, now)
            for given, open_ in zip((start, end), Span(), strict=True)
        )
    )
    if span.start > span.end:
        raise InputError(f"The span ends ({end}) before it starts ({start}). Swap the two.")
    return span


def timeline(store: StoreReader, span: Span, tiers: Tiers | None = None) -> list[Stretch]:
    """Oldest first. Summaries tell the past, and scenes what came after the last of them or is in the live `tiers`."""
    now, starts = store.newest_frame(), store.starts()
    summaries = store.summaries(span)
    if len(summaries) > MAX_STRETCHES and (hours := store.summaries(span, "hour")):
        rolled_up = {hour.recording: hour.end_t for hour in hours}
        summaries = hours + [each for each in summaries if each.end_t > rolled_up.get(each.recording, 0)]
    stretches = [
        Stretch(
            kind="summary",
            start=starts[each.recording] + each.start_t,
            end=starts[each.recording] + each.end_t,
            t=each.start_t,
            tier="low-active",
            frame=next((frame for frame in each.frames if store.frame(frame)), None),
            text=each.text,
        )
        for each in summaries[-MAX_STRETCHES:]
    ]
    labels = tiers.cluster_labels() if tiers else {}

    def scene(frame: FrameRef) -> tuple[int, str, int | None]:
        tier = tiers.tier_of(frame, now) if tiers and now else "low-active"
        return frame.recording, tier, labels.get(frame.id)

    for recording, started in starts.items():
        untold = started + (store.summarised_until(recording, "window") or -1.0) + 1e-3
        if tiers and now and recording == now.recording:
            untold = min(untold, now.wall - tiers.reach + 1e-3)
        frames = store.frames(Span(max(span.start, untold), span.end), recording=recording)
        for (_, tier, cluster), run in groupby(frames, scene):
            members = list(run)
            first, shown = members[0], members[len(members) // 2]
            fields = {"start": first.wall, "end": members[-1].wall, "t": first.t, "tier": tier, "cluster": cluster}
            stretches.append(Stretch.model_validate(fields | {"kind": "scene", "frame": shown.id}))
    return sorted([*stretches, *store.gaps(span)], key=lambda each: each.start)[-MAX_STRETCHES:]
