"""A pencil hint names only a mistake that was made."""

from functools import cache
from pathlib import Path

import numpy as np
import pytest

from kmeans_lab import hand_problem
from kmeans_lab.checks.results import UNEXPLAINED
from kmeans_lab.checks.variable_checks import evaluate_variables
from kmeans_lab.practice.chart import draw_problem
from kmeans_lab.practice.mistakes import FIELD_MISTAKES
from kmeans_lab.practice.solution import FieldKind, Solution

QUICK_SEEDS, SLOW_SEEDS = range(20), range(20, 200)
# Each variable's check, kind of entry and iteration index.
VARIABLES = {
    "first_distances": ("first round", FieldKind.DISTANCE, 0),
    "first_labels": ("first round", FieldKind.CLUSTER, 0),
    "first_centroids": ("first round", FieldKind.CENTROID, 0),
    "second_labels": ("second round", FieldKind.CLUSTER, 1),
    "second_centroids": ("second round", FieldKind.CENTROID, 1),
}


@cache
def solve_problems(seeds):
    return [Solution(hand_problem(seed)) for seed in seeds]


@pytest.fixture
def solutions():
    return solve_problems(QUICK_SEEDS)


def build_answers(solution):
    first, second = solution.iterations[:2]
    tables = first.distances, first.labels, first.new_centroids, second.labels, second.new_centroids
    return {name: np.array(table, float) for name, table in zip(VARIABLES, tables, strict=True)}


def run_check(solution, name, **overrides):
    values = {
        key: np.asarray(v).tolist() for key, v in (build_answers(solution) | overrides).items()
    }
    constants = {"PENCIL_POINTS": solution.points, "PENCIL_START": solution.initial_centroids}
    return evaluate_variables(name, Path(), values, constants, None)


def iter_incorrect_tables(solution, variable):
    _, kind, iteration_index = VARIABLES[variable]
    for field_mistake in FIELD_MISTAKES:
        if field_mistake.kind is kind:
            for table in field_mistake.compute_mutant_tables(solution, iteration_index):
                yield field_mistake.mistake, table


@pytest.mark.parametrize("variable", VARIABLES)
@pytest.mark.parametrize("seeds", [QUICK_SEEDS, SLOW_SEEDS])
@pytest.mark.slow
def test_single_incorrect_entry_is_reported_without_mistake_diagnosis(seeds, variable):
    """Each entry takes each value that a known mistake gives it, since only those could match."""
    for solution in solve_problems(seeds):
        expected = build_answers(solution)[variable]
        tables = [expected + 1, *(table for _, table in iter_incorrect_tables(solution, variable))]
        for index in np.ndindex(expected.shape):
            for value in {table[index] for table in tables}:
                if np.isfinite(value) and abs(value - expected[index]) > 0.1:
                    actual = expected.copy()
                    actual[index] = value
                    result = run_check(solution, VARIABLES[variable][0], **{variable: actual})
                    assert result.mistake == UNEXPLAINED, (solution.points, actual)
                    assert variable + "".join(f"[{i}]" for i in index) in result.detail


@pytest.mark.parametrize("variable", ["first_distances", "first_centroids", "second_centroids"])
def test_systematic_mistake_receives_practice_hint(solutions, variable):
    named_count = 0
    for solution in solutions:
        expected, tables = (
            build_answers(solution)[variable],
            [*iter_incorrect_tables(solution, variable)],
        )
        for _, table in tables:
            if np.isfinite(table).all() and (abs(table - expected) > 0.1).sum() > 1:
                result = run_check(solution, VARIABLES[variable][0], **{variable: table})
                assert result.hint in [m.hint for m, t in tables if np.allclose(t, table, 0, 0.06)]
                named_count += 1
    assert named_count > 100


def test_correct_centroids_exclude_label_mistake(solutions):
    answers = build_answers(solutions[0])
    labels, centroids = 1 - answers["first_labels"], answers["first_centroids"]
    assert run_check(solutions[0], "first round", first_labels=labels).mistake == UNEXPLAINED
    result = run_check(
        solutions[0], "first round", first_labels=labels, first_centroids=centroids[::-1]
    )
    assert result.mistake == "farthest"


def test_error_in_first_centroids_is_not_reported_as_second_iteration_mistake(solutions):
    for solution in solutions:
        answers = build_answers(solution)
        result = run_check(
            solution,
            "second round",
            first_centroids=np.array(solution.initial_centroids) + 0.1,
            second_labels=answers["first_labels"],
            second_centroids=answers["first_centroids"],
        )
        assert result.mistake == UNEXPLAINED and "first_centroids" in result.detail


def test_draw_problem_has_unit_grid_and_numbers_without_labels():
    spec = draw_problem([[0, 0], [9, 2], [4, 4]], [[1, 1], [7, 3]]).to_dict()
    point_names, centroid_names = ([row["name"] for row in d] for d in spec["datasets"].values())
    assert (point_names, centroid_names) == (["0", "1", "2"], ["centroid 0", "centroid 1"])
    for layer in spec["layer"]:
        x = layer["encoding"]["x"]
        assert x["axis"]["grid"] and x["axis"]["tickCount"] == np.ptp(x["scale"]["domain"])
        assert "color" not in layer["encoding"]


def test_centroid_row_with_missing_coordinates_is_reported(solutions):
    values = {name: table.tolist() for name, table in build_answers(solutions[0]).items()}
    values["first_centroids"][1].pop()
    constants = {
        "PENCIL_POINTS": solutions[0].points,
        "PENCIL_START": solutions[0].initial_centroids,
    }
    result = evaluate_variables("first round", Path(), values, constants, None)
    assert result.mistake == "wrong-shape" and "row, number 1" in result.detail
