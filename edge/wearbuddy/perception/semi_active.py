"""Moves frames from active memory into the clustered window, and out of it again."""

from collections import deque

import numpy as np

from wearbuddy.perception.rings import Rings
from wearbuddy.settings import Settings
from wearbuddy_kernels.dbscan import IncrementalDbscan
from wearbuddy_models.arrays import Floats
from wearbuddy_models.manifest import IndexManifest

_SHORTEST_NORM = 1e-12  # keeps a centroid of zeros from being divided by zero


class SemiActiveWindow:
    """Clusters the frames that have left active memory, and publishes the clusters in a ring for search to read.

    A frame enters once it is `active_seconds` old. It leaves `semi_active_seconds` later, or when its slot is needed.
    """

    def __init__(self, settings: Settings, index: IndexManifest, rings: Rings) -> None:
        self._ring = rings.clusters
        self._frames = self._ring.blank()["frames"]  # the number of the frame in each slot, or 0
        self._enters = settings.active_seconds
        self._leaves = settings.active_seconds + settings.semi_active_seconds
        eps = settings.eps or index.calibration.eps
        self._dbscan = IncrementalDbscan(len(self._frames), index.dimensions, eps, settings.min_points)
        # Number, time and embedding of the frames that are too young to enter, oldest first.
        self._active: deque[tuple[int, float, Floats]] = deque(maxlen=rings.embeddings.shape.slots)
        self._clustered: deque[tuple[int, float]] = deque()  # slot and time, oldest first
        self._inserted = 0

    def add(self, frame: int, t: float, vector: Floats) -> None:
        """Takes the newest frame, moves older ones into and out of the window, and publishes the clusters."""
        self._active.append((frame, t, vector))
        while self._active[0][1] <= t - self._enters:
            self._insert(*self._active.popleft())
        while self._clustered and self._clustered[0][1] <= t - self._leaves:
            self._expire_oldest()
        self._publish()

    def _insert(self, frame: int, t: float, vector: Floats) -> None:
        if len(self._clustered) == len(self._frames):
            self._expire_oldest()
        slot = self._inserted % len(self._frames)
        self._inserted += 1
        self._dbscan.insert(slot, vector)
        self._frames[slot] = frame
        self._clustered.append((slot, t))

    def _expire_oldest(self) -> None:
        slot, _ = self._clustered.popleft()
        self._dbscan.expire(slot)
        self._frames[slot] = 0

    def _publish(self) -> None:
        record = self._ring.blank()
        record["frames"] = self._frames
        record["labels"] = self._dbscan.labels
        for label, centroid in self._dbscan.centroids().items():
            record["centroids"][label] = centroid / max(np.linalg.norm(centroid), _SHORTEST_NORM)
        self._ring.write(record)
