"""Draw a pencil problem as an Altair chart, for a notebook's pencil tasks."""

import altair as alt
import numpy as np
from numpy.typing import ArrayLike

from kmeans_lab.charts.rendering import CHART_SIGNATURE
from kmeans_lab.plot_data.voronoi import PALETTE
from kmeans_lab.validation import validate_centroids, validate_points

PLOT_SIZE = 400
POINT_COLOUR = "#333333"
MAX_GRID_LINES = 40


def draw_problem(points: ArrayLike, centroids: ArrayLike) -> alt.LayerChart:
    """Draw numbered points and centroids on a unit grid, with no point assigned.

    Args:
        points: An array of shape (n, 2).
        centroids: An array of shape (K, 2).
    """
    point_array, centroid_array = validate_points(points), validate_centroids(centroids, 2)
    positions = np.vstack([point_array, centroid_array])
    low, high = int(np.floor(positions.min())) - 1, int(np.ceil(positions.max())) + 1
    scale = alt.Scale(domain=[low, high], nice=False)
    axis = alt.Axis(grid=True, tickCount=min(high - low, MAX_GRID_LINES), format="d")

    def create_layer(array: np.ndarray, prefix: str) -> alt.Chart:
        rows = [{"x": x, "y": y, "name": f"{prefix}{i}"} for i, (x, y) in enumerate(array.tolist())]
        return alt.Chart({"values": rows}).encode(
            x=alt.X("x:Q", scale=scale, axis=axis), y=alt.Y("y:Q", scale=scale, axis=axis)
        )

    dots, crosses = create_layer(point_array, ""), create_layer(centroid_array, "centroid ")
    return alt.LayerChart(
        layer=[
            dots.mark_circle(size=90, color=POINT_COLOUR, opacity=1),
            dots.mark_text(dx=10, dy=-10, fontSize=14, color=POINT_COLOUR).encode(text="name:N"),
            crosses.mark_point(shape="cross", angle=45, size=200, filled=True, color=PALETTE[0]),
            crosses.mark_text(dy=16, fontSize=12, color=PALETTE[0]).encode(text="name:N"),
        ],
        width=PLOT_SIZE,
        height=PLOT_SIZE,
        background="white",
        description=CHART_SIGNATURE,
    )
