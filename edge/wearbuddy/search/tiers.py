"""Search across active, semi-active and low-active memory."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby

import numpy as np

from wearbuddy.perception.rings import Rings
from wearbuddy.records.answers import Tier
from wearbuddy.records.requests import Order
from wearbuddy.search.sighting import SAME_SCENE, Probe, Sighting
from wearbuddy.sequences import spread
from wearbuddy.settings import Settings
from wearbuddy.store.frames import FrameRef
from wearbuddy.store.segments import Indexed
from wearbuddy.store.spans import Span
from wearbuddy.store.tables import Tables
from wearbuddy_kernels.similarity import similarities
from wearbuddy_models.arrays import Array, Floats, unit
from wearbuddy_models.manifest import IndexManifest
from wearbuddy_models.prompt import WHOLE, Box

A_COPY = 0.3  # of a cluster's radius, within which two frames are all but the same picture
_TOP_CLUSTERS = 3
_REGION_TEMPERATURE = 0.008
_TOP_NOTES = 4
_SHORTLIST = 192  # low-active frames whose regions are read
_ENDS = 32  # and as many again of the newest and of the oldest good matches
_TRACED_AT_A_TIME = 512
_SAMPLED = 128
_MOST_TRACED = 30_000  # eight hours of one thing in view
_STAY_SECONDS = 15.0
_STAY_SAMPLE = 15

_Indexed = tuple[FrameRef, Indexed]  # a frame with its vectors


class Tiers:
    def __init__(self, settings: Settings, index: IndexManifest, rings: Rings, store: Tables) -> None:
        self.settings = settings
        self.index = index
        self._identity = index.identity
        self._rings = rings
        self._store = store
        self._views = np.array(index.views)

    def tier_of(self, frame: FrameRef, now: FrameRef) -> Tier:
        past_active = now.t - frame.t - self.settings.active_seconds
        if frame.recording != now.recording or past_active >= self.settings.semi_active_seconds:
            return "low-active"
        return "active" if past_active < 0 else "semi-active"

    def whole(self, frame: FrameRef, now: FrameRef) -> Sighting:
        """A frame that was chosen by its time, with nothing looked for in it."""
        return Sighting(frame, self.tier_of(frame, now))

    def allowed(self, span: Span, now: FrameRef) -> Span:
        """The part of `span` that may be searched: nothing later than `now`."""
        return Span(span.start, min(span.end, now.wall))

    def search(self, probe: Probe, words: Sequence[str], now: FrameRef, span: Span) -> list[Sighting]:
        """The frames in `span` that may show `probe`, best first. Notes with any of `words` add their frames."""
        span = self.allowed(span, now)
        recent = self._in_the_rings(now)
        older = span
        if recent:
            oldest_recent, _ = recent[0]
            older = Span(span.start, min(span.end, oldest_recent.wall - 1e-3))
        hidden = self._outside_top_clusters(probe)
        candidates = [
            (frame, vectors)
            for frame, vectors in recent
            if span.start <= frame.wall <= span.end and (frame.keyframe or frame.id not in hidden)
        ]
        stored = [frame for frame in self._low_active(probe, words, older) if older.start <= frame.wall <= older.end]
        readable = self._store.segments.vectors_of([frame.id for frame in stored])
        candidates += [(frame, readable[frame.id]) for frame in stored if frame.id in readable]
        found = self._sightings(candidates, probe, now)
        return sorted(found, key=lambda sighting: (-sighting.score, -sighting.frame.wall))

    def scan(self, probe: Probe, now: FrameRef, span: Span) -> Array:
        """The hits of `Segments.scan`: each whole frame's score, oldest first."""
        return self._store.segments.scan(probe, self.allowed(span, now))

    def trace(self, hits: Array, probe: Probe, now: FrameRef, share: float) -> list[Sighting]:
        """All the frames of a scan that score at least a `share` of what the best does.

        Their regions are read in the order of the whole frames' scores, until a batch adds nothing.
        """
        ranked = hits[np.argsort(-hits["score"])][:_MOST_TRACED]
        found: list[Sighting] = []
        least = 0.0
        for start in range(0, len(ranked), _TRACED_AT_A_TIME):
            batch = self._scored(ranked[start : start + _TRACED_AT_A_TIME], probe, now)
            least = max([least, *(share * each.score for each in batch)])
            if not any(each.score >= least for each in batch):
                break
            found += batch
        return [each for each in found if each.score >= least]

    def trace_from(
        self, end: Order, hits: Array, probe: Probe, now: FrameRef, bar: Callable[[float], float]
    ) -> list[Sighting]:
        """The best frames of a scan, and the likely ones from one `end` until one reaches the `bar` for the best."""
        ranked = np.argsort(-hits["score"])[:_MOST_TRACED]
        found = self._scored(hits[ranked[:_TRACED_AT_A_TIME]], probe, now)
        in_turn = np.sort(ranked[_TRACED_AT_A_TIME:])[:: -1 if end == "last" else 1]
        for start in range(0, len(in_turn), _TRACED_AT_A_TIME):
            batch = self._scored(hits[in_turn[start : start + _TRACED_AT_A_TIME]], probe, now)
            found += batch
            if batch and max(each.score for each in batch) >= bar(max(each.score for each in found)):
                break
        return found

    def usual_score(self, hits: Array, probe: Probe, now: FrameRef) -> float:
        """The lower quartile of a scan's scores, from a sample of its frames."""
        sample = self._scored(hits[:: 1 + len(hits) // _SAMPLED], probe, now)
        return float(np.quantile([each.score for each in sample] or [0.0], 0.25))

    def same_view(self, first: FrameRef, second: FrameRef) -> bool:
        """Whether two frames are close enough to have a neighbour in common in a cluster."""
        vectors = self._store.segments.vectors_of([first.id, second.id])
        if first.id not in vectors or second.id not in vectors:
            return False
        return _distance(vectors[first.id], vectors[second.id]) <= 2 * self.index.calibration.eps

    def distances(self, frames: Sequence[FrameRef]) -> Floats:
        """Between each two whole frames. Those that cannot be compared count as far apart."""
        indexed = self._store.segments.vectors_of([frame.id for frame in frames])
        distances = np.ones((len(frames), len(frames)), np.float32)
        for encoder in {each.encoder for each in indexed.values()}:
            own = [
                at for at, frame in enumerate(frames) if frame.id in indexed and indexed[frame.id].encoder == encoder
            ]
            wholes = unit(np.array([indexed[frames[at].id].vectors[0] for at in own]))
            distances[np.ix_(own, own)] = 1 - wholes @ wholes.T
        return distances

    def without_copies(self, frames: Sequence[FrameRef]) -> list[FrameRef]:
        """The frames without those that show next to nothing that an earlier one of them does not."""
        are_copies = self.distances(frames) < A_COPY * self.index.calibration.eps
        kept: list[int] = []
        for place, frame in enumerate(frames):
            if frame not in frames[:place] and not are_copies[place, kept].any():
                kept.append(place)
        return [frames[place] for place in kept]

    def staying(self, frames: Sequence[FrameRef], now: FrameRef) -> list[float]:
        """For each frame, the share of the half minute around it that was spent in the same scene, from a sample."""

        def around(frame: FrameRef) -> set[int]:
            within = self.frames_in(Span(frame.wall - _STAY_SECONDS, frame.wall + _STAY_SECONDS), now)
            return {frame.id, *(each.id for each in spread(within, _STAY_SAMPLE))}

        samples = [around(frame) for frame in frames]
        indexed = self._store.segments.vectors_of(sorted(set().union(*samples)))
        wholes = {frame: unit(each.vectors[0]) for frame, each in indexed.items()}
        least = 1 - SAME_SCENE * self.index.calibration.eps

        def is_alike(first: int, second: int) -> bool:
            return indexed[first].encoder == indexed[second].encoder and bool(wholes[first] @ wholes[second] >= least)

        def share(frame: int, sample: set[int]) -> float:
            if frame not in indexed:
                return 1.0
            readable = sample & indexed.keys()
            return len([other for other in readable if is_alike(frame, other)]) / len(readable)

        return [share(frame.id, sample) for frame, sample in zip(frames, samples, strict=True)]

    def frames_in(self, span: Span, now: FrameRef) -> list[FrameRef]:
        return self._store.frames.within(self.allowed(span, now))

    def frame_after(self, frame: FrameRef) -> FrameRef | None:
        return self._store.frames.first_after(frame.recording, frame.t)

    def showable(self, found: Iterable[Sighting]) -> Iterator[Sighting]:
        """Leaves out the frames whose pictures are damaged."""
        return (each for each in found if self._store.segments.is_whole(each.frame.id))

    def without_repeats(self, found: Iterable[Sighting]) -> Iterator[Sighting]:
        """Leaves out views like an earlier one: a view that comes back all day would take every place."""
        views: list[Indexed] = []
        for each in self.showable(found):
            view = self._store.segments.indexed(each.frame.id)
            if all(_distance(view, other) > self.index.calibration.eps / 2 for other in views):
                views.append(view)
                yield each

    def look_at(self, frame: FrameRef, probe: Probe, now: FrameRef) -> Sighting:
        return self._sightings([(frame, self._store.segments.indexed(frame.id))], probe, now)[0]

    def region_matches(self, frame: FrameRef, probe: Probe) -> dict[Box, float]:
        encoder, vectors = self._store.segments.indexed(frame.id)
        if encoder not in probe or len(vectors) != len(self._views):
            return {}
        matches = similarities(vectors, probe[encoder]).tolist()
        return dict(zip(self.index.views[1:], matches[1:], strict=True))

    def by_encoder(self, found: Sequence[Sighting]) -> list[list[Sighting]]:
        """The sightings in groups, for scores that mean something else with each encoder."""
        indexed = self._store.segments.vectors_of([each.frame.id for each in found])
        groups = defaultdict(list)
        for each in found:
            if each.frame.id in indexed:
                groups[indexed[each.frame.id].encoder].append(each)
        return list(groups.values())

    def is_beyond(self, probe: Probe) -> bool:
        """Whether some frames have an encoder for which `probe` has no vector, so that no search finds them."""
        return not self._store.segments.encoders() <= probe.keys()

    def nearest(self, wall: float, span: Span, now: FrameRef) -> FrameRef | None:
        return self._store.frames.nearest(wall, self.allowed(span, now))

    def cluster_labels(self) -> dict[int, int]:
        """The cluster of each semi-active frame that is not noise."""
        record = self._rings.clusters.newest()
        if record is None:
            return {}
        labelled = zip(record["frames"].tolist(), record["labels"].tolist(), strict=True)
        return {frame: label for frame, label in labelled if label >= 0}

    def _scored(self, hits: Array, probe: Probe, now: FrameRef) -> list[Sighting]:
        frames = self._store.frames.behind(hits)
        readable = self._store.segments.vectors_of([frame.id for frame in frames])
        return self._sightings([(each, readable[each.id]) for each in frames if each.id in readable], probe, now)

    def _sightings(self, frames: Sequence[_Indexed], probe: Probe, now: FrameRef) -> list[Sighting]:
        """Scores frames, each by its own encoder's vector. One whose encoder is not to be had scores nothing."""
        found = []
        for encoder, run in groupby(frames, lambda each: each[1].encoder):
            if encoder in probe:
                found += self._of_one_encoder(list(run), probe[encoder], now)
            else:
                found += [self.whole(frame, now) for frame, _ in run]
        return found

    def _of_one_encoder(self, frames: Sequence[_Indexed], query: Floats, now: FrameRef) -> list[Sighting]:
        """The whole knows the scene and the best region knows small things, so each counts for half."""
        scores = similarities(np.array([indexed.vectors for _, indexed in frames]), query)
        count = scores.shape[1]
        views = self._views if count == len(self._views) else np.array([WHOLE] * count)
        regions = slice(min(1, count - 1), None)
        best = scores[:, regions].max(axis=1)
        # A thing lies across several regions, and their weighted mean is steadier than the best one.
        weights = np.exp((scores[:, regions] - best[:, None]) / _REGION_TEMPERATURE)
        boxes = (weights @ views[regions] / weights.sum(axis=1, keepdims=True)).round(3)
        scored = zip(frames, scores[:, 0].tolist(), best.tolist(), boxes.tolist(), strict=True)
        return [
            Sighting(frame, self.tier_of(frame, now), (whole + match) / 2, Box(*box), match)
            for (frame, _), whole, match, box in scored
        ]

    def _in_the_rings(self, now: FrameRef) -> list[_Indexed]:
        """The rings' frames, oldest first. They are caches, so only what the store also has counts."""
        recent = Span(now.wall - self.settings.ring_seconds, now.wall)
        stored = {frame.id: frame for frame in self._store.frames.within(recent)}
        records = self._rings.embeddings.snapshot()
        held = zip(records["frame"].tolist(), records["vectors"], strict=True)
        return [(stored[frame], Indexed(self._identity, vectors)) for frame, vectors in held if frame in stored]

    def _outside_top_clusters(self, probe: Probe) -> set[int]:
        """The frames of the clusters that match least. Noise is never left out: a glimpse is what people ask about."""
        record = self._rings.clusters.newest()
        if record is None:
            return set()
        labels = np.unique(record["labels"][record["labels"] >= 0])
        best_first = labels[np.argsort(-similarities(record["centroids"][labels], probe[self._identity]))]
        return set(record["frames"][np.isin(record["labels"], best_first[_TOP_CLUSTERS:])].tolist())

    def _low_active(self, probe: Probe, words: Sequence[str], span: Span) -> set[FrameRef]:
        """A shortlist of stored frames, by their whole-frame vectors and by their notes."""
        hits = self._store.segments.scan(probe, span)
        if not len(hits):
            return set()
        scores = hits["score"]
        best = np.argpartition(-scores, min(_SHORTLIST, len(scores) - 1))[:_SHORTLIST]
        good = np.flatnonzero(scores >= (scores.max() + scores.mean()) / 2)
        shortlist = hits[np.union1d(best, [*good[:_ENDS], *good[-_ENDS:]]).astype(int)]
        noted = [frame for note in self._store.notes.search(words, span, _TOP_NOTES) for frame in note.frames]
        return {*self._store.frames.behind(shortlist), *self._store.frames.kept(noted)}


def _distance(first: Indexed, second: Indexed) -> float:
    """Between two whole frames. Those of different encoders cannot be compared, and count as far apart."""
    if first.encoder != second.encoder:
        return 1.0
    return float(1 - unit(first.vectors[0]) @ unit(second.vectors[0]))
