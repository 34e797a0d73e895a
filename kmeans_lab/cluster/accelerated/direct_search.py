"""Find nearest centroids by estimating every squared distance with one float32 matrix product.

The estimates have a known maximum error. Only points with several centroids within that error of
the nearest are recomputed in float64, so the labels are exactly those of by_hand.py.
"""

import copy
from typing import Self

import numpy as np

from kmeans_lab.by_hand import compute_distance_table
from kmeans_lab.cluster.accelerated.row_blocks import (
    Rows,
    estimate_median,
    get_indices,
    select_memory_order,
    split_into_blocks,
    take_rows,
)
from kmeans_lab.validation import prevent_underflow

EPSILON = float(np.finfo(np.float32).eps)
MIN_SQUARE, MAX_SQUARE = 1e-30, 1e30  # Well inside the range of float32.
MIN_ELEMENTS_TO_ESTIMATE = 3_000  # With fewer differences to square, estimating saves no time.
MAX_COLUMNS_TO_ESTIMATE = 100_000  # With more, the relative error exceeds 1%.


class ExactSearch:
    """Computes `compute_distance_table(points, centroids).argmin(axis=1)`, without underflow."""

    def __init__(self, points: np.ndarray) -> None:
        self.points = np.asarray(points, order=select_memory_order(points))

    def find_labels(self, centroids: np.ndarray) -> np.ndarray:
        """Return the index of each point's nearest row of `centroids`."""
        labels = np.zeros(len(self.points), np.min_scalar_type(len(centroids)))
        if len(centroids) > 1:
            for block in split_into_blocks(len(labels), centroids.size):
                distances = _compute_comparable_distances(self.points[block], centroids)
                labels[block] = distances.argmin(axis=1)
        return labels


class DirectSearch:
    """Gives the labels of `ExactSearch`, from bounds on the squared distances.

    The product of the rows (x, |x|², 1) and (-2c, 1, |c|²) is D = |x - c|². In float32, its error
    is below E (|x|² + |c|²), where E is `relative_error`. Scaling both squared norms by 1 - E makes
    the product a lower bound L. As |c|² <= 2 |x|² + 2 D, it follows that
    D <= (L + 6 E |x|²) / (1 - 4 E). So an outlier does not loosen the bounds of other points.
    """

    @np.errstate(over="ignore")
    def __init__(self, points: np.ndarray, n_clusters: int) -> None:
        n_points, n_columns = points.shape
        self.points = points
        self.cluster_indices = np.arange(n_clusters, dtype=np.min_scalar_type(n_clusters))[:, None]
        self.blocks = split_into_blocks(n_points, n_clusters)
        # Centring the points leaves float32's precision for the differences between them.
        self.origin = estimate_median(points)
        relative_error = (1.5 * n_columns + 6) * EPSILON
        self.augmented_points = np.empty((n_points, n_columns + 2), np.float32)
        self.tolerances = np.empty(n_points, np.float32)
        order = select_memory_order(points)
        for block in split_into_blocks(n_points, n_columns):
            rows = self.augmented_points[block]
            centred = np.subtract(points[block], self.origin, out=rows[:, :-2], order=order)
            squared_norms = np.einsum("ij,ij->i", centred, centred, order=order)
            rows[:, -2] = squared_norms * (1 - relative_error)
            rows[:, -1] = 1 - relative_error
            # Using 7 and 8 in place of 6 and 4 allows for the rounding of the bounds themselves.
            self.tolerances[block] = squared_norms * (7 * relative_error) + MIN_SQUARE
        self.tolerance_factor = np.array(1 + 8 * relative_error, np.float32)
        if not self.tolerances.max() <= MAX_SQUARE * relative_error:
            # Equal bounds send every point to `ExactSearch`.
            self.augmented_points[:] = self.tolerances[:] = 0
        self.augmented_centroids = np.ones((n_clusters, n_columns + 2), np.float32)

    def find_labels(self, centroids: np.ndarray) -> np.ndarray:
        """Return the index of each point's nearest row of `centroids`."""
        self._set_centroids(centroids)
        blocks = [self._find_row_labels(block, centroids) for block in self.blocks]
        return blocks[0] if len(blocks) == 1 else np.concatenate(blocks)

    def estimate_labels(
        self, centroids: np.ndarray, margins: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return labels, and the indices of the points whose label may be wrong.

        For every other point, the second nearest of `centroids` is farther than the nearest by
        more than that point's entry of `margins`.
        """
        self._set_centroids(centroids)
        labels, n_candidates = np.empty((2, len(margins)), self.cluster_indices.dtype)
        for block in self.blocks:
            lower_bounds = self._compute_lower_bounds(block)
            upper_bounds = self._compute_upper_bounds(np.minimum.reduce(lower_bounds), block)
            is_candidate = lower_bounds <= np.square(np.sqrt(upper_bounds) + margins[block])
            labels[block] = self._find_last_candidates(is_candidate)
            n_candidates[block] = self._count_candidates(is_candidate)
        return labels, (n_candidates > 1).nonzero()[0]

    def select_tiles(self, tiles: np.ndarray, tile_size: int) -> Self:
        """Return a search of only the `tiles`, which are indices of runs of `tile_size` points."""

        def take_tiles(array: np.ndarray) -> np.ndarray:
            row_shape = array.shape[1:]
            return array.reshape(-1, tile_size, *row_shape).take(tiles, 0).reshape(-1, *row_shape)

        subset = copy.copy(self)
        subset.points = take_tiles(self.points)
        subset.augmented_points = take_tiles(self.augmented_points)
        subset.tolerances = take_tiles(self.tolerances)
        subset.blocks = split_into_blocks(len(subset.points), len(self.cluster_indices))
        return subset

    def _set_centroids(self, centroids: np.ndarray) -> None:
        centred = centroids - self.origin
        squared_norms = np.vecdot(centred, centred)
        if not sum(squared_norms.tolist()) <= MAX_SQUARE:
            centred[:] = squared_norms[:] = 0  # Equal bounds send every point to `ExactSearch`.
        self.augmented_centroids[:, :-2] = centred * -2.0
        self.augmented_centroids[:, -1] = squared_norms

    def _compute_lower_bounds(self, rows: Rows) -> np.ndarray:
        """Return a row per centroid, and a column per point in `rows`."""
        return self.augmented_centroids @ take_rows(self.augmented_points, rows).T

    def _compute_upper_bounds(self, lower_bounds: np.ndarray, rows: Rows) -> np.ndarray:
        """Return the upper bound that matches one lower bound for each point in `rows`."""
        return np.asarray((lower_bounds + take_rows(self.tolerances, rows)) * self.tolerance_factor)

    def _find_row_labels(self, rows: Rows, centroids: np.ndarray) -> np.ndarray:
        lower_bounds = self._compute_lower_bounds(rows)
        upper_bounds = self._compute_upper_bounds(np.minimum.reduce(lower_bounds), rows)
        is_candidate = lower_bounds <= upper_bounds
        labels = self._find_last_candidates(is_candidate)
        if np.count_nonzero(is_candidate) > len(labels):
            is_ambiguous = self._count_candidates(is_candidate) > 1
            points = self.points[get_indices(rows, is_ambiguous)]
            labels[is_ambiguous] = ExactSearch(points).find_labels(centroids)
        return labels

    def _find_last_candidates(self, is_candidate: np.ndarray) -> np.ndarray:
        """Return each column's last true row. This is many times faster than `argmax(axis=0)`."""
        return np.asarray(np.maximum.reduce(is_candidate.view(np.uint8) * self.cluster_indices))

    def _count_candidates(self, is_candidate: np.ndarray) -> np.ndarray:
        return np.asarray(np.add.reduce(is_candidate.view(np.uint8), 0, self.cluster_indices.dtype))


def create_direct_search(points: np.ndarray, n_clusters: int) -> ExactSearch | DirectSearch:
    """Return the fastest search that reuses no earlier result.

    Args:
        points: An array with one row per point.
        n_clusters: The number of centroids that `find_labels` will be given.
    """
    return (
        DirectSearch(points, n_clusters)
        if is_estimable(points, n_clusters)
        else ExactSearch(points)
    )


def is_estimable(points: np.ndarray, n_clusters: int) -> bool:
    """Return whether float32 estimates save time on `points` with `n_clusters` centroids."""
    is_large = points.size * n_clusters >= MIN_ELEMENTS_TO_ESTIMATE
    return is_large and n_clusters > 1 and points.shape[1] <= MAX_COLUMNS_TO_ESTIMATE


def _compute_comparable_distances(points: np.ndarray, centroids: np.ndarray) -> np.ndarray:
    """Return the table of squared distances, scaled up if a square would underflow."""
    try:
        with np.errstate(under="raise"):
            return compute_distance_table(points, centroids)
    except FloatingPointError:
        return (prevent_underflow(points[:, np.newaxis, :] - centroids) ** 2).sum(axis=2)
