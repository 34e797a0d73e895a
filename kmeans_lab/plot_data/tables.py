"""Convert a run to the rows that the chart layers read."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from kmeans_lab.cluster.labels import assign_labels
from kmeans_lab.lloyd import Step
from kmeans_lab.plot_data.viewport import Viewport
from kmeans_lab.plot_data.voronoi import GREY, Region, choose_colours, compute_regions

Rows = list[dict[str, Any]]
METRIC_TITLES = {"inertia": "Sum of squared distances", "distance": "Mean distance"}
# The colours of the lowest, middle and highest shade of a point's k-means++ probability.
SHADE_RAMPS = {
    "light": ["#d3d0cb", "#e0688a", "#35106b"],
    "dark": ["#565b66", "#ec6fa0", "#fdf0a6"],
}
MAX_SHADE = 60


def format_step_name(index: int) -> str:
    """Return the name of the step at `index`.

    >>> [format_step_name(index) for index in range(4)]
    ['Start', 'Iteration 1, assign', 'Iteration 1, update', 'Iteration 2, assign']
    """
    if index == 0:
        return "Start"
    return f"Iteration {(index + 1) // 2}, {'assign' if index % 2 else 'update'}"


def build_marker_row(
    position: np.ndarray, step: int, shape: str = "circle", label: str = ""
) -> dict[str, Any]:
    """Return a marker that highlights a position.

    Args:
        position: The marker's x and y.
        step: The index of the step in which it is visible.
        shape: A Vega symbol name.
        label: The text inside the marker. Without it, the marker is an outline.
    """
    x, y = position.tolist()
    return {"x": x, "y": y, "step": step, "shape": shape, "label": label}


def build_position_rows(positions: np.ndarray, colours: Sequence[str]) -> Rows:
    """Return a row for each of `positions`, with its index and its entry in `colours`."""
    return [
        {"k": k, "x": x, "y": y, "colour": colours[k]}
        for k, (x, y) in enumerate(positions.tolist())
    ]


def build_region_rows(regions: list[Region], colours: Sequence[str]) -> Rows:
    """Return a row for each of the non-empty `regions`, with its entry in `colours`."""
    return [
        {"k": k, "xs": [v[0] for v in region], "ys": [v[1] for v in region], "colour": colours[k]}
        for k, region in enumerate(regions)
        if region
    ]


def build_metric_rows(steps: Sequence[Step], with_distance: bool) -> Rows:
    """Return the metrics of every step but the first, which has none.

    Args:
        steps: The steps of a run.
        with_distance: Whether to compute mean distances, at one pass over the points per step.
    """
    return [
        {
            "step": index,
            "iteration": (index + 1) / 2,  # An update lies halfway between two assignments.
            "inertia": step.inertia,
            "distance": step.mean_distance if with_distance else None,
        }
        for index, step in enumerate(steps)
        if index
    ]


def get_point_label(point_row: dict[str, Any], iteration: int) -> int:
    """Return the label in `iteration` of `point_row`, a row of `RunTables.build_point_rows`."""
    return int(point_row["labels"][: iteration + 1][-1])


def compute_point_size(point_count: int) -> float:
    """Return the area of a point's circle in square pixels, which decreases with `point_count`."""
    return float(np.clip(700 / point_count**0.5, 14, 140))


def filter_moved_centroids(centroid_rows: Rows) -> Rows:
    """Return the `centroid_rows` whose position differs from that in the previous step."""
    return [row for row in centroid_rows if (row["x"], row["y"]) != (row["x0"], row["y0"])]


@dataclass(frozen=True, eq=False)
class RunTables:
    """Steps projected into a viewport. Iteration i is assignment i and its update; 0 is initial."""

    steps: Sequence[Step]
    viewport: Viewport
    fixed_colours: Sequence[str] = ()
    """The colours that the first clusters must have."""

    @cached_property
    def regions(self) -> list[list[Region]]:
        """The Voronoi regions of each iteration."""
        return [
            compute_regions(self.viewport.project_points(step.centroids), self.viewport.bounds)
            for step in self.steps[1::2] or self.steps
        ]

    @cached_property
    def colours(self) -> list[str]:
        """A colour for each cluster, followed by the colour of unassigned points."""
        if len(self.fixed_colours) == len(self.steps[0].centroids):
            return [*self.fixed_colours, GREY]  # The regions are slow to compute.
        return [*choose_colours(self.regions, self.fixed_colours), GREY]

    @cached_property
    def region_rows(self) -> Rows:
        """Each region in each iteration."""
        viewport = self.viewport
        if viewport.is_projection:
            return []
        initial = build_region_rows(
            compute_regions(viewport.positions[:1], viewport.bounds), [GREY]
        )
        iterations = [initial if viewport.has_point_mask else []]
        iterations += [build_region_rows(regions, self.colours) for regions in self.regions]
        return [{**row, "iteration": i} for i, rows in enumerate(iterations) for row in rows]

    def build_point_rows(self, indices: np.ndarray) -> Rows:
        """Return the points at `indices`, with labels by iteration up to their last change."""
        points = self.viewport.points[indices]
        labels = [np.full(len(indices), len(self.colours) - 1)]
        labels += [assign_labels(points, step.centroids) for step in self.steps[1::2]]
        positions, histories = self.viewport.positions[indices].tolist(), np.transpose(labels)
        lengths = len(labels) + 1 - (histories != histories[:, -1:])[:, ::-1].argmax(axis=1)
        return [
            {"i": i, "x": x, "y": y, "labels": history[: lengths[i]]}
            for i, ((x, y), history) in enumerate(zip(positions, histories.tolist(), strict=True))
        ]

    @cached_property
    def path_rows(self) -> Rows:
        """Each centroid's coordinates, indexed by the number of updates."""
        paths = np.array([self.viewport.project_points(s.centroids) for s in self.steps[::2]])
        return [
            {"k": k, "xs": xs, "ys": ys}
            for k, (xs, ys) in enumerate(paths.transpose(1, 2, 0).tolist())
        ]

    @cached_property
    def centroid_rows(self) -> Rows:
        """Each centroid in each step, with its position (x0, y0) in the previous step."""
        rows: Rows = []
        for index, step in enumerate(self.steps):
            current = build_position_rows(
                self.viewport.project_points(step.centroids), self.colours
            )
            previous = rows[-len(current) :] or current
            rows += [
                {**row, "step": index, "x0": old["x"], "y0": old["y"]}
                for row, old in zip(current, previous, strict=True)
            ]
        return rows
