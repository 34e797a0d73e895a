"""`mean_distance`: how far a point is from its nearest centroid, on average."""

from typing import Any

import numpy as np

from kmeans_lab.by_hand import compute_distance_table
from kmeans_lab.checks.common_mistakes import (
    FIXED_K,
    K_FROM_COLUMNS,
    LOST_PRECISION,
    REPEATS_REMOVED,
    RETURN_IN_LOOP,
)
from kmeans_lab.checks.execution import to_float_array
from kmeans_lab.checks.models import BASIC, Case, Exercise, Function, Mistake
from kmeans_lab.exercises.assign_clusters import (
    ARGMIN_AXIS,
    FARTHEST,
    MANHATTAN,
    compute_differences,
    compute_labels,
    take_rows,
)
from kmeans_lab.exercises.clustering_cases import (
    create_large_sample,
    get_clustering_cases,
    randomize_case,
)
from kmeans_lab.lloyd import trace_kmeans


def compute_distances(points: np.ndarray, centroids: np.ndarray) -> np.ndarray:
    return np.sqrt(compute_distance_table(points.astype(float), centroids))


def compute_nearest_distances(points: np.ndarray, centroids: np.ndarray) -> np.ndarray:
    return compute_distances(points, centroids).min(axis=1)


def compute_mean_distance(points: np.ndarray, centroids: np.ndarray) -> float:
    return float(compute_nearest_distances(points, centroids).mean())


def compute_rounding_tolerance(case: Case) -> float:
    """Return the distance that floating-point error can explain on `case`."""
    return 1e-12 * float(np.abs(case.points).max())


def is_same_number(value: Any, expected: float, tolerance: float) -> bool:
    array = to_float_array(value)
    if array is None or array.size != 1:
        return False
    return bool(abs(array.item() - expected) <= 1e-6 * abs(expected) + tolerance)


def average_cluster_means(points: np.ndarray, centroids: np.ndarray) -> Any:
    labels = compute_labels(points, centroids)
    return np.mean(
        [compute_mean_distance(points[labels == label], centroids) for label in set(labels)]
    )


def average_manhattan_distances(points: np.ndarray, centroids: np.ndarray) -> Any:
    return np.abs(points - centroids[compute_labels(points, centroids)]).sum(axis=1).mean()


def create_refit_mutant(step_index: int) -> Function:
    return lambda p, c: trace_kmeans(p, init=c).steps[step_index].mean_distance


def create_rounding_mutants(digits: int) -> list[Function]:
    return [
        lambda p, c: compute_nearest_distances(p, c).round(digits).mean(),
        lambda p, c: round(compute_mean_distance(p, c), digits),
    ]


# In these mutants, p is the points and c is the centroids.
SQUARED_DISTANCE = Mistake(
    "squared-distance",
    "This is a squared distance. Take each point's root before you average.",
    lambda p, c: (compute_nearest_distances(p, c) ** 2).mean(),
    lambda p, c: (compute_nearest_distances(p, c) ** 2).sum(),
)
ROOT_AFTER_MEAN = Mistake(
    "root-after-mean",
    "You take the root of the mean. Take each point's root first.",
    lambda p, c: np.sqrt((compute_nearest_distances(p, c) ** 2).mean()),
    lambda p, c: np.sqrt((compute_nearest_distances(p, c) ** 2).sum()) / len(p),
)
MISTAKES = [
    SQUARED_DISTANCE,
    ROOT_AFTER_MEAN,
    Mistake(
        "sum-for-mean",
        "You add the distances up, or divide by the wrong count. The mean is over the points.",
        lambda p, c: compute_nearest_distances(p, c).sum(),
        lambda p, c: compute_nearest_distances(p, c).sum() / len(c),
        lambda p, c: compute_nearest_distances(p, c).sum() / (len(p) - 1),
        lambda p, c: compute_nearest_distances(p, c).sum() / p.size,
    ),
    Mistake(
        "all-centroids",
        "All centroids count in your average. Only each point's nearest one should.",
        lambda p, c: compute_distances(p, c).mean(),
        lambda p, c: compute_distances(p, c).sum(axis=1).mean(),
        lambda p, c: compute_distances(p, c).mean(axis=0).min(),
    ),
    FARTHEST.with_mutants(lambda p, c: compute_distances(p, c).max(axis=1).mean()),
    ARGMIN_AXIS.with_mutants(lambda p, c: compute_distances(p, c).min(axis=0).mean()),
    MANHATTAN.with_mutants(
        lambda p, c: np.abs(compute_differences(p, c)).sum(axis=2).min(axis=1).mean(),
        average_manhattan_distances,
    ),
    Mistake(
        "mean-of-means",
        "You average per cluster and then over clusters. Each point should weigh the same.",
        average_cluster_means,
    ),
    Mistake(
        "median-distance",
        "You take the median of the distances. The task asks for their mean.",
        lambda p, c: np.median(compute_nearest_distances(p, c)),
    ),
    Mistake(
        "centroids-refitted",
        "You move the centroids before measuring. Measure to those that you were given.",
        create_refit_mutant(2),
        create_refit_mutant(3),
        create_refit_mutant(-1),
    ),
    RETURN_IN_LOOP.with_mutants(
        lambda p, c: compute_mean_distance(p[:1], c),
        lambda p, c: compute_mean_distance(p[:1], c) / len(p),
    ),
    K_FROM_COLUMNS.with_mutants(lambda p, c: compute_mean_distance(p, take_rows(c, c.shape[1]))),
    FIXED_K.with_mutants(lambda p, c: compute_mean_distance(p, take_rows(c, 3))),
    REPEATS_REMOVED.with_mutants(lambda p, c: compute_mean_distance(np.unique(p, axis=0), c)),
    LOST_PRECISION.with_mutants(
        *(mutant for digits in range(6) for mutant in create_rounding_mutants(digits))
    ),
]

EXERCISE = Exercise(
    "mean_distance",
    solution=compute_mean_distance,
    inputs=lambda rng: get_clustering_cases(),
    mistakes=MISTAKES,
    comparator=lambda case, value, expected: is_same_number(
        value, expected, compute_rounding_tolerance(case)
    ),
    randomize_case=randomize_case,
    workload=lambda: (Case(BASIC, *create_large_sample()), 40),
)
