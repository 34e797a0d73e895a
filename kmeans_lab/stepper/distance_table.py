"""The HTML table of one point's differences, squares and squared distances to the centroids."""

from collections.abc import Sequence
from html import escape
from itertools import takewhile
from typing import Any

import numpy as np

from kmeans_lab.by_hand import compute_differences, squared_distances
from kmeans_lab.stepper.formatting import count_distinguishing_digits, format_number, format_point
from kmeans_lab.stepper.view_model import ViewModel

Note = dict[str, Any]
"""The `Note` of web/types.d.ts: the side panel's content at one step."""
Column = tuple[str, list[str]]
"""A heading and its cells."""

MAX_ROWS, MAX_SQUARE_COLUMNS, MAX_NAME_LENGTH = 10, 4, 18
MAX_RAYS = 4


def build_distance_tables(
    view_model: ViewModel,
    step: int,
    point: np.ndarray,
    point_index: int | None,
    with_differences: bool = True,
) -> Note:
    """Return tables of a point's squared distances, of which the browser shows one that fits.

    Args:
        view_model: The displayed run.
        step: The index of the step whose centroids are used.
        point: The point's coordinates.
        point_index: Its index in the data, or None for a position on a point mask.
        with_differences: Whether a table may list the differences as well as their squares.
    """
    centroids, viewport = view_model.steps[step].centroids, view_model.viewport
    distances = squared_distances(point, centroids)
    order = np.argsort(distances, kind="stable").tolist()
    nearest, label = order[0], view_model.get_displayed_label(step, point, point_index)
    listed = sorted({*order[:MAX_ROWS], nearest if label is None else label})
    colours, row_starts = view_model.get_displayed_colours(step), []
    for k in listed:
        attribute = ' class="kmeans-assigned"' if k == label else ""
        tag = "<i>next</i> " if k == nearest != label and step < view_model.last_step else ""
        swatch = f'<span style="color: {colours[k]}">●</span>'
        row_starts.append(f"<tr{attribute}><th>{tag}{swatch} {k}</th>")
    digits = count_distinguishing_digits(distances[nearest], distances[order[:2][-1]])
    lengths = {k: format_number(distances[k], digits) for k in listed}
    sums = f"sum ({viewport.unit}²)" if viewport.unit else "sum", list(lengths.values())
    differences = compute_differences(point, centroids[listed])
    layouts = _build_term_layouts(differences, viewport.column_names, with_differences)
    footer = "<p>All other centroids are further away.</p>" if len(listed) < len(centroids) else ""
    membership = _describe_membership(label, nearest, step == view_model.last_step)
    x, y = (
        viewport.project_points(point) if point_index is None else viewport.positions[point_index]
    )
    ends = viewport.project_points(centroids[order[:MAX_RAYS]])
    rays = [
        {"k": k, "x": float(x), "y": float(y), "x2": x2, "y2": y2, "label": lengths[k]}
        for k, (x2, y2) in zip(order, ends.tolist(), strict=False)
    ]
    # Among many centroids, the rays are too short for their labels.
    is_crowded = len(centroids) > MAX_RAYS
    return {
        "html": f"<p>The point {format_point(point, viewport.width)} {membership}</p>",
        "tables": [_render_table(row_starts, [*terms, sums]) + footer for terms in layouts],
        "rays": rays,
        "focus": viewport.compute_zoom_bounds(np.array([x, y]), ends) if is_crowded else None,
    }


def _render_table(row_starts: list[str], columns: list[Column]) -> str:
    headings = "".join(f"<th>{escape(heading)}</th>" for heading, _ in columns)
    rows = [f"<tr><th>centroid</th>{headings.replace('_', '_<wbr>')}</tr>"]
    for index, row_start in enumerate(row_starts):
        cells = "".join(f"<td>{cells[index]}</td>" for _, cells in columns)
        rows.append(f"{row_start}{cells}</tr>")
    return f"<table>{''.join(rows)}</table>"


def _describe_membership(label: int | None, nearest: int, is_last_step: bool) -> str:
    """Describe how the point's displayed `label` relates to its `nearest` centroid."""
    if label is None:
        return f"has no cluster yet. It is nearest to centroid {nearest}, and joins it next."
    if label == nearest:
        return f"is in cluster {label}. It is nearest to centroid {nearest}."
    if is_last_step:
        return f"is in cluster {label}, but your code leaves it nearest to centroid {nearest}."
    return (
        f"is still in cluster {label}. It is now nearest to centroid {nearest}, "
        "so it changes cluster next."
    )


def _build_term_layouts(
    differences: np.ndarray, names: Sequence[str], with_differences: bool
) -> list[list[Column]]:
    """Return alternative columns for the terms of the sums, from the most detailed to none."""

    def build_column(heading: str, values: np.ndarray) -> Column:
        return heading, [format_number(value) for value in values]

    # Beside sums of at least 1, with three significant digits, further decimals are noise.
    smallest_sum = float((differences**2).sum(axis=1).min())
    squares = (differences**2).round(2) if smallest_sum >= 1 else differences**2
    headings = list(enumerate(shorten_names(names[:MAX_SQUARE_COLUMNS])))
    square_columns = [build_column(f"Δ{name}²", squares[:, i]) for i, name in headings]
    difference_columns = [build_column(f"Δ{name}", differences[:, i]) for i, name in headings]
    layouts = [difference_columns + square_columns] if with_differences and len(names) <= 2 else []
    if len(names) <= MAX_SQUARE_COLUMNS:
        layouts.append(square_columns)
    for count in range(min(len(names) - 2, MAX_SQUARE_COLUMNS - 1), 0, -1):
        remainder = build_column(f"{len(names) - count:,} more", squares[:, count:].sum(axis=1))
        layouts.append([*square_columns[:count], remainder])
    return [*layouts, []]


def shorten_names(names: Sequence[str]) -> list[str]:
    """Shorten `names` to about MAX_NAME_LENGTH characters, such that distinct ones stay distinct.

    >>> shorten_names(["Household income before tax, in dollars",
    ...                "Household income after tax, in dollars", "Age"])
    ['…before tax, in dol…', '…after tax, in doll…', 'Age']
    """
    half = MAX_NAME_LENGTH // 2
    elided = [n if len(n) <= MAX_NAME_LENGTH else f"{n[:half]}…{n[-half:]}" for n in names]
    shortened = []
    for name, candidate in zip(names, elided, strict=True):
        collisions = [n for n, other in zip(names, elided, strict=True) if other == candidate]
        if len(set(collisions)) > 1:  # Show the text from the first difference onwards.
            columns = zip(*collisions, strict=False)
            prefix = name[: sum(1 for _ in takewhile(lambda c: len(set(c)) == 1, columns))]
            start = max(prefix.rfind(" ") + 1, prefix.rfind("_") + 1, len(prefix) - half)
            end = start + MAX_NAME_LENGTH
            candidate = f"{'…' * (start > 0)}{name[start:end]}{'…' * (end < len(name))}"
        shortened.append(candidate)
    return shortened if len(set(shortened)) == len(set(names)) else list(names)
