"""Incremental DBSCAN over a window of unit vectors, by cosine distance.

A step measures one point against the window and repairs only what it touches. A new core point
merges the clusters around it. A lost core point makes its own cluster, and no other, check for a
split. Each cluster keeps the sum of its members, so a centroid is always at hand.
"""

import numpy as np

from wearbuddy_kernels.jit import Array, kernel

NOISE = -1
FREE = -2
# Rows of the state table. It is one array because each argument adds to the cost of a call.
_LABEL, _DEGREE, _SIZE, _MARK, _STACK = range(5)


class IncrementalDbscan:
    """Points live in numbered slots. A label is below `capacity`, and is used again once its cluster is gone."""

    def __init__(self, capacity: int, dimensions: int, eps: float, min_points: int) -> None:
        self._points = np.zeros((capacity, dimensions), np.float32)
        self._sums = np.zeros((capacity + 1, dimensions), np.float64)
        self._near = np.zeros((capacity, capacity), np.bool_)
        self._state = np.zeros((5, capacity + 1), np.int64)
        self._state[_LABEL] = FREE
        self._closeness = 1.0 - eps
        self._min_points = min_points

    @property
    def labels(self) -> Array:
        """Each slot's cluster, NOISE or FREE."""
        return self._state[_LABEL, :-1].copy()

    @property
    def core(self) -> Array:
        return self._state[_DEGREE, :-1] >= self._min_points

    def centroids(self) -> dict[int, Array]:
        """The mean of each cluster's members, by label."""
        sizes = self._state[_SIZE]
        return {int(label): (self._sums[label] / sizes[label]).astype(np.float32) for label in np.flatnonzero(sizes)}

    def insert(self, slot: int, point: Array) -> None:
        """Puts a unit vector in `slot`, first expiring the point that was there."""
        if point.shape != self._points.shape[1:]:
            raise ValueError(f"expected {self._points.shape[1]} dimensions, got shape {point.shape}")
        self.expire(slot)
        self._points[slot] = point
        _insert(self._state, self._near, self._points, self._sums, slot, self._closeness, self._min_points)

    def expire(self, slot: int) -> None:
        if not 0 <= slot < len(self._points):
            raise IndexError(f"slot {slot} is outside a window of {len(self._points)}")
        _expire(self._state, self._near, self._points, self._sums, slot, self._min_points)


@kernel
def _assign(state: Array, points: Array, sums: Array, slot: int, label: int) -> None:
    old = state[_LABEL, slot]
    if old == label:
        return
    state[_LABEL, slot] = label
    point = points[slot]
    if old >= 0:
        state[_SIZE, old] -= 1
        for axis in range(len(point)):
            sums[old, axis] -= point[axis]
        if state[_SIZE, old] == 0:
            sums[old, :] = 0.0  # rounding must not reach the label's next cluster
    if label >= 0:
        state[_SIZE, label] += 1
        for axis in range(len(point)):
            sums[label, axis] += point[axis]


@kernel
def _unused_label(state: Array) -> int:
    return int(np.argmin(state[_SIZE]))


@kernel
def _flood(state: Array, near: Array, points: Array, sums: Array, seed: int, label: int, min_points: int) -> None:
    """Labels and marks the core points connected to `seed`."""
    state[_MARK, seed] = 1
    state[_STACK, 0] = seed
    depth = 1
    while depth:
        depth -= 1
        slot = state[_STACK, depth]
        _assign(state, points, sums, slot, label)
        for other in range(len(near)):
            if near[slot, other] and not state[_MARK, other] and state[_DEGREE, other] >= min_points:
                state[_MARK, other] = 1
                state[_STACK, depth] = other
                depth += 1


@kernel
def _attach_border(state: Array, near: Array, points: Array, sums: Array, slot: int, min_points: int) -> None:
    """A point that is not core follows a core neighbour, and stays in its cluster if it can."""
    label = NOISE
    for other in range(len(near)):
        if near[slot, other] and state[_DEGREE, other] >= min_points:
            label = state[_LABEL, other]
            if label == state[_LABEL, slot]:
                return
    _assign(state, points, sums, slot, label)


@kernel
def _promote(state: Array, near: Array, points: Array, sums: Array, slot: int, min_points: int) -> None:
    """A new core point merges the clusters of its core neighbours into the largest, and adopts noise."""
    label = NOISE
    for other in range(len(near)):
        settled = near[slot, other] and state[_DEGREE, other] >= min_points and not state[_MARK, other]
        if settled and (label == NOISE or state[_SIZE, state[_LABEL, other]] > state[_SIZE, label]):
            label = state[_LABEL, other]
    if label == NOISE:
        label = _unused_label(state)
    _assign(state, points, sums, slot, label)
    state[_MARK, slot] = 0
    for other in range(len(near)):
        if not near[slot, other] or state[_MARK, other]:
            continue
        theirs = state[_LABEL, other]
        if theirs == NOISE:
            _assign(state, points, sums, other, label)
        elif theirs != label and state[_DEGREE, other] >= min_points:
            for member in range(len(near)):
                if state[_LABEL, member] == theirs:
                    _assign(state, points, sums, member, label)


@kernel
def _insert(
    state: Array, near: Array, points: Array, sums: Array, slot: int, closeness: float, min_points: int
) -> None:
    state[_LABEL, slot] = NOISE
    state[_MARK, :] = 0  # marks the points that have just become core
    point = points[slot]
    for other in range(len(near)):
        if state[_LABEL, other] == FREE:
            continue
        theirs = points[other]
        cosine = np.float32(0)
        for axis in range(len(point)):
            cosine += point[axis] * theirs[axis]
        if other == slot or cosine >= closeness:
            near[slot, other] = near[other, slot] = True
            state[_DEGREE, slot] += 1
            if other != slot:
                state[_DEGREE, other] += 1
                state[_MARK, other] = state[_DEGREE, other] == min_points
    state[_MARK, slot] = state[_DEGREE, slot] >= min_points
    for other in range(len(near)):
        if state[_MARK, other]:
            _promote(state, near, points, sums, other, min_points)
    if state[_DEGREE, slot] < min_points:
        _attach_border(state, near, points, sums, slot, min_points)


@kernel
def _expire(state: Array, near: Array, points: Array, sums: Array, slot: int, min_points: int) -> None:
    if state[_LABEL, slot] == FREE:
        return
    weakened = np.zeros(len(near) + 1, np.bool_)  # by label: the clusters that lose a core point
    for other in range(len(near)):
        if near[slot, other]:
            if state[_DEGREE, other] == min_points or (other == slot and state[_DEGREE, slot] > min_points):
                weakened[state[_LABEL, other]] = True
            near[slot, other] = near[other, slot] = False
            state[_DEGREE, other] -= 1
    state[_DEGREE, slot] = 0
    _assign(state, points, sums, slot, FREE)
    points[slot, :] = 0

    before = state[_LABEL].copy()
    kept = np.zeros(len(near) + 1, np.bool_)  # the first part of a split cluster keeps its label
    state[_MARK, :] = 0
    for other in range(len(near)):
        label = before[other]
        if label >= 0 and weakened[label] and state[_DEGREE, other] >= min_points and not state[_MARK, other]:
            _flood(state, near, points, sums, other, _unused_label(state) if kept[label] else label, min_points)
            kept[label] = True
    for other in range(len(near)):
        if before[other] >= 0 and weakened[before[other]] and state[_DEGREE, other] < min_points:
            _attach_border(state, near, points, sums, other, min_points)
