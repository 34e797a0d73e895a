"""Geometric medians, which minimise the summed Euclidean distance, computed with BFGS."""

import numpy as np


def compute_cluster_medians(
    points: np.ndarray, labels: np.ndarray, centroids: np.ndarray
) -> np.ndarray:
    """Return each cluster's geometric median. An empty cluster keeps its row of `centroids`."""
    from scipy.optimize import minimize

    medians = centroids.copy()
    for cluster in np.flatnonzero(np.bincount(labels)):
        offsets = points.compress(labels == cluster, axis=0) - centroids[cluster]
        # The optimiser's tolerances suit numbers near 1, so divide by the mean offset.
        scale = np.abs(offsets).mean() or 1.0
        columns = np.ascontiguousarray(offsets.T) / scale
        initial_guess = np.zeros(len(columns))
        result = minimize(
            _compute_mean_distance_and_gradient,
            initial_guess,
            args=(columns,),
            method="BFGS",
            jac=True,
        )
        medians[cluster] += result.x * scale
    return medians


def _compute_mean_distance_and_gradient(
    centre: np.ndarray, columns: np.ndarray
) -> tuple[float, np.ndarray]:
    offsets = centre[:, None] - columns
    # The small constant makes the distance differentiable at each data point.
    distances = np.sqrt(np.einsum("ij,ij->j", offsets, offsets) + 1e-14)
    return distances.mean(), offsets @ (1 / distances) / len(distances)
