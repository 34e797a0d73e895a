"""Update each cluster's size and sums from only the points that change cluster.

The inertia follows from those totals, without another pass over the points.
"""

import numpy as np

from kmeans_lab.cluster.accelerated.row_blocks import (
    Rows,
    estimate_median,
    sample_rows,
    select_blocks,
    take_rows,
)

MAX_RECOMPUTED_POINTS, MAX_RECOMPUTED_COLUMNS = 1_000, 10
MIN_ELEMENTS_TO_BIN = 5_000  # With fewer, one matrix product is faster than `bincount`.
MIN_ELEMENTS_TO_DERIVE_INERTIA = 500  # With fewer, summing the squared errors is as fast.


class RunningTotals:
    """Computes the results of `compute_cluster_totals`, and the inertia of the latest labels."""

    def __init__(self, points: np.ndarray, n_clusters: int, counts: np.ndarray | None) -> None:
        """`counts` says how many points each row of `points` represents. None means one."""
        n_points, n_columns = points.shape
        self.points, self.counts = points, counts
        self.cluster_indices = np.arange(n_clusters, dtype=np.min_scalar_type(n_clusters))[:, None]
        self.unassigned_labels = np.full(n_points, n_clusters, self.cluster_indices.dtype)
        self.labels = self.unassigned_labels
        self.sizes, self.sums = np.zeros(n_clusters), np.zeros((n_clusters, n_columns))
        self.bins = np.arange(self.sums.size).reshape(self.sums.shape)
        # Small inputs are summed from scratch, so that they round exactly as in by_hand.py.
        is_small = n_points <= MAX_RECOMPUTED_POINTS and n_columns <= MAX_RECOMPUTED_COLUMNS
        self.is_small = is_small and counts is None
        self.origin = None if self.is_small else _select_origin(points)
        offsets = points if self.origin is None else points - self.origin
        self.terms = self._apply_counts(offsets)
        self.sum_of_squares = float(np.vdot(self.terms, offsets))
        # Adding an extreme outlier and subtracting it again would cancel the other terms.
        self.has_outlier = not self.is_small and self.sum_of_squares > _estimate_max_square(offsets)

    def update_totals(self, labels: np.ndarray) -> tuple[int, np.ndarray, np.ndarray]:
        """Return how many points changed cluster, and each cluster's size and column sums.

        The next call may overwrite the sums.
        """
        old_labels, self.labels = self.labels, labels
        is_changed = labels != old_labels
        if self.is_small:
            self._recompute_totals()
            n_changed = int(np.count_nonzero(is_changed))
        else:
            changed = is_changed.nonzero()[0]
            self._adjust_totals(changed, old_labels)
            n_changed = len(changed) if self.counts is None else int(self.counts[changed].sum())
        sums = self.sums if self.origin is None else self.sums + self.sizes[:, None] * self.origin
        return n_changed, self.sizes.astype(int), sums

    def compute_inertia(self, centroids: np.ndarray) -> float:
        """Return the summed squared distance from each point to its own row of `centroids`."""
        if self.points.size >= MIN_ELEMENTS_TO_DERIVE_INERTIA:
            # Over a cluster of n points, the sum of |x - c|² is Σ|x|² - 2 c·Σx + n |c|².
            centred = centroids if self.origin is None else centroids - self.origin
            inertia = self.sum_of_squares - 2 * float(np.vdot(centred, self.sums))
            inertia += sum(self.sizes.dot(centred * centred).tolist())
            if inertia > self.sum_of_squares / 1e5:  # Otherwise too many digits have cancelled.
                return inertia
        errors = centroids.take(self.labels, axis=0)
        errors -= self.points
        return float(np.vdot(self._apply_counts(errors), errors))

    def _recompute_totals(self) -> None:
        """Sum all columns in one call, with a bin for each cluster and column."""
        labels = self.labels.astype(np.intp)
        self.sums.fill(0)
        np.add.at(self.sums.ravel(), self.bins.take(labels, axis=0).ravel(), self.terms.ravel())
        self.sizes[:] = np.bincount(labels, minlength=len(self.sizes))

    def _adjust_totals(self, changed: np.ndarray, old_labels: np.ndarray) -> None:
        """Move the rows with the indices `changed` from `old_labels` to their current labels."""
        if self.has_outlier:
            self.sizes[:] = self.sums[:] = 0
            old_labels, changed = self.unassigned_labels, np.arange(len(old_labels))
        for rows in select_blocks(changed, len(old_labels), max(self.sums.shape)):
            self._move_rows(rows, take_rows(old_labels, rows), take_rows(self.labels, rows))
        if np.count_nonzero(self.sizes) < len(self.sizes):
            self.sums[self.sizes == 0] = 0  # A distant centroid would magnify the rounding residue.

    def _move_rows(self, rows: Rows, old_labels: np.ndarray, new_labels: np.ndarray) -> None:
        n_clusters, n_columns = self.sums.shape
        terms = take_rows(self.terms, rows)
        counts = None if self.counts is None else take_rows(self.counts, rows)
        if n_clusters <= 3 * n_columns or n_clusters * len(terms) < MIN_ELEMENTS_TO_BIN:
            # A row per cluster and a column per point: 1 where added, and -1 where removed.
            is_added = (new_labels == self.cluster_indices).view(np.int8)
            is_removed = (old_labels == self.cluster_indices).view(np.int8)
            changes = (is_added - is_removed).astype(float)
            self.sizes += np.add.reduce(changes, axis=1) if counts is None else changes @ counts
            self.sums += changes.dot(terms)
            return
        # With many clusters, that matrix is slower than summing one column at a time.
        old_bins, new_bins = old_labels.astype(np.intp), new_labels.astype(np.intp)
        for total, weights in [(self.sizes, counts), *zip(self.sums.T, terms.T, strict=True)]:
            total += np.bincount(new_bins, weights, n_clusters)
            if old_labels[0] < n_clusters:  # Either all points were unassigned, or none.
                total -= np.bincount(old_bins, weights, n_clusters)

    def _apply_counts(self, values: np.ndarray) -> np.ndarray:
        return values if self.counts is None else values * self.counts[:, None]


def _select_origin(points: np.ndarray) -> np.ndarray | None:
    """Return each column's value nearest to zero, or None if `points` lie around zero anyway.

    Measuring from there keeps the sums small, and so precise, and sums of integers stay exact.
    """
    sampled_points = sample_rows(points)
    minima, maxima = sampled_points.min(axis=0), sampled_points.max(axis=0)
    corner: np.ndarray = np.minimum(np.maximum(minima, 0), maxima)
    return corner if np.abs(corner).max() > (maxima - minima).max() else None


def _estimate_max_square(offsets: np.ndarray) -> float:
    """Return the sum of squares beyond which `offsets` is taken to hold an extreme outlier."""
    magnitudes = np.abs(sample_rows(offsets)).max(axis=1)
    return float((1e7 * estimate_median(magnitudes)) ** 2)
