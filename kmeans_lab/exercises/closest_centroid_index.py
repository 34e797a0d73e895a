"""`closest_centroid_index`: the assignment step for a single point."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from kmeans_lab.checks.models import BASIC, SMALL_HELPERS, Case, Exercise, Function
from kmeans_lab.exercises import assign_clusters
from kmeans_lab.exercises.clustering_cases import get_clustering_cases, randomize_case


def assign_single_point(assign: Function, z: np.ndarray, centroids: np.ndarray) -> Any:
    return assign(z[np.newaxis], centroids)[0]


def compute_closest_index(z: np.ndarray, centroids: np.ndarray) -> int:
    return int(assign_single_point(assign_clusters.compute_labels, z, centroids))


def generate_cases(rng: np.random.Generator) -> Iterator[Case]:
    for problem in get_clustering_cases():
        points, centroids = problem.args
        # In an edge case, the first rows are the ones that matter.
        for z in points[: 6 if problem.topic in (BASIC, "dimensions", "tiny", "huge") else 2]:
            yield Case(problem.topic, z, centroids)


EXERCISE = Exercise(
    "closest_centroid_index",
    solution=compute_closest_index,
    inputs=generate_cases,
    mistakes=[mistake.wrap_mutants(assign_single_point) for mistake in assign_clusters.MISTAKES],
    may_call=SMALL_HELPERS - {"closest_centroid_index", "explain_assignment"},
    forbid_neighbor_search=True,
    comparator=assign_clusters.is_same_labels,
    randomize_case=randomize_case,
)
