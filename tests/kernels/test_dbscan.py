import numpy as np
import pytest
from sklearn.cluster import DBSCAN

from wearbuddy_kernels.dbscan import FREE, NOISE, IncrementalDbscan


def on_circle(*degrees):
    angles = np.radians(degrees)
    return np.stack([np.cos(angles), np.sin(angles)], axis=1).astype(np.float32)


def eps_of(degrees):
    return 1 - np.cos(np.radians(degrees))


def partition(slots, labels):
    return {frozenset(slots[labels == label]) for label in set(labels)}


def assert_equals_sklearn(dbscan, window, eps, min_points):
    labels = dbscan.labels
    assert set(np.flatnonzero(labels != FREE)) == set(window)
    if not window:
        assert dbscan.centroids() == {}
        return
    slots = np.array(sorted(window))
    points, labels = np.array([window[slot] for slot in slots]), labels[slots]
    reference = DBSCAN(eps=eps, min_samples=min_points, metric="cosine").fit(points)
    core = reference.core_sample_indices_
    assert list(np.flatnonzero(dbscan.core)) == list(slots[core])
    assert partition(slots[core], labels[core]) == partition(slots[core], reference.labels_[core])
    assert list(labels == NOISE) == list(reference.labels_ == -1)
    for point, label in zip(points[labels >= 0], labels[labels >= 0], strict=True):
        assert label in labels[core][1 - points[core] @ point <= eps]
    centroids = dbscan.centroids()
    assert set(centroids) == set(labels) - {NOISE}
    for label, centroid in centroids.items():
        np.testing.assert_allclose(centroid, points[labels == label].mean(axis=0), atol=1e-5)


@pytest.mark.parametrize("seed", range(30))
def test_any_sequence_of_insertions_and_expiries_equals_sklearn(seed):
    random = np.random.default_rng(seed)
    capacity, min_points = int(random.integers(1, 40)), int(random.integers(1, 6))
    # Whole degrees and a radius between two of them: duplicates occur, and no pair sits on the boundary.
    eps = eps_of(random.integers(3, 15) + 0.5)
    dbscan, window = IncrementalDbscan(capacity, 2, eps, min_points), {}
    for _ in range(120):
        slot = int(random.integers(capacity))
        if random.random() < 0.3:
            dbscan.expire(slot)
            window.pop(slot, None)
        else:
            (window[slot],) = on_circle(random.integers(150))
            dbscan.insert(slot, window[slot])
        assert_equals_sklearn(dbscan, window, eps, min_points)


def test_a_sliding_window_of_embeddings_equals_sklearn():
    random = np.random.default_rng(0)
    dbscan, window, point, most = IncrementalDbscan(120, 768, 0.08, 5), {}, random.normal(size=768), 0
    for step in range(300):
        point = point + random.normal(size=768) * random.choice([0.1, 0.2, 1.0], p=[0.6, 0.3, 0.1])
        point *= 768**0.5 / np.linalg.norm(point)
        window[step % 120] = (point / 768**0.5).astype(np.float32)
        dbscan.insert(step % 120, window[step % 120])
        if step % 5 == 0:
            assert_equals_sklearn(dbscan, window, 0.08, 5)
            most = max(most, len(dbscan.centroids()))
    assert most > 3


def test_a_bridge_merges_two_clusters_and_its_expiry_splits_them():
    dbscan = IncrementalDbscan(8, 2, eps_of(5.5), 3)
    for slot, point in enumerate(on_circle(0, 1, 2, 10, 11, 12)):
        dbscan.insert(slot, point)
    assert len(dbscan.centroids()) == 2
    dbscan.insert(6, on_circle(6)[0])
    assert len(dbscan.centroids()) == 1
    dbscan.expire(6)
    assert partition(np.arange(6), dbscan.labels[:6]) == {frozenset({0, 1, 2}), frozenset({3, 4, 5})}


def test_arguments_that_would_reach_outside_the_arrays_are_refused():
    dbscan = IncrementalDbscan(4, 2, 0.1, 2)
    with pytest.raises(IndexError):
        dbscan.insert(4, on_circle(0)[0])
    with pytest.raises(ValueError, match="2 dimensions"):
        dbscan.insert(0, np.ones(3, np.float32))
