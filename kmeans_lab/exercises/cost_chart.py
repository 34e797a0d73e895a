"""The cost of the lots, of the rides and of both, against K."""

import re
from collections import defaultdict

import numpy as np

from kmeans_lab.checks.models import Mistake
from kmeans_lab.checks.variables import (
    CHART_DATA,
    CHART_LAYER,
    CHART_MISTAKES,
    ChartMark,
    IncorrectAnswer,
    SubmittedVariables,
    VariableCheck,
    get_mark_positions,
    normalize_coordinates,
)
from kmeans_lab.exercises.k_search import read_prices, read_values_by_k

MIXED_UNITS = Mistake(
    "mixed-units",
    "Each curve has the right shape, but they are not in one unit. At every K, lots and rides "
    "must add up to the total. Are they all in dollars?",
)
SUFFIXES = {"": 1, "k": 1e3, "M": 1e6}


def evaluate_cost_chart(answer: SubmittedVariables) -> None:
    panels, costs = answer.read_panels("cost_chart"), read_values_by_k(answer, "cost_by_k")
    ks, total = np.array(list(costs)), np.array(list(costs.values()))
    lots = read_prices(answer)["lot_cost"] * ks
    if (total < lots).any():  # A search in thousands of dollars has been charged already.
        lots = lots / 1000
    curves = {"lots": lots, "rides": total - lots, "total": total}
    series = [marks for marks in _group_series(panels) if len(marks) == len(ks)]
    drawn = {
        name: [marks for marks in series if _matches_curve(marks, ks, curves[name])]
        for name in curves
    }
    if missing := [name for name in curves if not drawn[name]]:
        mistake = CHART_DATA if len(missing) == len(curves) else CHART_LAYER
        raise IncorrectAnswer(
            mistake, f"No line shows the cost of {' or '.join(missing)} against K."
        )
    for candidates in drawn.values():
        described = _parse_description(candidates[0][0])
        if len(described) > 1 and ks[0] not in described:
            raise IncorrectAnswer(CHART_DATA, f"K must run from {ks[0]} to {ks[-1]}.")
    if not _has_common_unit(drawn, curves):
        raise IncorrectAnswer(MIXED_UNITS, "")


def _group_series(panels: list[list[ChartMark]]) -> list[list[ChartMark]]:
    """Group the marks by the line or the row of bars that they belong to, from left to right."""
    series: dict[str, list[ChartMark]] = defaultdict(list)
    for mark in sorted((mark for panel in panels for mark in panel), key=lambda mark: mark["x"]):
        series[mark["series"]].append(mark)
    return list(series.values())


def _matches_curve(marks: list[ChartMark], ks: np.ndarray, values: np.ndarray) -> bool:
    # A bar or an area shows its value by its top or, in a stack, by its height.
    shapes = (
        get_mark_positions(marks),
        np.array([[mark["x"], mark["height"]] for mark in marks], float),
    )
    with np.errstate(all="ignore"):
        targets = [
            normalize_coordinates(np.column_stack([ks, y])) for y in (values, np.log(values))
        ]
    return any(
        np.abs(normalize_coordinates(xy) - expected_xy).max() < 0.005
        for xy in shapes
        for expected_xy in targets
    )


def _parse_description(mark: ChartMark) -> list[float]:
    """Return the data values in the ARIA description of `mark`."""
    text = (mark["description"] or "").replace(",", "").replace("$", "")
    found = re.findall(r": (\d+(?:\.\d+)?(?:e[+-]\d+)?)([kM]?)(?:;|$)", text)
    return [float(digits) * SUFFIXES[suffix] for digits, suffix in found]


def _has_common_unit(
    drawn: dict[str, list[list[ChartMark]]], curves: dict[str, np.ndarray]
) -> bool:
    """Return whether a single factor scales all expected curves to the rendered ones."""
    factors = []
    for name, candidates in drawn.items():
        highest = int(curves[name].argmax())  # Where rounding matters least.
        # A description has the x value, then the y value.
        shown = [y for marks in candidates for y in _parse_description(marks[highest])[1:2]]
        factors.append(np.array(shown) / curves[name][highest])
    if not all(map(len, factors)):  # Without descriptions, go by the height of each curve.
        factors = [
            np.array([np.ptp(get_mark_positions(marks)[:, 1]) for marks in drawn[name]])
            / np.ptp(values)
            for name, values in curves.items()
        ]
    return any(
        all(np.isclose(others, factor, rtol=0.05, atol=0).any() for others in factors)
        for factor in factors[0]
    )


VARIABLE_CHECKS = [VariableCheck("cost chart", evaluate_cost_chart, [*CHART_MISTAKES, MIXED_UNITS])]
