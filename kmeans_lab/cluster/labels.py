"""Assign labels to many points, and compute their squared errors."""

import numpy as np

from kmeans_lab.cluster.accelerated import create_direct_search
from kmeans_lab.cluster.accelerated.row_blocks import split_into_blocks


def assign_labels(points: np.ndarray, centroids: np.ndarray) -> np.ndarray:
    """Return the index of the nearest of `centroids` for each point. Ties go to the lowest."""
    return create_direct_search(points, len(centroids)).find_labels(centroids).astype(int)


def compute_squared_errors(
    points: np.ndarray, centroids: np.ndarray, labels: np.ndarray
) -> np.ndarray:
    """Return each point's squared distance to the row of `centroids` that `labels` gives it."""
    errors = np.empty(len(points))
    for block in split_into_blocks(*points.shape):
        differences = centroids.take(labels[block], axis=0).astype(float, copy=False)
        differences -= points[block]
        differences **= 2
        errors[block] = differences @ np.ones(points.shape[1])  # This sums each row.
    return errors
