"""The comparison chart of a failed check: the expected clustering beside the student's."""

from typing import Any

import altair as alt
import numpy as np

from kmeans_lab.charts import layers
from kmeans_lab.charts.figures import CLUSTER_COLOURS
from kmeans_lab.plot_data.tables import build_position_rows
from kmeans_lab.plot_data.viewport import fit_viewport

Clustering = tuple[np.ndarray, np.ndarray]
"""Centroids and labels."""


def build_comparison_chart(
    points: np.ndarray, expected: Clustering, actual: Clustering
) -> dict[str, Any]:
    """Return a Vega-Lite specification of two clusterings, with differing labels circled.

    Args:
        points: The points, of shape (n, 2).
        expected: The reference centroids and labels.
        actual: The student's centroids and labels.
    """

    def create_position_source(
        positions: np.ndarray, colours: list[str] = CLUSTER_COLOURS
    ) -> alt.Chart:
        return layers.create_chart(build_position_rows(positions, colours))

    positions = np.vstack([points, expected[0], actual[0]])
    padded = positions + 0.2 * (positions - positions.mean(axis=0))
    bounds = fit_viewport(padded, ["x", "y"]).bounds
    mismatches = create_position_source(points[expected[1] != actual[1]])
    rings = mismatches.mark_point(size=260, stroke=layers.FOREGROUND, opacity=1)
    panels = []
    for title, (centroids, labels) in (("Expected", expected), ("Yours", actual)):
        point_source = create_position_source(
            points, [CLUSTER_COLOURS[int(label)] for label in labels]
        )
        centroid_source = create_position_source(centroids)
        marks = (
            layers.draw_centroids(centroid_source, 200),
            layers.draw_points(point_source, 70),
            rings.encode(layers.X, layers.Y),
            layers.draw_centroid_labels(centroid_source, offset=6),
        )
        axes = layers.draw_axes(list(bounds[:2]), list(bounds[2:]), None, None)
        panels.append(alt.layer(axes, *marks, title=title, width=200, height=200))
    return alt.hconcat(*panels).to_dict(validate=False)
