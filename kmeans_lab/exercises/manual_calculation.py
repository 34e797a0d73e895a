"""Two iterations of K-means computed by hand."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from kmeans_lab.by_hand import compute_distance_table
from kmeans_lab.checks.execution import to_float_array
from kmeans_lab.checks.models import BASIC, Case, CaseResult, Mistake, find_matching_mistake
from kmeans_lab.checks.variables import IncorrectAnswer, SubmittedVariables, VariableCheck
from kmeans_lab.exercises import manual_calculation_mistakes as known
from kmeans_lab.exercises.assign_clusters import compute_labels
from kmeans_lab.exercises.update_centroids import compute_means

ROUNDING_TOLERANCE = 0.051  # A number on paper may be rounded to one decimal.
MIN_WRONG_ENTRIES = 2  # A single slip often equals a known mistake's value by chance.


def _matches_rounded_value(value: Any, expected: Any) -> bool:
    return np.shape(value) == np.shape(expected) and np.allclose(
        value, expected, 0, ROUNDING_TOLERANCE
    )


def _find_wrong_entries(actual: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """Return the index of each wrong entry of `actual`, one per row."""
    return np.argwhere(np.abs(actual - expected) > ROUNDING_TOLERANCE)


def _find_mistake(mistakes: Sequence[Mistake], actual: np.ndarray, *args: Any) -> Mistake | None:
    """Return the first mistake with a mutant that, given `args`, reproduces all of `actual`."""
    case_result = CaseResult(Case(BASIC, *args), {"value": actual}, passed=False)
    return find_matching_mistake(
        mistakes, [case_result], lambda _, value, expected: _matches_rounded_value(value, expected)
    )


def _create_error(
    name: str, wrong_entries: np.ndarray, mistake: Mistake | None, advice: str
) -> IncorrectAnswer:
    """Return an error with the index of the first wrong entry, but not its expected value."""
    index = "".join(f"[{i}]" for i in wrong_entries[0])
    detail = f"The first slip is in `{name}{index}`."
    return IncorrectAnswer(mistake, detail if mistake else f"{detail} {advice}")


def _assert_table_matches(
    answer: SubmittedVariables,
    name: str,
    expected: np.ndarray,
    mistakes: Sequence[Mistake],
    advice: str,
    *args: Any,
) -> None:
    """Raise IncorrectAnswer unless the variable `name` is `expected`. Mutants take `args`."""
    actual = answer.read_array(name, expected.shape)
    if len(wrong_entries := _find_wrong_entries(actual, expected)):
        is_diagnosable = len(wrong_entries) >= MIN_WRONG_ENTRIES
        mistake = _find_mistake(mistakes, actual, *args) if is_diagnosable else None
        raise _create_error(name, wrong_entries, mistake, advice)


def _assert_labels_and_centroids(
    answer: SubmittedVariables,
    prefix: str,
    points: np.ndarray,
    centroids: np.ndarray,
    label_mistakes: Sequence[Mistake],
) -> None:
    """Verify `<prefix>_labels` and `<prefix>_centroids`, for an iteration from `centroids`."""
    labels_name, centroids_name = f"{prefix}_labels", f"{prefix}_centroids"
    labels = compute_labels(points, centroids)
    means = compute_means(points, labels, centroids)
    actual = answer.read_array(labels_name, labels.shape)
    if len(wrong_entries := _find_wrong_entries(actual, labels)):
        is_diagnosable = len(wrong_entries) >= MIN_WRONG_ENTRIES
        actual_means = to_float_array(answer.values.get(centroids_name))
        if actual_means is not None and np.isin(actual, range(len(centroids))).all():
            # The means show which labels the student worked with: a typing slip leaves them right.
            means_of_actual = compute_means(points, actual.astype(int), centroids)
            if _matches_rounded_value(actual_means, means):
                is_diagnosable = False
            elif _matches_rounded_value(actual_means, means_of_actual):
                is_diagnosable = True
        candidates = label_mistakes if is_diagnosable else []
        mistake = _find_mistake(candidates, actual, points, centroids)
        raise _create_error(labels_name, wrong_entries, mistake, known.LABEL_ADVICE)
    mistakes, advice = known.CENTROID_MISTAKES, known.CENTROID_ADVICE
    _assert_table_matches(
        answer, centroids_name, means, mistakes, advice, points, labels, centroids
    )


def _read_points_and_centroids(answer: SubmittedVariables) -> tuple[np.ndarray, np.ndarray]:
    if not {"PENCIL_POINTS", "PENCIL_START"} <= answer.constants.keys():
        raise ValueError("Run the cell that sets PENCIL_POINTS and PENCIL_START first.")
    points, initial_centroids = answer.constants["PENCIL_POINTS"], answer.constants["PENCIL_START"]
    return np.array(points, dtype=float), np.array(initial_centroids, dtype=float)


def evaluate_first_iteration(answer: SubmittedVariables) -> None:
    points, centroids = _read_points_and_centroids(answer)
    distances = compute_distance_table(points, centroids)
    mistakes, advice = known.DISTANCE_MISTAKES, known.DISTANCE_ADVICE
    _assert_table_matches(answer, "first_distances", distances, mistakes, advice, points, centroids)
    label_mistakes = [m for m in known.LABEL_MISTAKES if m is not known.OLD_LABELS]
    _assert_labels_and_centroids(answer, "first", points, centroids, label_mistakes)


def evaluate_second_iteration(answer: SubmittedVariables) -> None:
    points, initial_centroids = _read_points_and_centroids(answer)
    first_labels = compute_labels(points, initial_centroids)
    old_labels = known.OLD_LABELS.with_mutants(lambda p, c: first_labels)
    mistakes = [old_labels if m is known.OLD_LABELS else m for m in known.LABEL_MISTAKES]
    expected = compute_means(points, first_labels, initial_centroids)
    actual = to_float_array(answer.values.get("first_centroids"))
    if actual is None or actual.shape != expected.shape or not np.isfinite(actual).all():
        actual = expected

    # A mistake in the first iteration fails that check, so the student's centroids are accepted
    # here too, unless they change no label.
    if not np.array_equal(compute_labels(points, actual), first_labels):
        with suppress(IncorrectAnswer):
            return _assert_labels_and_centroids(answer, "second", points, actual, mistakes)
    try:
        _assert_labels_and_centroids(answer, "second", points, expected, mistakes)
    except IncorrectAnswer:
        if any(_matches_rounded_value(actual, start) for start in (expected, initial_centroids)):
            raise
        raise IncorrectAnswer(
            None, "It starts from your `first_centroids`, which is not right yet: mend that first."
        ) from None


VARIABLE_CHECKS = [
    VariableCheck("first round", evaluate_first_iteration, [known.NO_SQUARE, known.ROOT_TAKEN]),
    VariableCheck("second round", evaluate_second_iteration, [known.OLD_LABELS]),
]
