"""Render a problem as an SVG grid, for the widget and for the printed quiz."""

from collections.abc import Sequence
from dataclasses import dataclass

from markupsafe import Markup

from kmeans_lab.plot_data.voronoi import PALETTE
from kmeans_lab.practice.solution import AnswerField, Solution
from kmeans_lab.templating import render_template


@dataclass(frozen=True)
class GridState:
    """The labels and centroids that a grid shows. An unassigned point has the label None."""

    labels: Sequence[int | None]
    centroids: Sequence[tuple[float, float]]
    previous_centroids: Sequence[tuple[float, float]]


def render_grid(
    solution: Solution, state: GridState | None = None, guides: Sequence[AnswerField] = ()
) -> Markup:
    """Return the grid as an SVG element.

    Args:
        solution: The problem whose points are drawn.
        state: The clusters to draw. With None, the initial centroids are drawn without colour.
        guides: The distance fields whose x and y differences get guide lines.
    """
    path = "practice/templates/grid.html"
    return Markup(
        render_template(path, solution=solution, state=state, guides=guides, palette=PALETTE)
    )


def render_final_grid(solution: Solution) -> Markup:
    """Return the grid of the final clusters, with a line from each initial centroid."""
    last = solution.iterations[-1]
    return render_grid(solution, GridState(last.labels, last.centroids, solution.initial_centroids))
