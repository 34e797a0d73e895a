"""`geometric_median`: a point whose total distance is within 0.1% of the minimum."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from kmeans_lab.checks.common_mistakes import INTEGER_TRUNCATION, REPEATS_REMOVED
from kmeans_lab.checks.execution import is_value_close, to_float_array
from kmeans_lab.checks.models import (
    BASIC,
    ONE_COLUMN,
    Case,
    CaseResult,
    Exercise,
    FailureAnalysis,
    Mistake,
    find_matching_mistake,
)
from kmeans_lab.cluster.medians import compute_cluster_medians
from kmeans_lab.exercises.clustering_cases import UTM, create_case, randomize_case
from kmeans_lab.exercises.mean_distance import compute_distances, compute_rounding_tolerance


def compute_median(points: np.ndarray) -> np.ndarray:
    one_cluster = np.zeros(len(points), dtype=int)
    return compute_cluster_medians(
        points.astype(float), one_cluster, points.mean(axis=0)[np.newaxis]
    )[0]


def compute_total_distance(case: Case, value: Any) -> float:
    centre = to_float_array(value)
    if centre is None or centre.size != case.points.shape[1] or not (np.abs(centre) < 1e100).all():
        return np.inf
    return float(compute_distances(case.points, centre.reshape(1, -1)).sum())


def has_near_optimal_cost(case: Case, value: Any, best: Any) -> bool:
    minimum = compute_total_distance(case, best)
    return compute_total_distance(case, value) <= 1.001 * minimum + compute_rounding_tolerance(case)


def generate_cases(rng: np.random.Generator) -> Iterator[Case]:
    fixed_rng = np.random.default_rng(
        2016
    )  # `randomize_case` is what makes the hidden cases differ.
    kite = np.array([[0.5, 1], [4, 0.5], [2.5, 5], [13, 14], [-1, 3.5]])
    skewed = (fixed_rng.exponential(3, (25, 2)) ** 1.5).round(2)
    yield create_case(BASIC, [[0.5, 0.5], [8.5, 1.5], [2.5, 5.5]])
    yield create_case(BASIC, kite)
    yield create_case(BASIC, [[1.0, 1], [2, 7], [6, 2], [7, 8.5], [40, 9], [3, 4.5], [8, -30]])
    yield create_case(BASIC, skewed)
    # Between two nearly equal groups, the estimate converges slowly.
    yield create_case("slow", np.vstack([kite / 9, kite[:4] / 8 + 30]))
    yield create_case("slow", [[0.5 + 30 * (i % 2), 1 + i / 1000] for i in range(27)])
    yield create_case("lands", [[0.0, 0], [-3, 0.5], [-3, -0.5], [-3, 0.25], [-3, -0.25], [12, 0]])
    yield create_case("lands", [[2.0, 2], [1, 2], [3, 2], [2, 1], [2, 3]])
    yield create_case("lands", [[0.0, 0], [0, 0], [0, 0], [6, 0], [-2, 2], [-4, -2]])
    yield create_case("lands", [[1.0, 0], [2, 0], [3, 0], [4, 0], [10, 0]])
    yield create_case("duplicates", kite[[0, 1, 2, 3, 3, 3, 3, 3, 4]])
    yield create_case("one point", [[1.5, 2.5]])
    yield create_case("duplicates", np.full((4, 2), 2.5))
    yield create_case(ONE_COLUMN, [[1.0], [2], [3.5], [5], [30]])
    yield create_case(
        "dimensions", [[0.5, 1, 9], [4, 0.5, -7], [2.5, 5, 1], [13, 14, 2], [1, 2, 30]]
    )
    yield create_case("dimensions", (fixed_rng.exponential(3, (15, 6)) ** 2).round(2))
    yield create_case("square", [[0.0, 1], [4, 3]])
    yield create_case("integers", [[0, 0], [3, 0], [1, 2]])
    yield create_case("offset", kite + UTM)
    yield create_case("tiny", kite * 1e-6)
    yield create_case("tiny", kite * 2e-7)
    yield create_case("huge", kite * 1e6)


def find_medoid(points: np.ndarray) -> np.ndarray:
    return points[compute_distances(points, points).sum(axis=1).argmin()]


OTHER_CENTRES = [
    Mistake(
        "mean-for-median",
        "This is the mean, which minimises squared distance. Does your estimate ever move away "
        "from it?",
        lambda points: points.mean(axis=0),
    ),
    Mistake(
        "coordinate-median",
        "This is each column's own median, which is not the geometric median.",
        lambda points: np.median(points, axis=0),
    ),
    REPEATS_REMOVED.with_mutants(lambda points: compute_median(np.unique(points, axis=0))),
]
BEST_DATA_POINT = Mistake(
    "best-data-point",
    "Your answer is always one of the rows, but the best place may lie between them: try the "
    "corners of an equilateral triangle. Are the weights as in the formula?",
    find_medoid,
)
LANDS_ON_POINT = Mistake(
    "lands-on-point",
    "The estimate lands on a data point, at distance 0. What is that point's weight, is it "
    "really the best place, and what if no other point is left?",
    topics=["lands"],
)
NOT_REACHED = Mistake(
    "median-not-reached",
    "This is better than the mean but not yet the best. If more repetitions help, you stop too "
    "early. If not, compare your step with the formula.",
    lambda points: (points.mean(axis=0) + compute_median(points)) / 2,
)


def diagnose_failure(analysis: FailureAnalysis) -> Mistake | None:
    first, topic_failures, topic = analysis.first_failure, analysis.topic_failures, analysis.topic
    if first.call_result.get("error") == "ZeroDivisionError" or "nan" in str(first.value):
        return LANDS_ON_POINT
    if any(
        compute_total_distance(case_result.case, case_result.value) == np.inf
        for case_result in topic_failures
    ):
        return None
    if topic in (BASIC, "duplicates") and (
        other := find_matching_mistake(OTHER_CENTRES, topic_failures, _is_within_tolerance)
    ):
        return other
    if topic == "integers" and not np.mod(first.value, 1).any():
        return INTEGER_TRUNCATION
    if topic == BASIC and all(map(_is_data_point, topic_failures)):
        return BEST_DATA_POINT
    if topic in (BASIC, "slow") and all(map(_has_lower_cost_than_mean, topic_failures)):
        return NOT_REACHED
    return None


def _is_within_tolerance(case: Case, value: Any, expected: Any) -> bool:
    difference = np.abs(np.ravel(value) - expected).max()
    return bool(difference <= 1e-3 * np.ptp(case.points, axis=0).max())


def _is_data_point(case_result: CaseResult) -> bool:
    points = case_result.case.points
    return any(is_value_close(to_float_array(case_result.value), row, points) for row in points)


def _has_lower_cost_than_mean(case_result: CaseResult) -> bool:
    case = case_result.case
    return compute_total_distance(case, case_result.value) < compute_total_distance(
        case, case.points.mean(axis=0)
    )


def describe_failure(case_result: CaseResult) -> str:
    minimum = compute_total_distance(case_result.case, case_result.expected)
    actual = compute_total_distance(case_result.case, case_result.value)
    return f"The least summed distance is {minimum:.6g}, and yours is {actual:.6g}."


EXERCISE = Exercise(
    "geometric_median",
    solution=compute_median,
    inputs=generate_cases,
    mistakes=[*OTHER_CENTRES, BEST_DATA_POINT, LANDS_ON_POINT, NOT_REACHED],
    comparator=has_near_optimal_cost,
    diagnose=diagnose_failure,
    randomize_case=randomize_case,
    describe_failure=describe_failure,
    timeout_multiplier=4,  # A correct answer may run a large, fixed number of iterations.
)
