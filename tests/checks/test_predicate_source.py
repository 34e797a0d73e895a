import runpy

import numpy as np
import pytest

from kmeans_lab.checks.predicate_source import extract_predicate_source

FILE = """
import numpy as np, math
from functools import partial

def solve(x):
    return math.factorial(x)

def is_value_close(a, b, tolerance=np.float32(0.5)):
    return abs(a - b) < tolerance

EXPECTED = np.array([solve(3), solve(4)])
ALIAS = partial(solve)

def is_expected(result):  # A private remark.
    return all(is_value_close(value, EXPECTED[i]) for i, value in enumerate(result))

def call_solution(result):
    return solve(3)

def is_solved_by_helper(result):
    return result == call_solution(result)

def is_solved_by_alias(result):
    return result == ALIAS(3)

is_lambda = lambda result: True
"""


@pytest.fixture
def namespace(tmp_path):
    (tmp_path / "exercise.py").write_text(FILE)
    return runpy.run_path(str(tmp_path / "exercise.py"))


def test_extracted_predicate_runs_without_rest_of_file(namespace):
    source, constants = extract_predicate_source(namespace["is_expected"], [namespace["solve"]])
    np.testing.assert_equal(constants, {"EXPECTED": [6, 24]})
    exec(source, constants)
    assert constants["is_expected"]([6, 24]) and not constants["is_expected"]([6, 25])
    assert not {"solve", "math"} & constants.keys() and "remark" not in source


@pytest.mark.parametrize(
    "name", ["solve", "call_solution", "is_solved_by_helper", "is_solved_by_alias", "is_lambda"]
)
def test_extract_predicate_source_rejects_solution_and_lambda(namespace, name):
    with pytest.raises(ValueError):
        extract_predicate_source(namespace[name], [namespace["solve"]])
