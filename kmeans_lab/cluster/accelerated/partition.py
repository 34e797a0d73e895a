"""The assignment of points to clusters, kept up to date while the centroids move."""

import numpy as np

from kmeans_lab.cluster.accelerated.bounded_search import create_repeated_search
from kmeans_lab.cluster.accelerated.direct_search import DirectSearch, ExactSearch
from kmeans_lab.cluster.accelerated.duplicates import merge_duplicates
from kmeans_lab.cluster.accelerated.running_totals import RunningTotals
from kmeans_lab.cluster.accelerated.tiled_search import TiledSearch, is_tileable, sort_by_position


class Partition:
    """Holds each point's label, and each cluster's size and column sums.

    Args:
        points: A float array with one row per point.
        n_clusters: The number of centroids that `assign_points` will be given.
    """

    sizes: np.ndarray
    sums: np.ndarray

    def __init__(self, points: np.ndarray, n_clusters: int) -> None:
        # The work is done on merged or sorted rows. `_inverse` holds each point's row index.
        rows, counts, self._inverse = merge_duplicates(points)
        self._search: ExactSearch | DirectSearch | TiledSearch
        if counts is None and is_tileable(points, n_clusters):
            rows, self._inverse = sort_by_position(points)
            self._search = TiledSearch(rows, n_clusters)
        else:
            self._search = create_repeated_search(rows, n_clusters)
        self._totals = RunningTotals(rows, n_clusters, counts)

    @property
    def labels(self) -> np.ndarray:
        """Each point's cluster in the latest assignment."""
        labels = self._totals.labels
        return (labels if self._inverse is None else labels.take(self._inverse)).astype(int)

    def assign_points(self, centroids: np.ndarray) -> int:
        """Assign each point to the nearest of `centroids`. Return how many changed cluster."""
        labels = self._search.find_labels(centroids)
        n_changed, self.sizes, self.sums = self._totals.update_totals(labels)
        return n_changed

    def compute_inertia(self, centroids: np.ndarray) -> float:
        """Return the summed squared distance from each point to its own row of `centroids`."""
        return self._totals.compute_inertia(centroids)
