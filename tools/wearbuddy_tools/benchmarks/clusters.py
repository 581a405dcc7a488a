"""How DBSCAN's radius divides recordings into scenes: the measurement behind an encoder's `eps`."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from wearbuddy_kernels.dbscan import NOISE, IncrementalDbscan
from wearbuddy_models.arrays import Floats
from wearbuddy_tools.benchmarks.dbscan import WINDOW

_RADII = (0.03, 0.04, 0.05, 0.06, 0.07, 0.08, 0.1, 0.14, 0.2, 0.27)


def sweep_eps(recordings: Sequence[Floats], min_points: int) -> Iterator[dict[str, Any]]:
    """Means over the recordings. A good radius leaves neither noise nor one cluster with most of the frames."""
    for eps in _RADII:
        rows = []
        for embeddings in recordings:
            window = embeddings[:WINDOW]
            dbscan = IncrementalDbscan(len(window), window.shape[1], eps, min_points)
            for slot, point in enumerate(window):
                dbscan.insert(slot, point)
            labels = dbscan.labels
            largest = np.bincount(labels[labels != NOISE]).max(initial=0) / len(labels)
            rows.append((len(dbscan.centroids()), np.mean(labels == NOISE), largest))
        clusters, noise, largest = np.mean(rows, axis=0).round(2).tolist()
        yield {"eps": eps, "clusters": clusters, "noise_share": noise, "largest_share": largest}
