"""The blobs by first cluster, with the starting centroids.

A chart is evaluated by its rendered marks, so that every equivalent Altair specification passes.
"""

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
from kmeans_lab.cluster.labels import assign_labels, compute_squared_errors
from kmeans_lab.exercises.predefined_variables import (
    add_given_variable_diagnosis,
    iter_blobs_errors,
)

CHART_COLOUR = Mistake(
    "chart-colour",
    "Each value of `first cluster` needs one colour. Is the column's name spelt exactly, does it "
    "still hold the first labels, and is it marked as a name (:N)?",
)


def evaluate_first_chart(answer: SubmittedVariables) -> None:
    from kmeans_lab.datasets import example

    panels, blobs = answer.read_panels("first_chart"), example("blobs")
    gradient = any(mark["type"] == "gradient" for panel in panels for mark in panel)
    mistakes = {_find_panel_mistake(panel, blobs.points, blobs.start, gradient) for panel in panels}
    if None not in mistakes:
        # Report the mistake of the panel that is nearest to correct.
        closest = next((f for f in (CHART_COLOUR, CHART_LAYER) if f in mistakes), CHART_DATA)
        raise IncorrectAnswer(
            closest,
            "It must show every point, coloured by first cluster, and `start` on the same axes.",
        )


def _find_panel_mistake(
    panel: list[ChartMark], points: np.ndarray, start: np.ndarray, gradient: bool
) -> Mistake | None:
    dots = [mark for mark in panel if mark["type"] in ("symbol", "text")]
    if not dots:
        return CHART_DATA
    drawn, expected = (
        normalize_coordinates(get_mark_positions(dots)),
        normalize_coordinates(np.vstack([points, start])),
    )
    shown = _are_coordinates_displayed(expected, drawn)
    if not shown.all():
        has_points = (
            shown[: len(points)].all()
            or _are_coordinates_displayed(normalize_coordinates(points), drawn).all()
        )
        return CHART_LAYER if has_points else CHART_DATA
    # A point may be drawn twice, as under a highlight. Either layer can have the colours.
    coordinates, labels = expected[: len(points)], assign_labels(points, start)
    lowest, topmost = (
        assign_labels(coordinates, drawn),
        len(dots) - 1 - assign_labels(coordinates, drawn[::-1]),
    )
    for layer in (lowest, topmost):
        colours = [dots[i]["colour"] for i in layer]
        pairings = set(zip(colours, labels, strict=True))
        if len(set(colours)) == len(set(labels)) == len(pairings) and not gradient:
            return None
    return CHART_COLOUR


def _are_coordinates_displayed(coordinates: np.ndarray, drawn: np.ndarray) -> np.ndarray:
    return compute_squared_errors(coordinates, drawn, assign_labels(coordinates, drawn)) < 1e-3**2


VARIABLE_CHECKS = [
    add_given_variable_diagnosis(
        iter_blobs_errors,
        VariableCheck("first chart", evaluate_first_chart, [*CHART_MISTAKES, CHART_COLOUR]),
    )
]
