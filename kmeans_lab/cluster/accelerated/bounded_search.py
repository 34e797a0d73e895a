"""Skip the points whose label cannot have changed (Hamerly's bound).

A point's margin is its distance to the nearest other centroid minus that to its own. Its label
stays valid until the centroids have drifted as far as that margin. The margin is then recomputed,
and only if it is no longer positive does the point need a search.
"""

import math

import numpy as np

from kmeans_lab.cluster.accelerated.direct_search import (
    EPSILON,
    MAX_SQUARE,
    DirectSearch,
    ExactSearch,
    create_direct_search,
    is_estimable,
)
from kmeans_lab.cluster.accelerated.row_blocks import Rows, get_indices, select_blocks, take_rows

MIN_ELEMENTS_TO_SKIP = 100_000


class BoundedSearch(DirectSearch):
    """Gives the labels of `DirectSearch`, and is faster if the centroids move little per call."""

    def __init__(self, points: np.ndarray, n_clusters: int) -> None:
        super().__init__(points, n_clusters)
        self.previous_centroids: np.ndarray | None = None
        # A point's label is valid until the cumulative drift reaches that point's limit.
        self.drift = 0.0
        self.drift_limits = np.zeros(len(points), np.float32)

    def find_labels(self, centroids: np.ndarray) -> np.ndarray:
        """Return the index of each point's nearest row of `centroids`."""
        previous_centroids, self.previous_centroids = self.previous_centroids, centroids
        if previous_centroids is None:
            self.labels = super().find_labels(centroids)
            return self.labels
        self._set_centroids(centroids)
        self.drift += compute_max_margin_loss(previous_centroids, centroids)
        stale = (self.drift_limits <= self.drift * (1 + 4 * EPSILON)).nonzero()[0]
        self.labels = self.labels.copy()
        unconfirmed = [stale[:0]]
        for rows in select_blocks(stale, len(self.labels), len(centroids)):
            margins = self._compute_margins(rows)
            self.drift_limits[rows] = margins + self.drift
            unconfirmed.append(get_indices(rows, margins <= 0))
        for rows in select_blocks(np.concatenate(unconfirmed), len(self.labels), len(centroids)):
            self.labels[rows] = self._find_row_labels(rows, centroids)
        return self.labels

    def _compute_margins(self, rows: Rows) -> np.ndarray:
        """Return a lower bound on the margin of each point in `rows`."""
        lower_bounds = self._compute_lower_bounds(rows)
        n_rows = lower_bounds.shape[1]
        own_entries = take_rows(self.labels, rows).astype(np.intp)
        own_entries *= n_rows
        own_entries += np.arange(n_rows)
        to_own = self._compute_upper_bounds(lower_bounds.take(own_entries), rows)
        lower_bounds.ravel()[own_entries] = np.inf
        to_others = np.minimum.reduce(lower_bounds)
        to_others[to_others < 0] = 0
        return np.asarray(np.sqrt(to_others) - np.sqrt(to_own))


def create_repeated_search(points: np.ndarray, n_clusters: int) -> ExactSearch | DirectSearch:
    """Return the fastest search for a sequence of moving centroids.

    Args:
        points: A float array with one row per point.
        n_clusters: The number of centroids that `find_labels` will be given.
    """
    n_elements = len(points) * n_clusters + points.size // 4
    if n_elements >= MIN_ELEMENTS_TO_SKIP and is_estimable(points, n_clusters):
        return BoundedSearch(points, n_clusters)
    return create_direct_search(points, n_clusters)


def compute_max_margin_loss(old_centroids: np.ndarray | None, centroids: np.ndarray) -> float:
    """Return the most that any margin shrinks if the centroids move from `old_centroids`.

    In the worst case, a point's own centroid recedes while another one approaches.
    """
    if old_centroids is None:
        return math.inf
    shifts = centroids - old_centroids
    *_, second_largest, largest = sorted(np.vecdot(shifts, shifts).tolist())
    # The cap exceeds every margin, and prevents an overflow in float32.
    return min(math.sqrt(largest) + math.sqrt(second_largest), MAX_SQUARE)
