"""`monthly_cost`: dollars for the lots, plus dollars for the drives to them."""

from collections.abc import Iterator
from functools import partial
from itertools import cycle
from typing import Any

import numpy as np

from kmeans_lab.checks.common_mistakes import LOST_PRECISION
from kmeans_lab.checks.models import BASIC, Case, Exercise, Function, Mistake
from kmeans_lab.exercises import mean_distance as distance
from kmeans_lab.exercises.assign_clusters import compute_labels
from kmeans_lab.exercises.clustering_cases import (
    create_large_sample,
    get_clustering_cases,
    randomize_case,
)

TRIAL_PRICES = [(10_000, 100_000, 3), (750.5, 42_000, 1.25), (20, 300.5, 0.4)]


def compute_cost_with_distance(
    measure: Function,
    points: np.ndarray,
    centroids: np.ndarray,
    lot_cost: float,
    rides_per_month: float,
    cost_per_km: float,
) -> float:
    """Return the monthly cost, with `measure` computing the mean distance."""
    amounts = [len(centroids), rides_per_month * measure(points, centroids)]
    return float(np.dot([lot_cost, cost_per_km], amounts))


compute_cost = partial(compute_cost_with_distance, distance.compute_mean_distance)


def is_same_cost(case: Case, value: Any, expected: Any) -> bool:
    rides_per_month, cost_per_km = case.args[3:]
    tolerance = distance.compute_rounding_tolerance(case) * rides_per_month * cost_per_km
    return distance.is_same_number(value, expected, tolerance)


def generate_cases(rng: np.random.Generator) -> Iterator[Case]:
    for problem, prices in zip(get_clustering_cases(), cycle(TRIAL_PRICES)):
        if problem.topic in ("tiny", "zeros"):
            prices = (0, 1000, 2)  # Without the lots' price, small distances show in the total.
        yield Case(problem.topic, *problem.args, *prices)


def randomize_priced_case(case: Case, rng: np.random.Generator) -> Case:
    """Scale all prices by one factor, which preserves each error's relative size."""
    points, centroids, lot, rides, km = randomize_case(case, rng).args
    rate = int(rng.integers(2, 9))
    return Case(case.topic, points, centroids, lot * rate, rides, km * rate)


def create_lot_count_mutant(count: Function) -> Function:
    """Create a mutant that pays for `count(points, centroids)` lots."""
    return lambda p, c, lot, rides, km: lot * count(p, c) + compute_cost(p, c, 0, rides, km)


def create_rounding_mutant(digits: int) -> Function:
    return lambda *args: round(compute_cost(*args), digits)


# In these mutants, p is the points and c is the centroids.
THOUSANDS = Mistake(
    "thousands",
    "The result is in thousands of dollars. The task asks for dollars.",
    lambda *args: compute_cost(*args) / 1000,
)
MISTAKES = [
    *(mistake.wrap_mutants(compute_cost_with_distance) for mistake in distance.MISTAKES),
    THOUSANDS,
    Mistake(
        "lot-count",
        "The cost of the lots is off. Each of the K lots is paid for, used or not.",
        create_lot_count_mutant(lambda p, c: 1),
        create_lot_count_mutant(lambda p, c: 0),
        create_lot_count_mutant(lambda p, c: len(set(compute_labels(p, c)))),
        create_lot_count_mutant(lambda p, c: len(np.unique(c, axis=0))),
        create_lot_count_mutant(lambda p, c: len(p)),
        create_lot_count_mutant(lambda p, c: c.size),
        create_lot_count_mutant(lambda p, c: c.shape[1]),
    ),
    Mistake(
        "ride-count",
        "The cost of the rides is off by a factor. It is rides per month, times cost per km, "
        "times the mean distance, once.",
        lambda p, c, lot, rides, km: compute_cost(p, c, lot, len(p), km),
        lambda p, c, lot, rides, km: compute_cost(p, c, lot, 0, km),
        lambda p, c, lot, rides, km: compute_cost(p, c, lot, 1, km),
        lambda p, c, lot, rides, km: compute_cost(p, c, lot, rides, 1),
        lambda p, c, lot, rides, km: compute_cost(p, c, lot, rides * 2, km),
        lambda p, c, lot, rides, km: compute_cost(p, c, lot, rides * len(c), km),
        lambda p, c, lot, rides, km: compute_cost(p, c, lot, rides / len(c), km),
    ),
    LOST_PRECISION.with_mutants(*(create_rounding_mutant(digits) for digits in range(3))),
]

EXERCISE = Exercise(
    "monthly_cost",
    solution=compute_cost,
    inputs=generate_cases,
    mistakes=MISTAKES,
    comparator=is_same_cost,
    randomize_case=randomize_priced_case,
    workload=lambda: (Case(BASIC, *create_large_sample(), 1, 1, 1), 40 * 25),  # Once for each K.
)
