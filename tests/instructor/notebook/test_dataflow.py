import random

import pytest

from kmeans_lab.instructor.notebook.dataflow import analyze_cell, compute_backward_slice


def evaluate_variable(statements, name):
    namespace = dict.fromkeys("abcde", 1)
    exec("\n".join(statement.code for statement in statements), namespace)
    return namespace[name]


@pytest.mark.parametrize("include_overwritten", [True, False])
def test_backward_slice_computes_same_value_as_whole_program(include_overwritten):
    rng = random.Random(0)
    forms = ["{} = {} + 2 * {}", "{} += {} * {}", "if {1} % 2:\n    {0} = {2} + 3"]
    for _ in range(50):
        lines = [rng.choice(forms).format(*rng.choices("abcde", k=3)) for _ in range(10)]
        statements = analyze_cell("\n".join(lines))
        selected = compute_backward_slice("a", statements, include_overwritten=include_overwritten)
        assert evaluate_variable(selected, "a") == evaluate_variable(statements, "a")


def test_statements_compare_equal_after_cache_eviction():
    first = analyze_cell("x = f(y)", "cell")
    analyze_cell.cache_clear()
    assert set(analyze_cell("x = f(y)", "cell")) == set(first)
