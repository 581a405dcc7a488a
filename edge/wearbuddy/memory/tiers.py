"""Search across active, semi-active and low-active memory."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from wearbuddy.memory.entries import FrameRef, Span
from wearbuddy.memory.reader import StoreReader
from wearbuddy.memory.rings import Rings
from wearbuddy.records import Tier
from wearbuddy.settings import Settings
from wearbuddy_kernels.similarity import similarities
from wearbuddy_models.arrays import Array, Floats, unit
from wearbuddy_models.manifest import IndexManifest
from wearbuddy_models.prompt import Box

APART_SECONDS = 1.5  # neighbours show the same thing, so they make poor second guesses
_TOP_CLUSTERS = 3
_REGION_TEMPERATURE = 0.008
_TOP_SUMMARIES = 4
_SHORTLIST = 192  # low-active frames whose regions are read
_ENDS = 32  # and as many again of the newest and of the oldest good matches


@dataclass(frozen=True)
class Sighting:
    """`box` is the region that matched best. `match` is its score, for the subject alone once that is known."""

    frame: FrameRef
    tier: Tier
    score: float
    box: Box
    match: float = 0.0


def distinct(found: Iterable[Sighting], limit: int) -> list[Sighting]:
    chosen: list[Sighting] = []
    for each in found:
        if all(abs(each.frame.wall - other.frame.wall) > APART_SECONDS for other in chosen):
            chosen.append(each)
        if len(chosen) == limit:
            break
    return chosen


class Tiers:
    def __init__(self, settings: Settings, index: IndexManifest, rings: Rings, store: StoreReader) -> None:
        self._settings, self._index, self._rings, self._store = settings, index, rings, store
        self._views = np.array(index.views)
        self.reach = settings.active_seconds + settings.semi_active_seconds  # of the rings

    def tier_of(self, frame: FrameRef, now: FrameRef) -> Tier:
        age = now.t - frame.t - self._settings.active_seconds
        if frame.recording != now.recording or age >= self._settings.semi_active_seconds:
            return "low-active"
        return "active" if age < 0 else "semi-active"

    def search(self, query: Floats, words: Sequence[str], now: FrameRef, span: Span) -> list[Sighting]:
        """Frames in `span`, none later than `now`, best first."""
        span = self.allowed(span, now)
        recent = self._recent(now)
        older = Span(span.start, min(span.end, recent[0][0].wall - 1e-3)) if recent else span
        hidden = self._outside_top_clusters(query)
        stored = [frame for frame in self._low_active(query, words, older) if older.start <= frame.wall <= older.end]
        candidates = [
            *(
                (frame, vectors)
                for frame, vectors in recent
                if span.start <= frame.wall <= span.end and (frame.id not in hidden or frame.keyframe)
            ),
            *zip(stored, self._store.vectors_of([frame.id for frame in stored]), strict=True),
        ]
        found = self._sightings(candidates, query, now)
        return sorted(found, key=lambda sighting: (-sighting.score, -sighting.frame.wall))

    def without_repeats(self, found: Iterable[Sighting]) -> Iterator[Sighting]:
        """A view that comes back all day would otherwise take every place among the best."""
        views: list[Floats] = []
        for each in found:
            view = unit(self._store.vectors(each.frame.id)[0])
            if all(1 - view @ other > self._index.calibration.eps / 2 for other in views):
                views.append(view)
                yield each

    def look_at(self, frame: FrameRef, query: Floats, now: FrameRef) -> Sighting:
        return self._sightings([(frame, self._store.vectors(frame.id))], query, now)[0]

    def nearest(self, wall: float, span: Span, now: FrameRef) -> FrameRef | None:
        return self._store.nearest_frame(wall, self.allowed(span, now))

    def cluster_labels(self) -> dict[int, int]:
        """For each semi-active frame that is not noise."""
        if (record := self._rings.clusters.newest()) is None:
            return {}
        return {
            frame: label
            for frame, label in zip(record["frames"].tolist(), record["labels"].tolist(), strict=True)
            if label >= 0
        }

    def allowed(self, span: Span, now: FrameRef) -> Span:
        """Never past `now`, nor back into a tier that is switched off."""
        settings = self._settings
        reaches = {
            "low-active": self.reach,
            "semi-active": settings.active_seconds,
            "active": 0.0,
        }
        reach = min((seconds for tier, seconds in reaches.items() if tier in settings.without), default=np.inf)
        return Span(max(span.start, now.wall - reach), min(span.end, now.wall))

    def _sightings(self, frames: Sequence[tuple[FrameRef, Array]], query: Floats, now: FrameRef) -> list[Sighting]:
        """The whole frame knows the scene and the best region knows small things, so each counts for half."""
        if not frames:
            return []
        scores = np.array([similarities(vectors, query) for _, vectors in frames])
        regions = slice(min(1, len(self._views) - 1), None)
        best = scores[:, regions].max(axis=1)
        # A thing lies across several regions, and their weighted mean is steadier than the best one.
        weights = np.exp((scores[:, regions] - best[:, None]) / _REGION_TEMPERATURE)
        boxes = (weights @ self._views[regions] / weights.sum(axis=1, keepdims=True)).round(3)
        return [
            Sighting(frame, self.tier_of(frame, now), (whole + match) / 2, Box(*box), match)
            for (frame, _), whole, match, box in zip(
                frames, scores[:, 0].tolist(), best.tolist(), boxes.tolist(), strict=True
            )
        ]

    def _recent(self, now: FrameRef) -> list[tuple[FrameRef, Array]]:
        """The rings' frames, oldest first. They are caches, so only what the store also has counts."""
        window = self._settings.active_seconds + self._settings.semi_active_seconds
        stored = {frame.id: frame for frame in self._store.frames(Span(now.wall - window, now.wall))}
        records = self._rings.embeddings.snapshot()
        return [
            (stored[id_], vectors)
            for id_, vectors in zip(records["frame"].tolist(), records["vectors"], strict=True)
            if id_ in stored
        ]

    def _outside_top_clusters(self, query: Floats) -> set[int]:
        """Noise is in no cluster and is never left out: a glimpse is what people ask about."""
        record = self._rings.clusters.newest()
        if record is None:
            return set()
        labels = np.unique(record["labels"][record["labels"] >= 0])
        beaten = labels[np.argsort(-similarities(record["centroids"][labels], query))[_TOP_CLUSTERS:]]
        return set(record["frames"][np.isin(record["labels"], beaten)].tolist())

    def _low_active(self, query: Floats, words: Sequence[str], span: Span) -> set[FrameRef]:
        hits = self._store.scan(query, self._index.identity, span)
        if not len(hits):
            return set()
        scores = hits["score"]
        best = np.argpartition(-scores, min(_SHORTLIST, len(scores) - 1))[:_SHORTLIST]
        good = np.flatnonzero(scores >= (scores.max() + scores.mean()) / 2)
        summarised = (id_ for each in self._store.search_summaries(words, span, _TOP_SUMMARIES) for id_ in each.frames)
        shortlist = hits[np.union1d(best, [*good[:_ENDS], *good[-_ENDS:]]).astype(int)]
        return {*self._store.frames_of(shortlist), *filter(None, map(self._store.frame, summarised))}
