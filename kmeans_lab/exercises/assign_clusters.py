"""`assign_clusters`: the index of each point's nearest centroid."""

from typing import Any

import numpy as np

from kmeans_lab.by_hand import compute_distance_table
from kmeans_lab.checks.common_mistakes import FIXED_K, K_FROM_COLUMNS, RETURN_IN_LOOP
from kmeans_lab.checks.execution import to_float_array
from kmeans_lab.checks.models import Case, Exercise, Function, Mistake
from kmeans_lab.exercises.clustering_cases import get_clustering_cases, randomize_case


def compute_labels(points: np.ndarray, centroids: np.ndarray) -> np.ndarray:
    return compute_distance_table(points.astype(float), centroids).argmin(axis=1)


def is_same_labels(case: Case, value: Any, expected: Any) -> bool:
    array = to_float_array(value)
    if array is None:
        return False
    if np.ndim(expected) == 0 and array.size == 1:
        array = array.reshape(())
    # The tolerance suits a mutant that returns distances, and is exact for an index.
    return array.shape == np.shape(expected) and bool(
        np.all(np.abs(array - expected) <= 1e-9 * np.abs(expected))
    )


def compute_differences(points: np.ndarray, centroids: np.ndarray) -> np.ndarray:
    """Return differences by point, centroid and coordinate."""
    return np.stack([points - centroid for centroid in centroids], axis=1)


def assign_labels_without_updating_minimum(points: np.ndarray, centroids: np.ndarray) -> np.ndarray:
    table = compute_distance_table(points, centroids)
    return np.where(table < table[:, :1], np.arange(len(centroids)), 0).max(axis=1)


def is_running_minimum(points: np.ndarray, centroids: np.ndarray) -> np.ndarray:
    """Return for each point whether it is nearer to a centroid than all earlier points."""
    minima = compute_distance_table(points, centroids).min(axis=1)
    return np.minimum.accumulate(minima) == minima


def assign_labels_without_resetting_minimum(
    points: np.ndarray, centroids: np.ndarray
) -> np.ndarray:
    minimum_indices = np.where(is_running_minimum(points, centroids), np.arange(len(points)), 0)
    return compute_labels(points, centroids)[np.maximum.accumulate(minimum_indices)]


def take_rows(centroids: np.ndarray, count: int) -> np.ndarray:
    """Return the first `count` centroids. Like a loop, raise IndexError if there are fewer."""
    return centroids[list(range(count))]


def assign_only_first_point(points: np.ndarray, centroids: np.ndarray) -> np.ndarray:
    return np.where(np.arange(len(points)) == 0, compute_labels(points, centroids), 0)


# In these mutants, p is the points and c is the centroids.
ARGMIN_AXIS = Mistake(
    "argmin-axis",
    "You get one answer per centroid, not per point. Along which axis should the minimum be taken?",
    lambda p, c: compute_distance_table(p, c).argmin(axis=0),
)
FARTHEST = Mistake(
    "farthest",
    "Points go to the farthest centroid. Should the winning distance be the largest or the "
    "smallest?",
    lambda p, c: compute_distance_table(p, c).argmax(axis=1),
)
MANHATTAN = Mistake(
    "manhattan",
    "You add up absolute differences. K-means uses straight-line distance.",
    lambda p, c: np.abs(compute_differences(p, c)).sum(axis=2).argmin(axis=1),
)
SUMMED_BEFORE_SQUARING = Mistake(
    "summed-before-squaring",
    "Differences of opposite sign cancel in your distance. Square each one before you add.",
    lambda p, c: np.abs(compute_differences(p, c).sum(axis=2)).argmin(axis=1),
    lambda p, c: compute_differences(p, c).sum(axis=2).argmin(axis=1),
    lambda p, c: compute_differences(p, c).sum(axis=2).argmax(axis=1),
)
COUNTS_FROM_ONE = Mistake(
    "counts-from-one",
    "Your cluster numbers start at 1. Indices start at 0.",
    lambda p, c: compute_labels(p, c) + 1,
)
ONE_COLUMN_ONLY = Mistake(
    "one-column",
    "Only one coordinate affects your answer. All of them should.",
    lambda p, c: compute_labels(p[:, :1], c[:, :1]),
    lambda p, c: compute_labels(p[:, -1:], c[:, -1:]),
)
TIES_TO_LAST = Mistake(
    "ties-to-last",
    "A point exactly as far from two centroids belongs to the lower index. Is your "
    "comparison < or <=?",
    lambda p, c: len(c) - 1 - compute_labels(p, c[::-1]),
)
MISTAKES = [
    Mistake(
        "no-axis",
        "Print the shape of your distances before argmin. Is there one number per centroid? "
        "Check the axis of your sum or, if you use a loop, that `return` comes after it.",
        lambda p, c: np.zeros(len(p), dtype=int),
        lambda p, c: (compute_differences(p, c) ** 2).sum(axis=1).argmin(axis=1),
        lambda p, c: (compute_differences(p, c) ** 2).reshape(len(p), -1).argmin(axis=1),
    ),
    ARGMIN_AXIS,
    FARTHEST,
    Mistake(
        "minimum-not-lowered",
        "When you find a closer centroid, which two variables have to change?",
        assign_labels_without_updating_minimum,
        lambda p, c: np.full(len(p), len(c) - 1),
    ),
    TIES_TO_LAST,
    MANHATTAN,
    Mistake(
        "largest-gap",
        "Only the largest coordinate difference counts in your distance. All of them should.",
        lambda p, c: np.abs(compute_differences(p, c)).max(axis=2).argmin(axis=1),
    ),
    SUMMED_BEFORE_SQUARING,
    ONE_COLUMN_ONLY,
    COUNTS_FROM_ONE,
    Mistake(
        "not-an-index",
        "You return the nearest centroid, or the distance to it. The task asks for its index.",
        lambda p, c: compute_distance_table(p, c).min(axis=1),
        lambda p, c: np.sqrt(compute_distance_table(p, c).min(axis=1)),
        lambda p, c: c[compute_labels(p, c)],
    ),
    Mistake(
        "minimum-not-reset",
        "Each point has to beat the points before it. Where is your best distance set back for "
        "the next point?",
        lambda p, c: np.where(is_running_minimum(p, c), compute_labels(p, c), 0),
        assign_labels_without_resetting_minimum,
    ),
    Mistake(
        "centroid-skipped",
        "The first or the last centroid never wins. Check the range of your loop.",
        lambda p, c: compute_labels(p, c[:-1]),
        lambda p, c: compute_labels(p, c[1:]) + 1,
    ),
    K_FROM_COLUMNS.with_mutants(lambda p, c: compute_labels(p, take_rows(c, c.shape[1]))),
    FIXED_K.with_mutants(lambda p, c: compute_labels(p, take_rows(c, 3))),
]
EARLY_RETURN = RETURN_IN_LOOP.with_mutants(
    lambda p, c: compute_labels(p[:1], c), assign_only_first_point
)


def build_stepper_arguments(case: Case, mutant: Function) -> dict[str, Any]:
    points, centroids = case.args
    return {"points": points, "init": centroids, "assign": mutant}


EXERCISE = Exercise(
    "assign_clusters",
    solution=compute_labels,
    inputs=lambda rng: get_clustering_cases(),
    mistakes=[*MISTAKES, EARLY_RETURN],
    forbid_neighbor_search=True,
    comparator=is_same_labels,
    randomize_case=randomize_case,
    to_clustering=lambda case, labels: (case.args[1], labels),
    stepper_arguments=build_stepper_arguments,
)
