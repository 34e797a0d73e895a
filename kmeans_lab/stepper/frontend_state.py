"""The frontend state: the JSON from which the browser plays a run without a kernel."""

import math
from typing import Any

import numpy as np

from kmeans_lab.plot_data.images import encode_data_url, format_colours, render_image_grid
from kmeans_lab.plot_data.tables import (
    METRIC_TITLES,
    Rows,
    build_marker_row,
    build_metric_rows,
    compute_point_size,
    get_point_label,
)
from kmeans_lab.plot_data.viewport import Viewport
from kmeans_lab.stepper import captions
from kmeans_lab.stepper.quiz import create_questions
from kmeans_lab.stepper.seeding import Seeding, build_seeding_draws
from kmeans_lab.stepper.view_model import ViewModel

MAX_UNSKIPPED_STEPS = 16
MAX_UNSKIPPED_DRAWS = 5
MAX_LABELLED_CENTROIDS = 40


def build_frontend_state(view_model: ViewModel) -> dict[str, Any]:
    """Return the `Run` of web/types.d.ts: the chart data and every step's text."""
    viewport, seeding = view_model.viewport, build_seeding_draws(view_model)
    metric_rows = build_metric_rows(view_model.steps, view_model.mean_distance)
    if view_model.mean_distance and view_model.student_labels is not None:
        assigned_centroids = view_model.steps[-1].centroids[view_model.student_labels]
        metric_rows[-1]["distance"] = np.linalg.norm(
            viewport.points - assigned_centroids, axis=1
        ).mean()
    fields = list(METRIC_TITLES) if view_model.mean_distance else ["inertia"]
    return {
        "tables": {
            "regions": view_model.tables.region_rows,
            "points": _build_point_rows(view_model, seeding),
            "centroids": view_model.tables.path_rows,
            "shading": seeding.shading_rows,
            "rays": [],
            "edgeMarkers": [],
            "markers": _build_mismatch_markers(view_model),
            "metrics": metric_rows,
        },
        "params": _build_params(view_model),
        "dimensionCount": len(viewport.basis),
        "draws": seeding.draws,
        "photo": _build_photo_state(view_model),
        "centroidImages": _build_centroid_image_state(view_model),
        "tickLabelLength": _estimate_tick_label_length(viewport),
        "captions": captions.build_captions(view_model),
        "legends": captions.list_legend_entries(view_model),
        "metricLabels": {
            field: _format_metric_labels(view_model, metric_rows, field) for field in fields
        },
        "studentOutput": view_model.student_output,
        "bestScores": captions.format_best_scores(view_model),
        "remarks": " ".join(captions.collect_data_and_plot_messages(view_model)),
        "dominantFeatures": captions.describe_dominant_features(view_model),
        "questions": create_questions(view_model) if view_model.quiz else {},
        "keySteps": [
            *range(-len(seeding.draws), 0)[:MAX_UNSKIPPED_DRAWS],
            *_select_key_steps(view_model.last_step),
        ],
    }


def _build_params(view_model: ViewModel) -> dict[str, Any]:
    """Return the values of `charts.interactive.RUN_PARAMS`."""
    viewport, cluster_count = view_model.viewport, len(view_model.trace.centroids)
    is_photo = view_model.problem.photo is not None
    return {
        "plotTitle": captions.format_plot_title(view_model),
        "xDomain": viewport.bounds[:2],
        "yDomain": viewport.bounds[2:],
        "xTitle": viewport.titles[0],
        "yTitle": viewport.titles[1],
        "colours": view_model.tables.colours,
        "pointSize": compute_point_size(len(view_model.drawn_indices)),
        "centroidSize": float(np.clip(6_000 / cluster_count, 60, 480)),
        "hasPointMask": view_model.has_point_mask,
        "hasCentroidLabels": cluster_count <= MAX_LABELLED_CENTROIDS and not is_photo,
        "isPhoto": is_photo,
    }


def _build_photo_state(view_model: ViewModel) -> dict[str, Any] | None:
    """Return the `Photo` of web/types.d.ts, if the points are pixels."""
    photo = view_model.problem.photo
    if photo is None:
        return None
    palettes = np.array([step.centroids for step in view_model.steps[::2]]) * photo.level_scale
    return {"url": photo.preview_url, "palettes": palettes.round(1).tolist()}


def _build_centroid_image_state(view_model: ViewModel) -> dict[str, Any] | None:
    """Return the `CentroidImages` of web/types.d.ts, if each point is an image."""
    problem = view_model.problem
    if problem.image_shape is None:
        return None
    centroids = problem.convert_to_input_units(
        np.array([s.centroids for s in view_model.steps[::2]])
    )
    images = centroids.reshape(*centroids.shape[:2], *problem.image_shape)
    points = (problem.original or problem).points
    grid = render_image_grid(images, points.min(), points.max())
    height, width = problem.image_shape
    return {"url": encode_data_url(grid), "height": height, "width": width}


def _build_point_rows(view_model: ViewModel, seeding: Seeding) -> Rows:
    if view_model.has_point_mask:
        return []
    indices, photo = view_model.drawn_indices, view_model.problem.photo
    rows = view_model.tables.build_point_rows(indices)
    if view_model.student_labels is not None:
        iteration = (view_model.last_step + 1) // 2
        for row, label in zip(rows, view_model.student_labels[indices].tolist(), strict=True):
            row["labels"] = [*(get_point_label(row, i) for i in range(iteration)), label]
    if seeding.draws:
        for row, shades in zip(rows, seeding.point_shades, strict=True):
            row["shades"] = shades
    if photo is not None:
        colours = format_colours(view_model.trace.points[indices] * photo.level_scale)
        for row, colour in zip(rows, colours, strict=True):
            row["colour"] = colour
    return rows


def _build_mismatch_markers(view_model: ViewModel) -> Rows:
    """Mark the points that a student's code mislabels, or the expected centroid positions."""
    mismatch, indices = view_model.mismatch, view_model.drawn_indices
    if mismatch is None or mismatch.mask is None:
        return []
    if mismatch.labels is not None:
        positions = view_model.viewport.positions[indices[mismatch.mask[indices]]]
    else:
        positions = view_model.viewport.project_points(
            view_model.trace.steps[view_model.last_step].centroids[mismatch.mask]
        )
    return [build_marker_row(position, view_model.last_step) for position in positions]


def _estimate_tick_label_length(viewport: Viewport) -> int:
    """Estimate the length in characters of the longest tick label on the y axis."""
    _, _, y_min, y_max = viewport.bounds
    tick_interval = max((y_max - y_min) / 5, 1e-12)
    decimals = max(0, -math.floor(math.log10(tick_interval * 1.4)))
    return min(max(len(f"{end:,.{decimals}f}") for end in (y_min, y_max)), 18)


def _format_metric_labels(view_model: ViewModel, metric_rows: Rows, field: str) -> list[str]:
    values = [
        "none yet",
        *(captions.format_metric(view_model, field, row[field]) for row in metric_rows),
    ]
    return [f"{METRIC_TITLES[field]}: {value}" for value in values]


def _select_key_steps(last_step: int) -> list[int]:
    """Return the steps that a clicker visits, which are exponentially spaced in a long run.

    >>> _select_key_steps(101)
    [0, 1, 2, 3, 7, 15, 31, 63, 101]
    """
    if last_step <= MAX_UNSKIPPED_STEPS:
        return list(range(last_step + 1))
    return sorted({2, last_step} | {2**power - 1 for power in range(last_step.bit_length())})
