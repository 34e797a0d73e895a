"""Merge identical points. A photo has three or four times as many pixels as colours."""

import numpy as np

from kmeans_lab.cluster.accelerated.row_blocks import argsort_high_bits, sample_rows

# Outside these limits, sorting the points tends to take more time than it saves.
MIN_POINTS, MAX_COLUMNS = 20_000, 8
SAMPLE_SIZE, MAX_DISTINCT_FRACTION = 2_048, 0.97


def merge_duplicates(points: np.ndarray) -> tuple[np.ndarray, np.ndarray | None, np.ndarray | None]:
    """Return `rows`, their counts and `inverse`, such that `rows[inverse]` equals `points`.

    If merging is unlikely to save time, return `points`, None and None. This is many times faster
    than `np.unique(points, axis=0)`, but a hash collision can leave some duplicates unmerged.
    """
    if len(points) < MIN_POINTS or points.shape[1] > MAX_COLUMNS:
        return points, None, None
    sampled_hashes = np.sort(_hash_rows(sample_rows(points, SAMPLE_SIZE)))
    if np.count_nonzero(np.diff(sampled_hashes)) > MAX_DISTINCT_FRACTION * len(sampled_hashes):
        return points, None, None
    order = argsort_high_bits(_hash_rows(points))
    sorted_points = points.take(order, axis=0)
    is_first = np.arange(len(points)) == 0
    for column in sorted_points.T:
        is_first[1:] |= column[1:] != column[:-1]
    starts = is_first.nonzero()[0]
    counts = np.diff(starts, append=len(points))
    inverse = np.empty_like(order)
    inverse[order] = np.arange(len(starts)).repeat(counts)
    return sorted_points.take(starts, axis=0), counts.astype(float), inverse


def _hash_rows(points: np.ndarray) -> np.ndarray:
    """Return the bits of each row's product with a vector of unrelated irrational numbers."""
    return (points @ np.sin(np.arange(1, points.shape[1] + 1))).view(np.int64)
