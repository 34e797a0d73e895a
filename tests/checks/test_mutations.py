"""Mutation tests: a mutant of a solution that passes must be equivalent to the solution."""

import ast
import copy
import inspect

import numpy as np
import pytest

from kmeans_lab.checks import function_checks
from kmeans_lab.checks.execution import call_function
from kmeans_lab.exercises import Case
from kmeans_lab.instructor import reference
from tests.checks.corpus import EXERCISES, define_function, run_hidden_check

HELPER = define_function("mean_distance", inspect.getsource(reference.mean_distance))
OPERATORS = {
    ast.Add: [ast.Sub], ast.Sub: [ast.Add], ast.Mult: [ast.Div, ast.Add], ast.Div: [ast.Mult],
    ast.Pow: [ast.Mult], ast.Eq: [ast.NotEq, ast.GtE], ast.Gt: [ast.GtE, ast.Lt], ast.LtE: [ast.Gt],
}  # fmt: skip
NAME_REPLACEMENTS = {
    "argmin": "argmax", "min": "max", "mean": "sum", "sum": "mean", "round": "floor",
    "float": "int",
    "points": "centroids", "new_labels": "labels", "permutation": "choice",
    "array_equal": "shares_memory",
}  # fmt: skip


def iter_mutations(node):
    for field, value in ast.iter_fields(node):
        if field == "ops":
            yield from ((field, [kind()]) for kind in OPERATORS.get(type(value[0]), []))
        elif field == "op":
            yield from ((field, kind()) for kind in OPERATORS.get(type(value), []))
        elif (
            field in ("id", "attr", "value")
            and isinstance(value, str)
            and value in NAME_REPLACEMENTS
        ):
            yield field, NAME_REPLACEMENTS[value]
        elif field == "value" and type(value) in (int, float):
            yield from ((field, other) for other in (value + 1, value - 1))
        elif field == "test":
            yield field, ast.UnaryOp(ast.Not(), value)


def generate_mutants(name):
    tree = ast.parse(inspect.getsource(getattr(reference, name)))
    tree.body[0].returns = None
    for number, node in enumerate(ast.walk(tree)):
        for field, value in iter_mutations(node):
            mutant = copy.deepcopy(tree)
            setattr(list(ast.walk(mutant))[number], field, value)
            yield ast.unparse(mutant)


def define_function_with_helpers(name, code):
    function = define_function(name, code)
    function.__globals__.setdefault("mean_distance", HELPER)
    return function


def create_random_case(name, rng):
    n, k, d = rng.integers(1, 12), rng.integers(1, 5), rng.integers(1, 4)
    points, centroids = (rng.integers(-4, 5, (count, d)) for count in (n, k))
    if rng.random() < 0.5:
        points, centroids = points + rng.random((n, d)), centroids + rng.random((k, d))
    args = {
        "closest_centroid_index": (points[0], centroids),
        "update_centroids": (points, rng.integers(k, size=n), centroids),
        "monthly_cost": (points, centroids, *rng.integers(0, 90, 3).tolist()),
        "split_indices": (int(n) * 37, rng.dirichlet([9] * k).tolist(), int(d)),
        "geometric_median": (points,),
    }
    return Case("random", *args.get(name, (points, centroids)))


@pytest.mark.slow
@pytest.mark.parametrize("name", EXERCISES)
def test_surviving_mutants_are_equivalent_to_solution(name, monkeypatch):
    assert run_hidden_check(
        name,
        define_function_with_helpers(name, inspect.getsource(getattr(reference, name))),
        "seed",
    ).passed
    monkeypatch.setattr(function_checks, "BASE_TIMEOUT_SECONDS", 0.1)
    codes = list(generate_mutants(name))
    survivors = [
        code
        for code in codes
        if run_hidden_check(name, define_function_with_helpers(name, code), "seed").passed
    ]
    print(f"{name}: {len(codes)} mutants, {len(survivors)} survive")
    assert len(survivors) < len(codes) / 2
    rng, exercise = np.random.default_rng(0), EXERCISES[name]
    cases = [create_random_case(name, rng) for _ in range(100)]
    for code in survivors:
        function = define_function_with_helpers(name, code)
        for case in cases:
            value = call_function(function, case.args, 5).get("value")
            assert exercise.comparator(case, value, exercise.get_expected_value(case)), (
                code,
                case.args,
            )
