import random
from collections import Counter

import numpy as np
import pytest
from scipy.stats import hypergeom

from kmeans_lab.checks import Property, distributions, function_checks
from kmeans_lab.checks.function_checks import create_local_caller, evaluate_function
from kmeans_lab.checks.serialization import deserialize_exercise, serialize_exercise
from kmeans_lab.exercises import Case, Exercise, Mistake


def sample_value(values, seed, power=2):
    return random.Random(seed).choices(values.tolist(), (values**power).tolist())[0]


def is_listed_value(result, values):
    return result in values


EXERCISE = Exercise(
    "sample_value",
    sample_value,
    lambda rng: [(rng.permutation([1, 1, 1, 1, 4]),), Case("many", np.arange(1, 50))],
    [Mistake("unsquared", "Square.", lambda values, seed: sample_value(values, seed, power=1))],
    compare="distribution",
    properties=[Property("not-listed", "Return one of the values.", is_listed_value)],
)


def sample_rows_with_global_generator(values, seed):
    np.random.seed(seed)
    return float(np.random.choice(values, p=values**2 / (values**2).sum()))


def sample_rows_after_sorting(values, seed):
    values[::-1].sort()
    return sample_value(values, seed)


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (sample_value, None),
        (sample_rows_with_global_generator, None),
        (lambda values, seed: sample_value(values, seed + 1, power=1), "unsquared"),
        (lambda values, seed: sample_value(values, None), "seed-ignored"),
        (lambda values, seed: sample_value(values, np.random.random()), "seed-ignored"),
        (lambda values, seed: sample_value(values, 7), "seed-has-no-effect"),
        (lambda values, seed: sample_value(values, seed, power=0), "unexplained"),
        (lambda values, seed: sample_value(values, seed) if seed % 97 != 1 else 0, "not-listed"),
        (lambda values, seed: sample_value(values[:5], seed), "large-input"),
        (lambda values, seed: None, "no-return"),
        (lambda values, seed: undefined, "undefined-name"),  # noqa: F821
        (sample_rows_after_sorting, "inputs-changed"),
    ],
)
def test_course_and_handout_produce_same_mistake(answer, expected):
    for exercise in (EXERCISE, deserialize_exercise(serialize_exercise(EXERCISE))):
        result = evaluate_function(exercise, "all", create_local_caller(answer))
        assert result.mistake == expected, str(result)


def test_each_case_uses_two_kernel_requests():
    def call_and_record_result(args, timeout, options):
        batch_sizes.append(len(options.seed_arguments))
        return create_local_caller(sample_value)(args, timeout, options)

    batch_sizes = []
    assert evaluate_function(EXERCISE, "all", call_and_record_result, "course").passed
    assert batch_sizes == [20, 800, 20, 50]


def test_infinite_loop_is_terminated_in_first_batch(monkeypatch):
    def run_infinite_loop(values, seed):
        while True:
            pass

    monkeypatch.setattr(function_checks, "BASE_TIMEOUT_SECONDS", 0.1)
    result = evaluate_function(EXERCISE, "all", create_local_caller(run_infinite_loop))
    assert result.mistake == "endless-loop"


def test_answer_seeds_are_distinct_and_depend_on_course():
    case = EXERCISE.get_cases()[0]
    first, second = (distributions.generate_answer_seeds(case, seed) for seed in ("a", "b"))
    assert len(set(first)) == 800 and set(first) & set(second) == {0}


def test_compute_p_value_matches_scipy():
    rng = np.random.default_rng(0)
    for count, other_count in [(0, 0), (800, 1600), (0, 70), *rng.integers(0, 400, (30, 2))]:
        law = hypergeom(2400, count + other_count, 800)
        expected = min(1, 2 * law.cdf(count), 2 * law.sf(count - 1))
        actual = distributions.compute_p_value(count, 800, count + other_count, 1600)
        assert actual == pytest.approx(expected, rel=1e-6, abs=1e-200)


def test_compare_samples_preserves_false_rejections_below_level():
    rng, outcomes = np.random.default_rng(0), ["[0.0, 1.0]", "[1.0, 0.0]", "[1.0, 2.0]"]
    p_values = [
        distributions.compare_samples(
            *(Counter(rng.choice(outcomes, size, p=[0.6, 0.3, 0.1]).tolist()) for size in (50, 100))
        ).p_value
        for _ in range(300)
    ]
    assert 0 < np.mean(np.array(p_values) < 0.2) <= 0.2
