"""`run_kmeans`: assign and update until no label changes, however long that takes."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import pairwise
from typing import Any

import numpy as np

from kmeans_lab.checks.common_mistakes import WRONG_SHAPE
from kmeans_lab.checks.execution import is_value_close, to_float_array
from kmeans_lab.checks.models import (
    BASIC,
    Case,
    CaseResult,
    Clustering,
    Exercise,
    FailureAnalysis,
    Function,
    Mistake,
    find_matching_mistake,
)
from kmeans_lab.exercises import assign_clusters as assigning
from kmeans_lab.exercises import update_centroids as updating
from kmeans_lab.exercises.clustering_cases import (
    UTM,
    create_case,
    create_large_sample,
    get_clustering_cases,
    randomize_case,
    sample_clustering_inputs,
)
from kmeans_lab.lloyd import Trace, trace_kmeans

MANY_ITERATIONS, LABEL_SWAP, LONG_RUN = "rounds", "trading", "marathon"


def compute_clustering(points: np.ndarray, initial_centroids: np.ndarray) -> Clustering:
    trace = trace_kmeans(points, init=initial_centroids)
    return trace.centroids, trace.labels


def is_same_clustering(case: Case, value: Any, expected: Any) -> bool:
    return (
        isinstance(value, list)
        and len(value) == 2
        and updating.is_same_centroids(case, value[0], expected[0])
        and assigning.is_same_labels(case, value[1], expected[1])
    )


# Inputs


def build_slow_convergence_inputs(iteration_count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return collinear points and two centroids, so that each iteration relabels a point."""
    x = np.concatenate([[-1.0], np.linspace(-0.3, 0.3, iteration_count - 1), [1.0]])
    on_left = np.arange(1, len(x))
    for _ in range(400):
        # Put each point midway between the borders that the run has before and after it.
        sums = x.cumsum()[:-1]
        borders = (sums / on_left + (x.sum() - sums) / on_left[::-1]) / 2
        x[1:-1] = np.concatenate([[borders[0] - 0.05], (borders[:-2] + borders[1:-1]) / 2])
    direction = [10, 5]
    return np.outer(x, direction) + 20, np.outer([x[0], x[1:].mean()], direction) + 20


def has_size_preserving_swap(trace: Trace) -> bool:
    """Return whether an early iteration of `trace` changes labels but no cluster size."""
    early: Any = trace.steps[1::2][:-2]
    return any(np.array_equal(before.sizes, after.sizes) for before, after in pairwise(early))


@cache
def get_run_cases() -> list[Case]:
    return list(_generate_run_cases())


@cache
def get_longest_case() -> Case:
    return create_case(LONG_RUN, *build_slow_convergence_inputs(520))


def _generate_run_cases() -> Iterator[Case]:
    points, initial_centroids = build_slow_convergence_inputs(25)
    yield from (case for case in get_clustering_cases() if case.topic == BASIC)
    yield create_case(MANY_ITERATIONS, points, initial_centroids)
    yield create_case(MANY_ITERATIONS, -points, -initial_centroids)
    # One centroid is still from the start, and a tolerance would stop at another iteration.
    yield create_case(
        MANY_ITERATIONS, [*points / 4, [90, 91], [92, 90]], [*initial_centroids / 4, [91, 90.5]]
    )
    yield create_case(
        LABEL_SWAP,
        *sample_clustering_inputs(
            np.random.default_rng(7), 10, 2, predicate=has_size_preserving_swap
        ),
    )
    yield from (
        case for case in get_clustering_cases() if case.topic not in (BASIC, "close call", "many")
    )
    yield create_case("tiny", points * 1e-7, initial_centroids * 1e-7)
    yield create_case("offset", points * 100 + UTM, initial_centroids * 100 + UTM)
    # The shorter run catches the usual limits, and tells how long the longer one may take.
    yield create_case(LONG_RUN, *build_slow_convergence_inputs(110))
    yield get_longest_case()


def randomize_run_case(case: Case, rng: np.random.Generator) -> Case | None:
    if case is get_longest_case():
        return None  # It is slow, and the visible case already detects an iteration limit.
    if case.topic == MANY_ITERATIONS:  # These come in mirrored pairs, which must stay opposite.
        shift = rng.integers(-9, 10, 2)
        return Case(MANY_ITERATIONS, rng.permutation(case.args[0]) + shift, case.args[1] + shift)
    return randomize_case(case, rng)


# Mistakes


@dataclass(frozen=True)
class IterationChange:
    """What one iteration changed."""

    number: int
    moves: np.ndarray
    label_changes: np.ndarray
    size_changes: np.ndarray


def create_early_stop_mutant(
    is_done: Callable[[IterationChange], Any], one_more: bool = False
) -> Function:
    """Create a mutant that stops after the first iteration for which `is_done` is true."""

    def run_mutant(points: np.ndarray, initial_centroids: np.ndarray) -> Clustering:
        assignments: Any = trace_kmeans(points, init=initial_centroids).steps[1::2]
        for number, (before, after) in enumerate(pairwise(assignments), start=1):
            last = IterationChange(
                number,
                moves=after.centroids - before.centroids,
                label_changes=after.labels - before.labels,
                size_changes=after.sizes - before.sizes,
            )
            if is_done(last):
                break
        if one_more and number + 1 < len(assignments):  # The test came after the next update.
            return assignments[number + 1].centroids, after.labels
        return after.centroids, before.labels

    return run_mutant


ONE_ITERATION = create_early_stop_mutant(lambda last: True)
SWAPPED = Mistake(
    "swapped-results",
    "Return the centroids first, then the labels.",
    lambda *args: compute_clustering(*args)[::-1],
)
STOPS_AT_ONCE = Mistake(
    "stops-at-once",
    "It always ends where the first iteration or two leave it. Is a `return` inside the loop "
    "reached at once? Does each iteration measure to the newest centroids? Is `old is new` true? "
    "Is the stop test the wrong way round, or does it use .any(), or a.all() == b.all()?",
    ONE_ITERATION,
)
START_REUSED = Mistake(
    "start-reused",
    "Your loop reads the initial centroids in every iteration, so each one gives the same labels. "
    "Which centroids should the second iteration measure to?",
    ONE_ITERATION,
)
DUMMY_FIRST_ROUND = Mistake(
    "dummy-first-round",
    "It stops at once when centroid 0 wins every point. Start the previous labels as something "
    "that no labelling can equal.",
)
ROUND_LIMIT = Mistake(
    "round-limit",
    "It gives up after a fixed number of iterations. Run until no label changes, however long "
    "that takes.",
    create_early_stop_mutant(lambda last: last.number == 10),
    create_early_stop_mutant(lambda last: last.number == 3),  # A small example can show this one.
)
STOPS_ON_SIZES = Mistake(
    "stops-on-sizes",
    "It stops when points merely trade places, which leaves sizes and sums as they were. Compare "
    "the labels one by one.",
    create_early_stop_mutant(lambda last: not last.size_changes.any()),
    create_early_stop_mutant(lambda last: not last.size_changes.any(), one_more=True),
)
STOPS_EARLY = Mistake(
    "stops-early",
    "It stops before the end: one more iteration would still change a label, however little the "
    "centroids move. Does your stop test compare all the labels?",
    create_early_stop_mutant(lambda last: np.abs(last.moves).max() < 0.5),
)
STALE_LABELS = Mistake(
    "stale-labels",
    "The centroids are right but the labels are not the last ones. Which labels do you return?",
    lambda p, c: (compute_clustering(p, c)[0], assigning.compute_labels(p, c)),
)
START_IGNORED = Mistake(
    "start-ignored",
    "You reach a stable clustering, but not the one that this start leads to. Begin once, from "
    "the centroids that you were given, and move them only after all points are assigned.",
    lambda p, c: compute_clustering(p, p[: len(c)]),
)
WRONG_STOP_TESTS = [
    Mistake(
        "stops-when-any-still",
        "It stops while something is still changing. Must one centroid, coordinate or label "
        "settle, or all of them?",
        create_early_stop_mutant(lambda last: (last.moves == 0).any()),
    ),
    Mistake(
        "signed-movement",
        "It stops while things still change. Can your measure of change be negative, or can "
        "opposite changes cancel?",
        create_early_stop_mutant(lambda last: last.moves.sum() <= 1e-6),
        create_early_stop_mutant(lambda last: last.moves.sum() >= -1e-6),
        create_early_stop_mutant(lambda last: last.moves.max() <= 1e-6),
        create_early_stop_mutant(lambda last: last.moves.min() >= -1e-6),
        create_early_stop_mutant(lambda last: last.label_changes.sum() <= 0),
    ),
    STOPS_ON_SIZES,
]


# Diagnosis. Loops have too many mutants to list, so find where the run diverged instead.


def diagnose_failure(analysis: FailureAnalysis) -> Mistake | None:
    first, topic = analysis.first_failure, analysis.topic
    if isinstance(first.value, list) and is_same_clustering(
        first.case, first.value[::-1], first.expected
    ):
        return SWAPPED
    if (result := _unpack_clustering(first)) is None:
        if topic != BASIC:
            return None
        return _diagnose_step(analysis) or (WRONG_SHAPE if first.value is not None else None)
    if len(result[0]) < len(first.case.args[1]):
        return updating.EMPTY_DROPPED if topic == "empty" else None
    if topic == "empty" and np.isnan(result[0]).any():
        return updating.EMPTY_NAN
    if topic == "ties":  # On a few special points, other causes would fit by chance.
        return None
    if all(
        _count_completed_iterations(case_result) is not None
        for case_result in analysis.topic_failures
    ):
        return _diagnose_early_stop(analysis)
    return _diagnose_step(analysis)


def _unpack_clustering(case_result: CaseResult) -> tuple[np.ndarray, np.ndarray] | None:
    if not isinstance(case_result.value, list) or len(case_result.value) != 2:
        return None
    centroids, labels = map(to_float_array, case_result.value)
    n, d = case_result.case.points.shape
    if centroids is None or labels is None or centroids.shape[1:] != (d,) or labels.shape != (n,):
        return None
    return centroids, labels


def _diagnose_step(analysis: FailureAnalysis) -> Mistake | None:
    """Diagnose the update step from the labels, and the assignment step from the centroids."""
    updates, wrong_assignments, has_valid_result = [], [], False
    for case_result in analysis.topic_failures:
        points, initial_centroids = case_result.case.args
        if (result := _unpack_clustering(case_result)) is None or len(result[0]) != len(
            initial_centroids
        ):
            continue
        centroids, labels = result
        has_valid_result = True
        if np.isin(labels, range(len(initial_centroids))).all():
            labels = labels.astype(int)
            passed = is_value_close(
                centroids, updating.compute_means(points, labels, centroids), points
            )
            # A cluster may have become empty late in the run, after its centroid had moved.
            is_occupied = updating.has_points(labels, centroids)[:, np.newaxis]
            previous = np.where(is_occupied, initial_centroids, centroids)
            update = Case(BASIC, points, labels, previous)
            updates.append(CaseResult(update, {"value": centroids}, passed))
        if not np.array_equal(labels, assigning.compute_labels(points, centroids)):
            assignment = Case(BASIC, points, centroids)
            wrong_assignments.append(CaseResult(assignment, {"value": labels}, passed=False))
    stable = has_valid_result and not wrong_assignments and all(update.passed for update in updates)
    if stable and analysis.first_failure.value is not None:
        return {BASIC: START_IGNORED, "empty": updating.EMPTY_MOVED}.get(analysis.topic)
    mistake = find_matching_mistake(updating.MISTAKES, updates, updating.is_same_centroids)
    if mistake and mistake is not updating.LABELS_IGNORED:
        return mistake
    if analysis.topic != BASIC:
        return None
    finite = [
        case_result
        for case_result in wrong_assignments
        if np.isfinite(case_result.case.args[1]).all()
    ]
    return find_matching_mistake(assigning.MISTAKES, finite, assigning.is_same_labels)


@lru_cache(maxsize=64)
def _trace_centroids(case: Case) -> list[np.ndarray]:
    """Return the expected centroids at the start and after each iteration."""
    return [step.centroids for step in trace_kmeans(case.args[0], init=case.args[1]).steps[::2]]


def _count_completed_iterations(case_result: CaseResult) -> int | None:
    """Return the iteration of the expected run that has the answer's centroids, or None."""
    if (result := _unpack_clustering(case_result)) is None:
        return None
    trajectory, actual = _trace_centroids(case_result.case), result[0]
    near = [
        i
        for i, centroids in enumerate(trajectory)
        if is_value_close(actual, centroids, case_result.case.points)
    ]
    return min(near, key=lambda i: np.abs(trajectory[i] - actual).max(), default=None)


def _diagnose_early_stop(analysis: FailureAnalysis) -> Mistake | None:
    """Diagnose a run whose centroids are those of an earlier iteration of the expected run."""
    first, topic = analysis.first_failure, analysis.topic
    if all(
        _count_completed_iterations(case_result) == len(_trace_centroids(case_result.case)) - 1
        for case_result in analysis.topic_failures
    ):
        if np.array_equal(first.value[1], first.expected[1] + 1):
            return assigning.COUNTS_FROM_ONE
        return STALE_LABELS if topic == BASIC else None
    iteration_count = _count_completed_iterations(first) or 0
    labels_match = all(np.array_equal(a.value[1], a.expected[1]) for a in analysis.topic_failures)
    if topic == BASIC and iteration_count == 0 and labels_match:
        return updating.CENTROIDS_UNMOVED
    if (
        topic == "empty"
        and iteration_count <= 1
        and not assigning.compute_labels(*first.case.args).any()
    ):
        return DUMMY_FIRST_ROUND
    stops = {
        _count_completed_iterations(case_result)
        for case_result in analysis.case_results
        if not case_result.passed
    } - {None}
    longest_passed = max(
        (len(_trace_centroids(a.case)) for a in analysis.case_results if a.passed), default=0
    )
    if len(stops) == 1 and longest_passed <= iteration_count + 2:
        if _find_initial_centroids_read(first):
            return START_REUSED
        if iteration_count <= 2:
            return STOPS_AT_ONCE
        if iteration_count % 5 in (0, 1, 4):  # A multiple of 5, plus or minus 1.
            return ROUND_LIMIT
    if topic == LABEL_SWAP:
        return STOPS_ON_SIZES
    if topic not in (BASIC, MANY_ITERATIONS):
        return STOPS_EARLY
    # A wrong stop condition must reproduce the passed cases too.
    regular_runs = [
        case_result
        for case_result in analysis.case_results
        if case_result.case.topic in (BASIC, MANY_ITERATIONS, LABEL_SWAP)
        and _count_completed_iterations(case_result) is not None
    ]
    return find_matching_mistake(WRONG_STOP_TESTS, regular_runs, _has_same_centroids) or STOPS_EARLY


def _has_same_centroids(case: Case, value: Any, expected: Any) -> bool:
    return updating.is_same_centroids(case, value[0], expected[0])


def _find_initial_centroids_read(case_result: CaseResult) -> str:
    """Return the line on which a run of one iteration rereads its initial centroids, or ""."""
    lines = case_result.call_result.get("read_in_loop", [])
    return lines[1] if len(lines) > 1 and _count_completed_iterations(case_result) == 1 else ""


def describe_failure(case_result: CaseResult) -> str:
    if case_result.case.topic == BASIC and (line := _find_initial_centroids_read(case_result)):
        return f"Its loop reads the initial centroids at {line}"
    iteration_count, needed = (
        _count_completed_iterations(case_result),
        len(_trace_centroids(case_result.case)) - 1,
    )
    if iteration_count is not None and iteration_count < needed:
        return (
            f"Your centroids are those of iteration {iteration_count}. They go on moving "
            f"until iteration {needed}."
        )
    return ""


EXERCISE = Exercise(
    "run_kmeans",
    solution=compute_clustering,
    inputs=lambda rng: get_run_cases(),
    mistakes=[
        *(SWAPPED, STOPS_AT_ONCE, START_REUSED, DUMMY_FIRST_ROUND, ROUND_LIMIT),
        *(STOPS_EARLY, STALE_LABELS, START_IGNORED, *WRONG_STOP_TESTS),
    ],
    comparator=is_same_clustering,
    diagnose=diagnose_failure,
    diagnostic_topics=[MANY_ITERATIONS],
    randomize_case=randomize_run_case,
    describe_failure=describe_failure,
    to_clustering=lambda case, result: result,
    workload=lambda: (Case(BASIC, *create_large_sample()), 40 * 30),  # Real data: 60 iterations.
)
