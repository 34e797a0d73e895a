"""The arithmetic of K-means, small enough to follow with a pencil."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from kmeans_lab.validation import (
    get_column_names,
    prevent_underflow,
    validate_centroids,
    validate_labels,
    validate_numbers,
    validate_points,
)

if TYPE_CHECKING:
    import pandas as pd


def compute_differences(z: ArrayLike, centroids: ArrayLike) -> np.ndarray:
    """Subtract the point z from every centroid."""
    point = validate_numbers(z, "z")
    if point.ndim > 1 and len(point) > 1:
        raise ValueError(f"z must be one point, not shape {point.shape}. Pass one row at a time.")
    return validate_centroids(centroids, point.size) - point.ravel()


def squared_distances(z: ArrayLike, centroids: ArrayLike) -> np.ndarray:
    """Return the squared distance from the point z to each centroid.

    >>> squared_distances([0, 0], [[3, 4], [1, 1]])
    array([25.,  2.])
    """
    return (compute_differences(z, centroids) ** 2).sum(axis=1)


def closest_centroid_index(z: ArrayLike, centroids: ArrayLike) -> int:
    """Return the index of the centroid nearest to z. A tie goes to the lowest index.

    >>> closest_centroid_index([0, 0], [[3, 4], [1, 1]])
    1
    """
    differences = prevent_underflow(compute_differences(z, centroids))  # Only changes the unit.
    return int((differences**2).sum(axis=1).argmin())


def explain_assignment(z: ArrayLike, centroids: ArrayLike) -> "pd.DataFrame":
    """Tabulate the distances from the point z to the centroids, with one row per centroid.

    >>> explain_assignment([0, 0], [[3, 4], [1, 1]])  # doctest: +NORMALIZE_WHITESPACE
               Δx   Δy  Δx²   Δy²  squared distance  closest
    centroid
    0         3.0  4.0  9.0  16.0              25.0    False
    1         1.0  1.0  1.0   1.0               2.0     True
    """
    import pandas as pd

    differences = compute_differences(z, centroids)
    if isinstance(z, pd.Series):  # The index of a DataFrame's row holds the column names.
        names = [str(name) for name in z.index]
    else:
        names = get_column_names(centroids, differences.shape[1])
    column_names = [f"Δ{name}" for name in names] + [f"Δ{name}²" for name in names]
    table = pd.DataFrame(np.hstack([differences, differences**2]), columns=column_names)
    table["squared distance"] = squared_distances(z, centroids)
    table["closest"] = table.index == closest_centroid_index(z, centroids)
    return table.rename_axis("centroid")


def explain_update(points: ArrayLike, labels: ArrayLike, centroids: ArrayLike) -> "pd.DataFrame":
    """Tabulate each centroid's update: the count, sums and mean of the points with its label.

    >>> explain_update([0, 3, 9], [0, 0, 1], [1, 8, 50])  # doctest: +NORMALIZE_WHITESPACE
              points  old x  sum x  new x
    centroid
    0              2    1.0    3.0    1.5
    1              1    8.0    9.0    9.0
    2              0   50.0    0.0   50.0
    """
    import pandas as pd

    rows = validate_points(points)
    old_centroids = validate_centroids(centroids, rows.shape[1])
    labels = validate_labels(labels, len(rows), len(old_centroids))
    counts, sums = compute_cluster_totals(rows, labels, len(old_centroids))
    new_centroids = compute_cluster_means(sums, counts, old_centroids)
    names = get_column_names(points, rows.shape[1])
    column_names = [f"{stage} {name}" for stage in ("old", "sum", "new") for name in names]
    table = pd.DataFrame(np.hstack([old_centroids, sums, new_centroids]), columns=column_names)
    table.insert(0, "points", counts)
    return table.rename_axis("centroid")


def compute_distance_table(points: np.ndarray, centroids: np.ndarray) -> np.ndarray:
    """Return squared distances, with a row per point and a column per centroid."""
    differences = points[:, np.newaxis, :] - centroids  # Shape: (points, centroids, columns).
    return (differences**2).sum(axis=2)


def compute_cluster_totals(
    points: np.ndarray, labels: np.ndarray, n_clusters: int
) -> tuple[np.ndarray, np.ndarray]:
    """Count the points of each cluster, and add up each of their columns."""
    counts = np.bincount(labels, minlength=n_clusters)
    sums = np.zeros((n_clusters, points.shape[1]))
    for j, column in enumerate(points.T):
        # With weights, bincount adds up each label's values instead of counting them.
        sums[:, j] = np.bincount(labels, weights=column, minlength=n_clusters)
    return counts, sums


def compute_cluster_means(
    sums: np.ndarray, counts: np.ndarray, centroids: np.ndarray
) -> np.ndarray:
    """Divide each row of sums by its count, keeping the old centroid where the count is zero."""
    counts = counts[:, np.newaxis]  # A column, so that each count divides its own row.
    # Where the condition is false, np.divide leaves what `out` held before.
    return np.divide(sums, counts, out=centroids.copy(), where=counts > 0)
