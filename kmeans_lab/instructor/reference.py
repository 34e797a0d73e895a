"""The model solutions. Creating a course copies each function into its answer cell."""

import numpy as np
from scipy.spatial.distance import cdist


def closest_centroid_index(z: np.ndarray, centroids: np.ndarray) -> int:
    """Return the index of the centroid nearest to the point z."""
    ### BEGIN SOLUTION
    sums = ((centroids - z) ** 2).sum(axis=1)
    return int(sums.argmin())
    ### END SOLUTION


def assign_clusters(points: np.ndarray, centroids: np.ndarray) -> np.ndarray:
    """Return one label per point: the index of its nearest centroid."""
    ### BEGIN SOLUTION
    to_every_centroid = points[:, np.newaxis, :] - centroids
    sums = (to_every_centroid**2).sum(axis=2)  # A row per point, a column per centroid.
    return sums.argmin(axis=1)
    ### END SOLUTION


def update_centroids(points: np.ndarray, labels: np.ndarray, centroids: np.ndarray) -> np.ndarray:
    """Return new float centroids, of shape (K, d): the mean of each cluster's points."""
    ### BEGIN SOLUTION
    new_centroids = centroids.astype(float)
    for k in range(len(centroids)):
        members = points[labels == k]
        if len(members) > 0:
            new_centroids[k] = members.mean(axis=0)
    return new_centroids
    ### END SOLUTION


def run_kmeans(points: np.ndarray, initial_centroids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Assign and update until no label changes. Return (centroids, labels)."""
    ### BEGIN SOLUTION
    centroids = initial_centroids.astype(float)
    labels = None
    while True:
        new_labels = cdist(points, centroids).argmin(axis=1)
        if labels is not None and np.array_equal(new_labels, labels):
            return centroids, labels
        labels = new_labels
        for k in range(len(centroids)):
            members = points[labels == k]
            if len(members) > 0:
                centroids[k] = members.mean(axis=0)
    ### END SOLUTION


def mean_distance(points: np.ndarray, centroids: np.ndarray) -> float:
    """Return the mean Euclidean distance from each point to its nearest centroid."""
    ### BEGIN SOLUTION
    distances = cdist(centroids, points)  # A column per point.
    return float(distances.min(axis=0).mean())
    ### END SOLUTION


def monthly_cost(
    points: np.ndarray,
    centroids: np.ndarray,
    lot_cost: float,
    rides_per_month: float,
    cost_per_km: float,
) -> float:
    """Return the dollars a month for all the lots, plus all the drives to the nearest lot."""
    ### BEGIN SOLUTION
    km_per_ride = mean_distance(points, centroids)
    return lot_cost * len(centroids) + rides_per_month * cost_per_km * km_per_ride
    ### END SOLUTION


def split_indices(n: int, fractions: list[float], seed: int) -> list[np.ndarray]:
    """Shuffle the row numbers 0 to n - 1, and return one array of them per fraction."""
    ### BEGIN SOLUTION
    shuffled = np.random.RandomState(seed).permutation(n)
    parts = []
    begin, share_so_far = 0, 0.0
    for fraction in fractions:
        share_so_far += fraction
        end = round(share_so_far * n)
        parts.append(shuffled[begin:end])
        begin = end
    return parts
    ### END SOLUTION


def geometric_median(points: np.ndarray) -> np.ndarray:
    """Return the place whose summed distance to the points is least."""
    ### BEGIN SOLUTION
    # Weiszfeld's method. A step away from a data point can make things worse, so keep the best.
    estimate = points.mean(axis=0)
    best, best_total = estimate, np.inf
    previous_total = np.inf
    for _ in range(1_000):
        distances = cdist(points, [estimate])[:, 0]
        total = distances.sum()
        if total < best_total:
            best, best_total = estimate, total
        away = distances > 1e-9 * total  # Leave out the points that the estimate has landed on.
        settled = abs(previous_total - total) < 1e-6 * total  # It has all but stopped falling.
        if settled or not away.any():
            break
        estimate = np.average(points[away], axis=0, weights=1 / distances[away])
        previous_total = total
    return best
    ### END SOLUTION
