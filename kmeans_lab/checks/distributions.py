"""Compare the outcomes of two random functions over many seeds, by Fisher's exact test.

docs/reference/exercises.md derives the bound on the probability that a correct answer fails.
"""

import json
import math
import threading
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

import numpy as np

from kmeans_lab.checks.execution import to_jsonable
from kmeans_lab.checks.models import BASIC, Case, Exercise, Function, Mistake, run_mutant

BASIC_SEED_COUNT, EDGE_SEED_COUNT = 800, 50
SOLUTION_SAMPLE_RATIO, MUTANT_SAMPLE_RATIO = 2, 0.5  # Relative to the answer's seed count.
MAX_FALSE_FAILURE_PROBABILITY = 1e-7  # For one check, over all of its cases.
MIN_MATCH_P_VALUE = 1e-3  # Below this, a mutant does not explain an answer.
SIGNIFICANT_DIGITS = 6

SEED_IGNORED = Mistake(
    "seed-ignored",
    "Try one seed twice, and then two seeds: the seed alone must decide the result. Make one "
    "generator from `seed`, even when it is 0, and take every random draw from that generator.",
)
CONSTANT_RESULT = Mistake(
    "seed-has-no-effect",
    "Every seed gives the same result. Is anything drawn at random, and does its generator come "
    "from `seed` rather than from a fixed number?",
)
SEED_MISTAKES = [SEED_IGNORED, CONSTANT_RESULT]

Sample = Counter[str]
"""The number of seeds that gave each outcome, by `encode_outcome`."""
Event = tuple[int | None, str]
"""An index into the result, or None for all of it, and the encoded value there."""
_SAMPLE_LOCK = threading.Lock()  # A solution may seed the global generator.


@dataclass(frozen=True)
class Difference:
    """The event whose frequency differs most significantly between two samples."""

    event: Event
    actual_frequency: float
    expected_frequency: float
    p_value: float
    """Multiplied by the number of events, as Bonferroni's correction requires."""


def generate_answer_seeds(case: Case, course_seed: str | None) -> tuple[int, ...]:
    """Return the seeds for an answer on `case`. `course_seed` is None for the visible check.

    The first is 0, which `if seed:` mistakes for no seed. The others are not consecutive, so that
    an answer which also uses `seed + 1` still gives independent results.
    """
    rng = np.random.default_rng([2, *(course_seed or "").encode()])
    return (0, *(1 + rng.choice(2**30, _get_seed_count(case) - 1, replace=False)).tolist())


def get_cached_outcomes(exercise: Exercise, function: Function, case: Case) -> Sample:
    """Return the cached outcomes on `case` of `function`, a solution or mutant of `exercise`."""
    with _SAMPLE_LOCK:
        if (function, case) not in exercise.samples:
            is_solution = function is exercise.solution
            ratio = SOLUTION_SAMPLE_RATIO if is_solution else MUTANT_SAMPLE_RATIO
            offsets = np.random.default_rng(3).choice(
                2**29, int(ratio * _get_seed_count(case)), replace=False
            )
            seeds = (2**30 + 1 + offsets).tolist()  # Disjoint from an answer's seeds.
            exercise.samples[function, case] = count_outcomes(
                to_jsonable(function(*case.copy_args(), seed))
                if is_solution
                else run_mutant(function, Case(case.topic, *case.args, seed))
                for seed in seeds
            )
        return exercise.samples[function, case]


def count_outcomes(values: Iterable[Any]) -> Sample:
    """Count the JSON-compatible `values` by outcome."""
    sample = Sample()
    for text, count in Counter(map(json.dumps, values)).items():
        sample[encode_outcome(json.loads(text))] += count
    return sample


def encode_outcome(value: Any) -> str:
    """Return JSON for `value` that does not depend on number types or rounding errors.

    >>> encode_outcome([[1, 0.1 + 0.2], -0.0, True])
    '[[1.0, 0.3], 0.0, 1.0]'
    """
    if isinstance(value, int | float):
        is_whole = isinstance(value, int) or value.is_integer()
        return json.dumps((value if is_whole else float(f"{value:.{SIGNIFICANT_DIGITS}g}")) + 0.0)
    if isinstance(value, list):
        return f"[{', '.join(map(encode_outcome, value))}]"
    if isinstance(value, dict):
        return f"[{', '.join(sorted(map(encode_outcome, value['items'])))}]"
    return json.dumps(value)


def describe_sample_difference(exercise: Exercise, case: Case, sample: Sample) -> str:
    """Describe how an answer's `sample` on `case` differs from the solution's, or return ""."""
    difference = compare_samples(sample, get_cached_outcomes(exercise, exercise.solution, case))
    if difference.p_value >= MAX_FALSE_FAILURE_PROBABILITY / len(exercise.get_cases()):
        return ""
    index, value = difference.event
    subject = "your result" if index is None else f"your result[{index}]"
    return (
        f"Over {sample.total()} seeds, {subject} was {value:.200} in "
        f"{difference.actual_frequency:.0%} of the calls. "
        f"It should be in about {difference.expected_frequency:.0%}."
    )


def is_sample_rejected(exercise: Exercise, mutant: Function) -> bool:
    """Return whether the cached samples of `mutant` suffice to fail it on a basic case."""
    return any(
        describe_sample_difference(exercise, case, get_cached_outcomes(exercise, mutant, case))
        for case in exercise.get_cases()
        if case.topic == BASIC
    )


def find_matching_mistake(exercise: Exercise, samples: Mapping[Case, Sample]) -> Mistake | None:
    """Return the mistake of `exercise` whose mutant best fits all of an answer's `samples`."""
    best_mistake, best_p_value = None, MIN_MATCH_P_VALUE
    for mistake in exercise.mistakes:
        for mutant in mistake.mutants:
            p_value = 1.0
            for case, sample in samples.items():
                difference = compare_samples(sample, get_cached_outcomes(exercise, mutant, case))
                p_value = min(p_value, difference.p_value)
                if p_value <= best_p_value:
                    break
            else:
                best_mistake, best_p_value = mistake, p_value
    return best_mistake


def compare_samples(actual: Sample, expected: Sample) -> Difference:
    """Test each event that occurs in `actual` or `expected`, and return the most significant."""
    actual_counts, expected_counts = _count_events(actual), _count_events(expected)
    actual_size, expected_size = actual.total(), expected.total()
    p_values = {
        event: compute_p_value(actual_counts[event], actual_size, pooled_count, expected_size)
        for event, pooled_count in (actual_counts + expected_counts).items()
    }
    event = min(p_values, key=p_values.__getitem__)
    return Difference(
        event,
        actual_counts[event] / actual_size,
        expected_counts[event] / expected_size,
        p_values[event] * len(p_values),
    )


@lru_cache(maxsize=2**14)  # Most events are rare, and so have the same counts.
def compute_p_value(count: int, size: int, pooled_count: int, other_size: int) -> float:
    """Return twice the smaller tail of the hypergeometric distribution, at most 1.

    Args:
        count: How often the event occurs in the first sample.
        size: The size of the first sample.
        pooled_count: How often it occurs in both samples together.
        other_size: The size of the second sample.
    """
    counts = np.arange(max(0, pooled_count - other_size), min(size, pooled_count) + 1)
    log_factorials = _compute_log_factorials(size + other_size)
    cells = [counts, size - counts, pooled_count - counts, other_size - pooled_count + counts]
    log_weights = -log_factorials[cells].sum(axis=0)
    weights = np.exp(log_weights - log_weights.max())
    tail = min(weights[counts <= count].sum(), weights[counts >= count].sum())
    return min(1.0, float(2 * tail / weights.sum()))


@cache
def _compute_log_factorials(limit: int) -> np.ndarray:
    return np.array([math.lgamma(number + 1) for number in range(limit + 1)])


def _count_events(sample: Sample) -> Counter[Event]:
    counts = Counter[Event]()
    for outcome, count in sample.items():
        if isinstance(value := json.loads(outcome), list):
            for index, item in enumerate(value):
                counts[index, json.dumps(item)] += count
        counts[None, outcome] += count
    return counts


def _get_seed_count(case: Case) -> int:
    return BASIC_SEED_COUNT if case.topic == BASIC else EDGE_SEED_COUNT
