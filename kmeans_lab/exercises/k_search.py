"""The search over K, the choice that it leads to, and that choice's cost on unseen rides."""

from dataclasses import dataclass

import numpy as np

from kmeans_lab.checks.common_mistakes import WRONG_SHAPE
from kmeans_lab.checks.execution import is_value_close
from kmeans_lab.checks.models import Mistake
from kmeans_lab.checks.variables import (
    IncorrectAnswer,
    SubmittedVariables,
    VariableCheck,
    require_shape,
)
from kmeans_lab.exercises.lot_placement import (
    FITTED_ELSEWHERE,
    Placement,
    assert_lots_converged,
    assert_metric_matches,
    build_placements,
    read_lots,
)
from kmeans_lab.exercises.predefined_variables import add_given_variable_diagnosis, iter_taxi_errors

K_VALUES = range(1, 26)
# These serve only a caller that has no PRICES of its own.
DEFAULT_PRICES = {"lot_cost": 10_000, "rides_per_month": 100_000, "cost_per_km": 3}
NOT_CHEAPEST = Mistake(
    "not-cheapest", "Which K has the lowest cost? Mind that a position in a list is not K itself."
)


def read_prices(answer: SubmittedVariables) -> dict[str, float]:
    prices = answer.constants.get("PRICES", DEFAULT_PRICES)
    if not isinstance(prices, dict) or not prices.keys() >= DEFAULT_PRICES.keys():
        raise ValueError(f"PRICES must be a dictionary with the keys {', '.join(DEFAULT_PRICES)}.")
    return {name: prices[name] for name in DEFAULT_PRICES}


def read_values_by_k(
    answer: SubmittedVariables, name: str, holds_lots: bool = False
) -> dict[int, np.ndarray]:
    """Read a dictionary from K to a cost or to lots. A list in order of K will do.

    A search over a slightly different range of K is read too, since later tasks can build on it.
    """
    value = answer.read_value(name)
    items = value.get("items", []) if isinstance(value, dict) else []
    if isinstance(value, list) and len(value) == len(K_VALUES):
        items = list(zip(K_VALUES, value, strict=True))
    found = {int(k): entry for k, entry in items if k in range(1, 101)}
    if len(found) < len(K_VALUES) / 2:
        raise _create_incomplete_error(name)
    return {
        k: require_shape(found[k], (k, 2) if holds_lots else (), f"`{name}[{k}]`")
        for k in sorted(found)
    }


def _create_incomplete_error(name: str) -> IncorrectAnswer:
    return IncorrectAnswer(
        WRONG_SHAPE, f"`{name}` needs one entry for each K from 1 to {K_VALUES[-1]}."
    )


def _assert_single_lot(placements: dict[str, Placement], subset: str) -> None:
    """Verify the lot for K = 1, which is the mean of the subset that it was fitted to."""
    closest = min(placements, key=lambda name: placements[name].drift)
    lot, drift = placements[subset].lots, placements[subset].drift
    is_float32 = np.abs(lot).max() < 1e38 and np.array_equal(lot, lot.astype(np.float32))
    tolerance = 1e-3 if is_float32 else 1e-6
    fits_another = placements[closest].drift < drift / 5
    if fits_another and placements[closest].drift <= tolerance:
        raise IncorrectAnswer(FITTED_ELSEWHERE, f"The lot for K = 1 fits {closest}, not {subset}.")
    if fits_another or drift > tolerance:
        raise IncorrectAnswer(
            FITTED_ELSEWHERE, f"The lot for K = 1 is not at the mean of {subset}."
        )


@dataclass(frozen=True)
class SearchVariables:
    """The names of the notebook's variables for one search over K."""

    lots_by_k: str
    cost_by_k: str
    best_k: str
    best_lots: str
    test_cost: str
    fitted_on: str
    chosen_on: str
    tested_on: str

    def evaluate_k_search(self, answer: SubmittedVariables) -> None:
        lots, costs = (
            read_values_by_k(answer, self.lots_by_k, holds_lots=True),
            read_values_by_k(answer, self.cost_by_k),
        )
        for name, found in ((self.lots_by_k, lots), (self.cost_by_k, costs)):
            if not found.keys() >= set(K_VALUES):
                raise _create_incomplete_error(name)
        for k in K_VALUES:
            placements = build_placements(answer, lots[k], self.fitted_on, self.chosen_on)
            if k == 1:
                _assert_single_lot(placements, self.fitted_on)
            # scikit-learn stops a little early by default, hence the tolerance.
            assert_lots_converged(
                f"The lots for K = {k}", placements, self.fitted_on, tolerance=0.02
            )
            label = f"`{self.cost_by_k}[{k}]`"
            assert_metric_matches(label, costs[k], placements, self.chosen_on, read_prices(answer))

    def evaluate_selected_k(self, answer: SubmittedVariables) -> None:
        best, costs = (
            float(answer.read_array(self.best_k)),
            read_values_by_k(answer, self.cost_by_k),
        )
        if best not in costs or costs[int(best)] > min(map(float, costs.values())):
            raise IncorrectAnswer(
                NOT_CHEAPEST, f"`{self.best_k}` is not the cheapest K in `{self.cost_by_k}`."
            )
        kept = read_values_by_k(answer, self.lots_by_k, holds_lots=True).get(int(best))
        if kept is None or not is_value_close(
            answer.read_array(self.best_lots, kept.shape), kept, answer.rides
        ):
            raise IncorrectAnswer(
                None,
                f"`{self.best_lots}` are not what `{self.lots_by_k}` holds for that K. "
                "Do not fit again.",
            )

    def evaluate_test_cost(self, answer: SubmittedVariables) -> None:
        cost = answer.read_array(self.test_cost)
        placements = build_placements(answer, read_lots(answer, self.best_lots), self.tested_on)
        drifts = {name: placement.drift for name, placement in placements.items()}
        if drifts.pop(self.tested_on) < min(drifts.values()) / 2:
            raise IncorrectAnswer(
                FITTED_ELSEWHERE, f"`{self.best_lots}` were fitted to {self.tested_on}."
            )
        assert_metric_matches(
            f"`{self.test_cost}`", cost, placements, self.tested_on, read_prices(answer)
        )


TRAIN_TEST = SearchVariables(
    lots_by_k="lots_by_k",
    cost_by_k="cost_by_k",
    best_k="best_k",
    best_lots="best_lots",
    test_cost="test_cost",
    fitted_on="train_rows",
    chosen_on="train_rows",
    tested_on="test_rows",
)
VALIDATED = SearchVariables(
    lots_by_k="fitted_lots_by_k",
    cost_by_k="validation_cost_by_k",
    best_k="validated_k",
    best_lots="validated_lots",
    test_cost="final_cost",
    fitted_on="fit_rows",
    chosen_on="validation_rows",
    tested_on="final_rows",
)
VARIABLE_CHECKS = [
    add_given_variable_diagnosis(iter_taxi_errors, check)
    for check in (
        VariableCheck("search", TRAIN_TEST.evaluate_k_search),
        VariableCheck("choice of K", TRAIN_TEST.evaluate_selected_k, [NOT_CHEAPEST]),
        VariableCheck("test cost", TRAIN_TEST.evaluate_test_cost),
        VariableCheck("validated search", VALIDATED.evaluate_k_search),
        VariableCheck("validated choice", VALIDATED.evaluate_selected_k, [NOT_CHEAPEST]),
        VariableCheck("final cost", VALIDATED.evaluate_test_cost),
    )
]
