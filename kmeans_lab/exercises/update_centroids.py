"""`update_centroids`: the mean of each cluster. A cluster with no points keeps its centroid."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from kmeans_lab.by_hand import compute_cluster_means, compute_cluster_totals
from kmeans_lab.checks.common_mistakes import (
    FIXED_K,
    INTEGER_TRUNCATION,
    K_FROM_COLUMNS,
    LOST_PRECISION,
    REPEATS_REMOVED,
    RETURN_IN_LOOP,
)
from kmeans_lab.checks.execution import is_value_close, to_float_array
from kmeans_lab.checks.models import (
    BASIC,
    SMALL_HELPERS,
    Case,
    Exercise,
    FailureAnalysis,
    Function,
    Mistake,
    find_matching_mistake,
)
from kmeans_lab.exercises.assign_clusters import compute_labels
from kmeans_lab.exercises.clustering_cases import get_clustering_cases, randomize_case


def compute_means(points: np.ndarray, labels: np.ndarray, centroids: np.ndarray) -> np.ndarray:
    sizes, sums = compute_cluster_totals(points.astype(float), labels, len(centroids))
    return compute_cluster_means(sums, sizes, centroids.astype(float))


def is_same_centroids(case: Case, value: Any, expected: Any) -> bool:
    array = to_float_array(value)
    return array is not None and is_value_close(array, expected, case.points)


def generate_cases(rng: np.random.Generator) -> Iterator[Case]:
    for index, problem in enumerate(get_clustering_cases()):
        points, centroids = problem.args
        labels = compute_labels(points, centroids)
        if problem.topic != "ties":
            yield Case(problem.topic, points, labels, centroids)
        if problem.topic == BASIC and index % 2 == 0:  # Labels need not be the nearest.
            yield Case(BASIC, points, np.roll(labels, 1), centroids)


def create_cluster_mutant(centre: Function) -> Function:
    """Create a mutant that moves a centroid to `centre(members, old_centroid)`."""

    def run_mutant(points: np.ndarray, labels: np.ndarray, centroids: np.ndarray) -> np.ndarray:
        moved = np.array(centroids, dtype=float)
        for label in set(labels):
            moved[label] = centre(points[labels == label], centroids[label])
        return moved

    return run_mutant


def compute_row_means(
    points: np.ndarray, labels: np.ndarray, centroids: np.ndarray
) -> list[np.ndarray]:
    return [points[labels == label].mean(axis=1) for label in range(len(centroids))]


def has_points(labels: np.ndarray, centroids: np.ndarray) -> np.ndarray:
    return np.isin(range(len(centroids)), labels)


def create_wrong_loop_bound_mutants(get_count: Callable[[np.ndarray], int]) -> list[Function]:
    """Create mutants that loop over `get_count(centroids)` clusters, in place of all K."""

    def create_result_array_mutant(create_result: Function, skips_empty: bool) -> Function:
        def run_mutant(points: np.ndarray, labels: np.ndarray, centroids: np.ndarray) -> np.ndarray:
            result: np.ndarray = create_result(centroids)
            for label in range(get_count(centroids)):
                if len(members := points[labels == label]):
                    result[label] = members.mean(axis=0)
                elif not skips_empty:
                    result[label] = centroids[label]
            return result

        return run_mutant

    def append_means(points: np.ndarray, labels: np.ndarray, centroids: np.ndarray) -> np.ndarray:
        clusters = [points[labels == label] for label in range(get_count(centroids))]
        return np.array([members.sum(axis=0) / len(members) for members in clusters])

    result_factories: list[Function] = [
        lambda c: c.astype(float),
        lambda c: np.zeros(c.shape),
        lambda c: np.zeros((get_count(c), c.shape[1])),
    ]
    return [
        *(
            create_result_array_mutant(f, skips)
            for f in result_factories
            for skips in (True, False)
        ),
        append_means,
    ]


def create_rounding_mutant(digits: int) -> Function:
    return lambda *args: compute_means(*args).round(digits)


# In these mutants, p is the points and c is the old centroids.
EMPTY_NAN = Mistake(
    "empty-nan",
    "A cluster with no points has no mean. What should its centroid do?",
    lambda p, labels, c: compute_means(p, labels, c * np.nan),
)
EMPTY_DROPPED = Mistake(
    "empty-dropped",
    "A cluster with no points has vanished. Take K from the centroids, not from the labels.",
    lambda p, labels, c: compute_means(p, labels, c)[has_points(labels, c)],
    lambda p, labels, c: compute_means(p, labels, c * np.nan)[: labels.max() + 1],
    lambda p, labels, c: compute_means(p, labels, c)[: labels.max() + 1],
)
EMPTY_MOVED = Mistake(
    "empty-moved",
    "The centroid of an empty cluster jumps elsewhere. It should stay where it was: what do you "
    "start your result from?",
    lambda p, labels, c: compute_means(p, labels, c * 0),
    lambda p, labels, c: compute_means(p, labels, c * 0 + p.mean(axis=0)),
)
MEDIAN_FOR_MEAN = Mistake(
    "median-for-mean",
    "You take each column's median. K-means moves a centroid to the mean.",
    create_cluster_mutant(lambda members, old: np.median(members, axis=0)),
)
DIVIDED_BY_K = Mistake(
    "divided-by-k",
    "You divide the sums by K, the number of clusters. How many points does this cluster have?",
    lambda p, labels, c: create_cluster_mutant(lambda members, old: sum(members) / len(c))(
        p, labels, c
    ),
)
DIVIDED_BY_ALL = Mistake(
    "divided-by-all",
    "You divide the sums by the number of all the points. How many points does this cluster have?",
    lambda p, labels, c: create_cluster_mutant(lambda members, old: sum(members) / len(p))(
        p, labels, c
    ),
)
NOT_DIVIDED = Mistake(
    "not-divided",
    "These are the sums. What turns a sum into a mean?",
    create_cluster_mutant(lambda members, old: sum(members)),
)
WRONG_DIVISOR = Mistake(
    "wrong-divisor",
    "The sums are right, but not what they are divided by. How many points does this cluster have?",
    lambda p, labels, c: create_cluster_mutant(lambda members, old: sum(members) * len(c) / len(p))(
        p, labels, c
    ),
    create_cluster_mutant(lambda members, old: sum(members) / (len(members) + 1)),
    create_cluster_mutant(lambda members, old: sum(members) / (len(members) - 1)),
    create_cluster_mutant(lambda members, old: sum(members) / members.size),
)
OLD_CENTROID_COUNTED = Mistake(
    "old-centroid-counted",
    "The old centroid pulls on the new one. Only the cluster's points should count.",
    create_cluster_mutant(lambda members, old: (sum(members) + old) / (len(members) + 1)),
    create_cluster_mutant(lambda members, old: (sum(members) + old) / len(members)),
    lambda p, labels, c: (compute_means(p, labels, c) + c) / 2,
)
CENTROIDS_UNMOVED = Mistake(
    "centroids-unmoved",
    "The centroids come back as they went in. Is your result stored, and is it what you return?",
    lambda p, labels, c: c,
)
LABELS_IGNORED = Mistake(
    "labels-ignored",
    "You assign the points afresh. Use the labels that you were given.",
    lambda p, labels, c: compute_means(p, compute_labels(p, c), c),
)
MISTAKES = [
    EMPTY_NAN,
    EMPTY_DROPPED,
    EMPTY_MOVED,
    INTEGER_TRUNCATION.with_mutants(
        lambda p, labels, c: compute_means(p, labels, c).astype(c.dtype),
        lambda *args: np.trunc(compute_means(*args)),
        lambda *args: np.floor(compute_means(*args)),
    ),
    Mistake(
        "mean-without-axis",
        "All coordinates of a centroid are equal. A centroid needs one mean per column: how many "
        "did you get?",
        create_cluster_mutant(lambda members, old: members.mean()),
        lambda *args: compute_means(*args).mean(axis=1),
    ),
    Mistake(
        "mean-along-rows",
        "You get one mean per point, of its own coordinates. A centroid needs one mean per "
        "column: along which axis do the points run?",
        create_cluster_mutant(lambda members, old: members.mean(axis=1)),
        lambda *args: np.array(compute_row_means(*args)),
        compute_row_means,
    ),
    Mistake(
        "shared-bucket",
        "Every centroid is the mean of all points. Are your clusters separate? After [[]] * k, "
        "append to one list and print them all.",
        lambda p, labels, c: c * 0 + p.mean(axis=0),
    ),
    MEDIAN_FOR_MEAN,
    Mistake(
        "one-point-counted",
        "Only the last point of each cluster counts. Do you overwrite where you should add? Note "
        "that a[labels] += b adds once per distinct label.",
        create_cluster_mutant(lambda members, old: members[-1]),
        create_cluster_mutant(lambda members, old: members[-1] / len(members)),
    ),
    REPEATS_REMOVED.with_mutants(
        create_cluster_mutant(lambda members, old: np.unique(members, axis=0).mean(axis=0))
    ),
    DIVIDED_BY_K,
    DIVIDED_BY_ALL,
    NOT_DIVIDED,
    WRONG_DIVISOR,
    OLD_CENTROID_COUNTED,
    CENTROIDS_UNMOVED,
    LABELS_IGNORED,
    RETURN_IN_LOOP.with_mutants(*create_wrong_loop_bound_mutants(lambda c: 1)),
    K_FROM_COLUMNS.with_mutants(*create_wrong_loop_bound_mutants(lambda c: c.shape[1])),
    FIXED_K.with_mutants(*create_wrong_loop_bound_mutants(lambda c: 3)),
    LOST_PRECISION.with_mutants(*(create_rounding_mutant(digits) for digits in range(7))),
]


def diagnose_failure(analysis: FailureAnalysis) -> Mistake | None:
    if mistake := find_matching_mistake(MISTAKES, analysis.relevant_results, is_same_centroids):
        return mistake
    # An empty cluster's centroid can be moved anywhere, which no list of mutants could cover.
    first, actual = analysis.first_failure, to_float_array(analysis.first_failure.value)
    if analysis.topic == "empty" and actual is not None and actual.shape == first.expected.shape:
        kept = has_points(*first.case.args[1:])
        if is_value_close(actual[kept], first.expected[kept], first.case.points):
            return EMPTY_MOVED
    return None


def build_stepper_arguments(case: Case, mutant: Function) -> dict[str, Any] | None:
    points, labels, centroids = case.args
    if not np.array_equal(labels, compute_labels(points, centroids)):
        return None  # The stepper only ever passes the nearest labels.
    return {"points": points, "init": centroids, "update": mutant}


EXERCISE = Exercise(
    "update_centroids",
    solution=compute_means,
    inputs=generate_cases,
    mistakes=MISTAKES,
    may_call=SMALL_HELPERS - {"explain_update"},
    comparator=is_same_centroids,
    diagnose=diagnose_failure,
    randomize_case=randomize_case,
    to_clustering=lambda case, centroids: (centroids, case.args[1]),
    stepper_arguments=build_stepper_arguments,
)
