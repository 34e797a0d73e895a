"""The settings in the More panel: their current values, and the effect of changing each."""

from dataclasses import replace
from numbers import Integral
from typing import Any

from kmeans_lab.cluster.initialization import INIT_METHODS
from kmeans_lab.datasets.synthetic import EXAMPLES
from kmeans_lab.stepper.problem import create_problem
from kmeans_lab.stepper.session import CENTROIDS, EXPLAIN, FIRST_CENTROID, POINTS, QUIZ, Session
from kmeans_lab.validation import MAX_CLUSTERS

OWN_DATA, AS_PLACED, BY_HAND, AUTOMATIC = "your data", "as placed", "click to place", "automatic"
INSTRUCTIONS = {
    FIRST_CENTROID: "Click the chart to place the centroids, one by one.",
    CENTROIDS: "Click the chart to place another centroid, or click one to remove it.",
    POINTS: "Click the chart to add a point, or click one to remove it.",
}


def build_setting_descriptors(session: Session) -> dict[str, dict[str, Any]]:
    """Return the settings of `session` by label. `options` marks a menu, and `max` a number."""
    problem, tool = session.view_model.problem, session.tool
    tools = [EXPLAIN, CENTROIDS, QUIZ]
    if session.has_editable_points:
        tools.insert(2, POINTS)
    start = problem.init if isinstance(problem.init, str) else AS_PLACED
    if tool == FIRST_CENTROID:
        tool, start = CENTROIDS, BY_HAND
    seed = int(problem.random_state) if isinstance(problem.random_state, Integral) else 0
    data = list(EXAMPLES) if session.initial_problem.example else [OWN_DATA, *EXAMPLES]
    settings: dict[str, dict[str, Any]] = {
        "Click to": {"value": tool, "options": tools},
        "K": {"value": len(session.initial_centroids), "min": 1, "max": MAX_CLUSTERS},
        "Start": {"value": start, "options": [AS_PLACED, *INIT_METHODS, BY_HAND]},
        "Seed": {"value": seed, "min": 0, "max": 2**32},
        "Data": {"value": problem.example or OWN_DATA, "options": data},
        "Centre": {"value": problem.centre, "options": ["mean", "median"]},
        "Standardise": {"value": problem.original is not None},
        "Mean distance": {"value": session.view_model.mean_distance},
    }
    if problem.photo is not None:
        del settings["Standardise"]
    if len(problem.columns) > 2:
        for label, name in zip(("Across", "Up"), session.axes or [AUTOMATIC] * 2, strict=True):
            settings[label] = {"value": str(name), "options": [AUTOMATIC, *problem.columns]}
    return settings


def apply_setting(session: Session, label: str, value: Any) -> None:
    """Set the setting named `label` to `value` in `session`."""
    if label == "Click to":
        _select_tool(session, value)
    elif label == "Start" and value == BY_HAND:
        _select_tool(session, FIRST_CENTROID)
    elif label == "Mean distance":
        session.mean_distance = value
        session.view_model = replace(session.view_model, mean_distance=value)
    elif label in ("Across", "Up"):
        _select_axis(session, label, value)
    else:
        _restart_run_with_setting(session, label, value)


def _select_tool(session: Session, tool: str) -> None:
    session.tool, session.selected_point = tool, None
    if session.view_model.quiz != (tool == QUIZ):
        session.view_model = replace(session.view_model, quiz=tool == QUIZ)


def _select_axis(session: Session, label: str, name: str) -> None:
    problem, axes = session.view_model.problem, None
    if name in problem.columns:
        x_column, y_column = map(str, session.axes or problem.columns[:2])
        # Selecting the other axis's column swaps the axes.
        if label == "Across":
            axes = name, (x_column if name == y_column else y_column)
        else:
            axes = (y_column if name == x_column else x_column), name
    viewport = problem.fit_viewport(session.initial_centroids, axes)
    session.axes, session.view_model = axes, replace(session.view_model, viewport=viewport)


def _restart_run_with_setting(session: Session, label: str, value: Any) -> None:
    problem, viewport = session.view_model.problem, session.view_model.viewport
    start, colours = session.initial_centroids, session.view_model.cluster_colours
    if label == "Data":
        if value != OWN_DATA:
            selected = create_problem(value, None, None, centre=problem.centre)
        else:
            selected = replace(session.initial_problem, centre=problem.centre)
        session.axes = None
        session.start_run(selected)
    elif label == "Standardise":
        if value != (problem.original is not None):
            session.start_run(problem.standardise_columns() if value else problem.restore_units())
    elif label == "Centre":
        problem = problem.replace_centroids(start).replace_fields(centre=value)
        session.start_run(problem, viewport, colours=colours)
    elif label == "Start" and value == AS_PLACED:
        session.start_run(problem.replace_centroids(start), viewport, colours=colours)
    else:
        method = problem.init if isinstance(problem.init, str) else "random"
        field = {"K": "n_clusters", "Start": "init", "Seed": "random_state"}[label]
        problem = problem.replace_fields(n_clusters=len(start), init=method)
        session.start_run(problem.replace_fields(**{field: value}), viewport)
