"""Ten lots and their risks, evaluated against the student's own split of the rides."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from kmeans_lab.by_hand import compute_cluster_means, compute_cluster_totals
from kmeans_lab.checks.common_mistakes import LOST_PRECISION
from kmeans_lab.checks.execution import to_float_array
from kmeans_lab.checks.models import Mistake
from kmeans_lab.checks.variables import (
    IncorrectAnswer,
    MissingAnswer,
    SubmittedVariables,
    VariableCheck,
)
from kmeans_lab.cluster.labels import assign_labels, compute_squared_errors
from kmeans_lab.exercises.mean_distance import ROOT_AFTER_MEAN, SQUARED_DISTANCE
from kmeans_lab.exercises.monthly_cost import THOUSANDS, compute_cost_with_distance
from kmeans_lab.exercises.predefined_variables import add_given_variable_diagnosis, iter_taxi_errors

WRONG_SET = Mistake(
    "wrong-set", "That number belongs to another set of rides. Which set does the task name?"
)
FITTED_ELSEWHERE = Mistake(
    "fitted-on-other-rides",
    "Which rides did you fit to? The lots are built before the test rides happen.",
)
NOT_CONVERGED = Mistake(
    "not-converged",
    "These lots are not the means of their rides in this set. If you changed your split after "
    "fitting them, fit them again. If not, K-means stopped before it had finished.",
)


@dataclass(eq=False)
class Placement:
    """A set of lots, and the rides that they serve."""

    rides: np.ndarray
    lots: np.ndarray

    @cached_property
    def labels(self) -> np.ndarray:
        return assign_labels(self.rides, self.lots)

    @cached_property
    def squares(self) -> np.ndarray:
        return compute_squared_errors(self.rides, self.lots, self.labels)

    @cached_property
    def risk(self) -> float:
        return float(np.sqrt(self.squares).mean())

    @cached_property
    def drift(self) -> float:
        """The RMS movement of the lots in one more iteration, relative to the rides' spread."""
        sizes, sums = compute_cluster_totals(self.rides, self.labels, len(self.lots))
        moves = ((compute_cluster_means(sums, sizes, self.lots) - self.lots) ** 2).sum(axis=1)
        spread = sum(column.var() for column in self.rides.T) or 1.0
        return float(np.sqrt(np.average(moves, weights=sizes) / spread))


def build_placements(
    answer: SubmittedVariables, lots: np.ndarray, *needed: str
) -> dict[str, Placement]:
    return {name: Placement(rides, lots) for name, rides in answer.read_subsets(*needed).items()}


def read_lots(answer: SubmittedVariables, name: str) -> np.ndarray:
    """Read any number of lots, so that a wrong count fails only one check."""
    lots = to_float_array(answer.read_value(name))
    count = len(lots) if lots is not None and lots.ndim == 2 else 10
    return answer.read_array(name, (count, 2))


def assert_lots_converged(
    label: str, placements: dict[str, Placement], subset: str, tolerance: float
) -> None:
    """Verify that the drift of the lots named `label` on `subset` is within `tolerance`."""
    drift = placements[subset].drift
    if drift <= tolerance:
        return
    for name, placement in placements.items():
        if placement.drift < min(drift / 5, 0.01):
            raise IncorrectAnswer(FITTED_ELSEWHERE, f"{label} fit {name}, not {subset}.")
    raise IncorrectAnswer(
        NOT_CONVERGED, f"{label} would still move in one more iteration on {subset}."
    )


def assert_metric_matches(
    label: str,
    value: Any,
    placements: dict[str, Placement],
    subset: str,
    prices: Mapping[str, float] | None = None,
) -> None:
    """Verify a risk or a cost against the lots and rides that it should come from.

    Args:
        label: The variable's name in messages.
        value: The student's number.
        placements: The student's lots on each subset of rides.
        subset: The key of the subset that the task names.
        prices: The prices if `value` is a cost, or None if it is a risk.
    """
    expected_placement = placements[subset]

    def compute_metric(distance: float) -> float:
        return (
            compute_cost_with_distance(
                lambda *_: distance, expected_placement.rides, expected_placement.lots, **prices
            )
            if prices
            else distance
        )

    def matches_metric_value(distance: float, unit: float = 1) -> bool:
        tolerance = 1 if prices else 5.1e-5  # Whole dollars, or four decimals of a km.
        return bool(abs(value * unit - compute_metric(distance)) <= tolerance)

    if matches_metric_value(expected_placement.risk):
        return
    for name, placement in placements.items():
        # The subsets' values are close together, so only an exact match identifies one.
        if np.isclose(value, compute_metric(placement.risk), rtol=1e-7, atol=0):
            raise IncorrectAnswer(WRONG_SET, f"{label} was measured on {name}, not on {subset}.")
    fits = {
        THOUSANDS: prices and matches_metric_value(expected_placement.risk, unit=1000),
        SQUARED_DISTANCE: matches_metric_value(expected_placement.squares.mean())
        or matches_metric_value(expected_placement.squares.sum()),
        ROOT_AFTER_MEAN: matches_metric_value(np.sqrt(expected_placement.squares.mean())),
        LOST_PRECISION: not prices
        and any(value == round(expected_placement.risk, n) for n in (1, 2, 3)),
    }
    raise IncorrectAnswer(
        next((mistake for mistake, fit in fits.items() if fit), None),
        f"{label} is not what your lots, as they are and with no new fit, give on {subset}. If it "
        "comes from a function of yours, check that first.",
    )


def evaluate_lots(answer: SubmittedVariables) -> None:
    lots = answer.read_array("lots", (10, 2))
    if np.array_equal(lots, answer.rides[:10]):
        raise MissingAnswer("`lots` is still the placeholder.")
    assert_lots_converged(
        "`lots`", build_placements(answer, lots, "train_rows"), "train_rows", tolerance=1e-5
    )
    if len(np.unique(lots, axis=0)) < 10:
        raise IncorrectAnswer(None, "Two lots are in one place. Start from 10 distinct rows.")


def evaluate_risk(name: str, subset: str, answer: SubmittedVariables) -> None:
    risk = answer.read_array(name)
    assert_metric_matches(
        f"`{name}`", risk, build_placements(answer, read_lots(answer, "lots"), subset), subset
    )


VARIABLE_CHECKS = [
    add_given_variable_diagnosis(iter_taxi_errors, check)
    for check in (
        VariableCheck("lots", evaluate_lots, [FITTED_ELSEWHERE, NOT_CONVERGED]),
        VariableCheck(
            "train risk", partial(evaluate_risk, "train_risk", "train_rows"), [WRONG_SET]
        ),
        VariableCheck("test risk", partial(evaluate_risk, "test_risk", "test_rows"), [WRONG_SET]),
    )
]
