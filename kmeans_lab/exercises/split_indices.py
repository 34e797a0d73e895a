"""`split_indices`: a seeded shuffle of the row numbers, cut into parts.

Many splits are correct, so the comparator tests properties, each with its own mistake.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from kmeans_lab.checks import common_mistakes
from kmeans_lab.checks.common_mistakes import NOT_ROW_NUMBERS, WRONG_SHAPE
from kmeans_lab.checks.distributions import SEED_IGNORED
from kmeans_lab.checks.execution import to_float_array
from kmeans_lab.checks.models import BASIC, Case, CaseResult, Exercise, FailureAnalysis, Mistake


def split_rows_in_order(n: int, fractions: list[float], seed: int) -> list[range]:
    starts = [round(n * sum(fractions[:i])) for i in range(len(fractions) + 1)]
    return [range(start, stop) for start, stop in zip(starts, starts[1:], strict=False)]


PART_COUNT = Mistake(
    "part-count", "There must be one part per fraction, however many fractions there are."
)
PARTS_OVERLAP = Mistake(
    "parts-overlap",
    "A row is in two parts, or twice in one. Shuffle once, then cut, each part starting where "
    "the last one ended.",
    lambda n, fractions, seed: [range(int(n * f)) for f in fractions],
)
ROWS_LOST = Mistake(
    "rows-lost",
    "Some rows are in no part. Add up your sizes: where does the remainder go?",
    lambda *args: [part[:-1] for part in split_rows_in_order(*args)],
)
PART_SIZES = common_mistakes.PART_SIZES.with_mutants(lambda *args: split_rows_in_order(*args)[::-1])
NOT_SHUFFLED = Mistake(
    "not-shuffled",
    "The rows are not mixed before they are cut. Do you cut the shuffled order, or the original "
    "one?",
    split_rows_in_order,
)
SEED_ZERO = Mistake(
    "seed-zero",
    "Seed 0 gives a different split each time. 0 is a seed like any other, but `if seed:` skips "
    "it.",
)


def describe_split(n: int, fractions: list[float], seed: int) -> str:
    sizes = ", ".join(str(len(part)) for part in split_rows_in_order(n, fractions, seed))
    return f"0 to {n - 1}, shuffled, in parts of about these sizes: {sizes}"


def find_split_mistake(n: int, fractions: Sequence[float], value: Any) -> Mistake | None:
    """Return the mistake in `value` as a split of `n` rows by `fractions`, or None."""
    if not isinstance(value, list):
        return WRONG_SHAPE
    parts = [part for part in map(to_float_array, value) if part is not None and part.ndim == 1]
    if len(parts) != len(value):
        return WRONG_SHAPE
    if len(parts) != len(fractions):
        return PART_COUNT
    rows = np.concatenate(parts)
    masks = any(isinstance(part[0], bool) for part in value if part)
    if masks or not ((rows == rows.round()) & (rows >= 0) & (rows < n)).all():
        return NOT_ROW_NUMBERS
    if np.bincount(rows.astype(int), minlength=1).max() > 1:
        return PARTS_OVERLAP
    if len(rows) < n:
        return ROWS_LOST
    sizes = np.array([len(part) for part in parts])
    if not _has_valid_sizes(sizes, np.array(fractions)):
        return PART_SIZES
    # If adjacent rows are seldom in different parts, they were not shuffled.
    owners = np.empty(n, dtype=int)
    owners[rows.astype(int)] = np.repeat(range(len(parts)), sizes)
    by_chance = n * (1 - ((sizes / n) ** 2).sum())
    if by_chance > 50 and np.count_nonzero(np.diff(owners)) < by_chance / 3:
        return NOT_SHUFFLED
    return None


def _has_valid_sizes(sizes: np.ndarray, fractions: np.ndarray) -> bool:
    shares = sizes.sum() * fractions
    nothing_to_round = not (shares % 1).any() and not (fractions * 64 % 1).any()
    if nothing_to_round:
        return np.array_equal(sizes, shares)
    # Rounding can cost a part one row, and the last part one for each other part.
    tolerance = np.array([1] * (len(sizes) - 1) + [len(sizes) - 1]) + 1e-6
    return bool((np.abs(sizes - shares) <= tolerance).all())


def diagnose_failure(analysis: FailureAnalysis) -> Mistake | None:
    n, fractions, _ = analysis.first_failure.case.args
    value = analysis.first_failure.value
    return None if value is None else find_split_mistake(n, fractions, value)


def find_seed_mistake(case_results: Sequence[CaseResult]) -> tuple[Mistake, str] | None:
    """Compare the last two splits, if they have the same `n`, to detect an ignored seed."""
    if len(case_results) < 2 or case_results[-2].case.args[0] != case_results[-1].case.args[0]:
        return None
    earlier, later = case_results[-2:]
    (n, _, seed), other_seed = earlier.case.args, later.case.args[2]
    if seed == other_seed and earlier.value != later.value:
        mistake = SEED_IGNORED if seed else SEED_ZERO
        return mistake, f"With n = {n}, seed {seed} gave two different splits."
    if seed != other_seed and set(earlier.value[0]) == set(later.value[0]):
        return SEED_IGNORED, f"With n = {n}, seeds {seed} and {other_seed} gave the same split."
    return None


SHAPES = [
    (BASIC, 20, [0.75, 0.25]),
    (BASIC, 40, [0.5, 0.25, 0.25]),
    (BASIC, 500, [0.8, 0.2]),
    (BASIC, 640, [0.25, 0.75]),
    (BASIC, 800, [0.5, 0.125, 0.375]),
    (BASIC, 1000, [0.6, 0.2, 0.2]),
    *[("rounding", n, [0.5, 0.5]) for n in (11, 2, 5, 7)],
    *[("rounding", n, [0.7, 0.2, 0.1]) for n in (10, 103)],
    *[("rounding", n, [0.6, 0.2, 0.2]) for n in (7, 13, 99, 1001)],
    *[("rounding", n, [1 / 3] * 3) for n in (10, 11, 200, 600)],
    ("rounding", 100, [0.29, 0.57, 0.14]),
    ("parts", 30, [0.1, 0.2, 0.3, 0.4]),
    ("parts", 300, [1.0]),
    ("parts", 1, [1.0]),
    ("parts", 257, [0.1] * 10),
    ("parts", 444, [0.15, 0.05, 0.45, 0.35]),
    ("many", 70_000, [0.8, 0.2]),
]


def create_split_case(topic: str, n: int, fractions: list[float], seed: int) -> Case:
    # An answer may assume that `fractions` is a list, or that it is an array.
    return Case(topic, n, fractions, seed, alternative=Case(topic, n, np.array(fractions), seed))


def generate_cases(rng: np.random.Generator) -> Iterator[Case]:
    for topic, n, fractions in SHAPES:
        seed = int(rng.integers(1, 10_000))
        seeds = [seed, seed, seed + 1] if n in (500, 1000) else [seed]
        yield from (create_split_case(topic, n, fractions, seed) for seed in seeds)
    n = int(rng.integers(301, 400))
    yield from (create_split_case("seed 0", n, [0.6, 0.2, 0.2], seed) for seed in (0, 0, 1))


EXERCISE = Exercise(
    "split_indices",
    solution=describe_split,
    inputs=generate_cases,
    mistakes=[
        *(PART_COUNT, NOT_ROW_NUMBERS, PARTS_OVERLAP, ROWS_LOST, PART_SIZES, NOT_SHUFFLED),
        *(SEED_IGNORED, SEED_ZERO),
    ],
    comparator=lambda case, value, _: find_split_mistake(case.args[0], case.args[1], value) is None,
    cross_case_check=find_seed_mistake,
    diagnose=diagnose_failure,
)
