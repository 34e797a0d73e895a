"""Methods that choose the initial centroids."""

from collections.abc import Iterator
from numbers import Integral
from typing import Any

import numpy as np

from kmeans_lab.validation import MAX_CLUSTERS, prevent_underflow, validate_centroids

INIT_METHODS = ("random", "k-means++", "farthest")


def initialize_centroids(
    points: np.ndarray, n_clusters: int | None, init: Any, random_state: Any
) -> np.ndarray:
    """Return the initial centroids.

    Args:
        points: A float array with one row per point.
        n_clusters: The number of centroids. It may be None if `init` is an array.
        init: An array of centroids, or one of INIT_METHODS, which choose distinct points.
        random_state: Anything that `np.random.default_rng` accepts.
    """
    if not isinstance(init, str):
        centroids = validate_centroids(init, points.shape[1]).copy()
        if n_clusters not in (None, len(centroids)):
            raise ValueError(
                f"init holds {len(centroids)} centroids but n_clusters is {n_clusters}. "
                "Leave n_clusters out, or make them agree."
            )
        _validate_n_clusters(len(centroids))
        return centroids
    if init not in INIT_METHODS:
        raise ValueError(
            f"init must be an array of centroids or one of {INIT_METHODS}, not {init!r}."
        )
    n_clusters = _validate_n_clusters(n_clusters)
    rng = np.random.default_rng(random_state)
    if init == "random" and n_clusters <= len(points):
        centroids = points[rng.choice(len(points), n_clusters, replace=False)]
        if len(np.unique(centroids, axis=0)) == n_clusters:
            return centroids
    return points[_choose_indices_by_distance(prevent_underflow(points), n_clusters, init, rng)]


def iterate_sampling_probabilities(
    points: np.ndarray, centroids: np.ndarray
) -> Iterator[np.ndarray]:
    """Yield each point's probability in each draw of k-means++.

    Args:
        points: A float array with one row per point.
        centroids: The points that k-means++ drew, in order.

    >>> points = np.array([[0.0], [1], [3]])
    >>> list(iterate_sampling_probabilities(points, points[:2]))[1]
    array([0. , 0.1, 0.9])
    """
    points, centroids = np.split(prevent_underflow(np.vstack([points, centroids])), [len(points)])
    yield np.full(len(points), 1 / len(points))
    distances = np.full(len(points), np.inf)
    for centroid in centroids[:-1]:
        distances = _update_nearest_distances(distances, points, centroid)
        yield distances / distances.sum()


def _update_nearest_distances(
    distances: np.ndarray, points: np.ndarray, centroid: np.ndarray
) -> np.ndarray:
    """Return the minimum of `distances` and each point's squared distance to `centroid`."""
    differences = points - centroid
    return np.minimum(distances, np.einsum("ij,ij->i", differences, differences))


def _validate_n_clusters(n_clusters: Any) -> int:
    is_integer = isinstance(n_clusters, Integral) and not isinstance(n_clusters, bool)
    if not is_integer or not 1 <= n_clusters <= MAX_CLUSTERS:
        raise ValueError(
            f"Set n_clusters to a whole number from 1 to {MAX_CLUSTERS:,}, not {n_clusters!r}."
        )
    return int(n_clusters)


def _choose_indices_by_distance(
    points: np.ndarray, n_clusters: int, init: str, rng: np.random.Generator
) -> list[int]:
    """Choose each next point by its squared distance to the nearest one chosen so far."""
    indices = [int(rng.integers(len(points)))]
    distances = np.full(len(points), np.inf)
    while len(indices) < n_clusters:
        distances = _update_nearest_distances(distances, points, points[indices[-1]])
        if not distances.any():
            raise ValueError(
                f"{n_clusters} clusters need {n_clusters} distinct points, but there are only "
                f"{len(indices)}. Lower n_clusters."
            )
        if init == "farthest":
            indices.append(int(distances.argmax()))
        else:  # "random" is uniform over the points that differ from all chosen ones.
            weights = distances if init == "k-means++" else distances > 0
            indices.append(int(rng.choice(len(points), p=weights / weights.sum())))
    return indices
