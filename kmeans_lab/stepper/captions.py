"""The text that describes a run: captions, the best objective, and remarks on the data."""

import numpy as np

from kmeans_lab.by_hand import compute_distance_table
from kmeans_lab.lloyd import Step
from kmeans_lab.plot_data.tables import format_step_name
from kmeans_lab.plot_data.viewport import MAX_POINT_MARKS
from kmeans_lab.stepper.formatting import (
    count_distinguishing_digits,
    format_count,
    format_quantity,
)
from kmeans_lab.stepper.view_model import ViewModel

DOMINANT_VARIANCE_RATIO = 0.95


def format_plot_title(view_model: ViewModel) -> str:
    """Return the title of the plot, which says what the points of `view_model` are."""
    problem, noun = view_model.problem, "point"
    if problem.photo is not None:
        noun = "pixel colour"
    elif problem.image_shape is not None:
        noun = "image"
    return f"{format_count(len(problem.points), noun)}, K = {len(view_model.trace.centroids)}"


def format_metric(view_model: ViewModel, field: str, value: float, digits: int = 3) -> str:
    """Format `value` of the metric `field` to `digits` digits, in the unit of `view_model`."""
    unit = view_model.viewport.unit
    return format_quantity(value, f"{unit}²" if unit and field == "inertia" else unit, digits)


def build_captions(view_model: ViewModel) -> list[str]:
    """Return a caption for each step of `view_model`. The text up to a colon is its heading."""
    messages = [
        f"{format_step_name(index)}: {_describe_step(index, step, view_model.problem.centre)}"
        for index, step in enumerate(view_model.steps)
    ]
    if view_model.mismatch is not None:
        messages[-1] = view_model.mismatch.caption
    return messages


def _describe_step(index: int, step: Step, centre: str) -> str:
    if step.sizes is None:
        return f"{format_count(len(step.centroids), 'centroid')}. No point has a cluster yet."
    empty = np.flatnonzero(step.sizes == 0)
    if step.phase == "update":
        target = "geometric median" if centre == "median" else "mean"
        caption = f"each centroid moves to the {target} of its points."
        if len(empty):
            caption += f" Centroid {empty[0]} has none, so it stays."
        return caption
    if step.n_changed == 0:
        return "no point changed cluster, so K-means has converged."
    if index == 1:
        caption = "each point joins its nearest centroid."
    else:
        caption = f"{format_count(step.n_changed, 'point')} changed cluster."
    if len(empty):
        caption += f" Cluster {empty[0]} is empty."
    elif _has_visible_tie(step):
        caption += " A tie goes to the lowest index."
    return caption


def list_legend_entries(view_model: ViewModel) -> list[list[str]]:
    """Return for each step of `view_model` the names of its marks, in web/panel.js's legend."""
    legends: list[list[str]] = []
    for index, step in enumerate(view_model.steps):
        has_rings = step.phase != "update" and step.n_changed and not view_model.has_point_mask
        legends.append([] if index < 2 else ["trail", "changed"] if has_rings else ["trail"])
    return legends


def _has_visible_tie(step: Step) -> bool:
    if len(step.points) * len(step.centroids) > 2_000:
        return False
    distances = compute_distance_table(step.points, step.centroids)
    nearest_counts = (distances == distances.min(axis=1, keepdims=True)).sum(axis=1)
    return bool((nearest_counts > 1).any())


def format_best_scores(view_model: ViewModel) -> list[str]:
    """Return each step's text for the best final objective. This run counts at its last step."""
    is_median = view_model.problem.centre == "median"
    field, qualifier = ("distance", "mean distance ") if is_median else ("inertia", "")
    prefix = f"Best {qualifier}so far with K = {len(view_model.trace.centroids)}:"
    previous, score = view_model.previous_best, view_model.score
    digits = int(np.clip(count_distinguishing_digits(previous or score, score), 3, 6))
    previous_text = "" if previous is None else format_metric(view_model, field, previous, digits)
    messages = [previous_text and f"{prefix} {previous_text}"] * len(view_model.steps)
    if view_model.mismatch is None and (previous is None or score < previous):
        score_text = format_metric(view_model, field, score, digits)
        messages[-1] = f"{prefix} {score_text}"
        if previous_text not in ("", score_text):
            messages[-1] += f" (was {previous_text})"
    return messages


def collect_data_and_plot_messages(view_model: ViewModel) -> list[str]:
    """Return the messages about the data and the plot of `view_model`."""
    messages = [
        view_model.problem.lesson,
        *view_model.problem.remarks,
        *view_model.viewport.remarks,
    ]
    if view_model.has_student_code and view_model.mismatch is None:
        messages.insert(0, "Your code agrees at every step.")
    if view_model.viewport.has_point_mask and not view_model.has_point_mask:
        messages.append(
            f"Showing about {MAX_POINT_MARKS:,} of {len(view_model.viewport.points):,} points."
        )
    return [remark for remark in messages if remark]


def describe_dominant_features(view_model: ViewModel) -> str:
    """Return a warning if a few columns of `view_model` dominate the variance, or else no text."""
    variances = view_model.viewport.points[view_model.viewport.sample_indices].var(axis=0)
    varying_count = int(np.count_nonzero(variances))
    problem = view_model.problem
    has_shared_unit = view_model.viewport.basemap or problem.photo or problem.image_shape
    if varying_count < 2 or has_shared_unit:
        return ""
    order = np.argsort(-variances)
    cumulative_ratios = variances[order].cumsum() / variances.sum()
    count = int(np.searchsorted(cumulative_ratios, DOMINANT_VARIANCE_RATIO)) + 1
    if count > np.clip(varying_count // 3, 1, 3):
        return ""
    names = " and ".join(view_model.viewport.column_names[column] for column in order[:count])
    percent = min(int(100 * cumulative_ratios[count - 1]), 99)
    return f"Over {percent}% of the spread is in {names}, so the rest hardly counts."
