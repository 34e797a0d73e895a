"""Altair charts of K-means, which can be displayed, layered with `+`, or saved.

Importing this package also enables an offline Altair renderer, unless another one is selected.
"""

import altair as alt

from kmeans_lab.charts import rendering
from kmeans_lab.charts.cost import cost_against_k
from kmeans_lab.charts.figures import (
    borders,
    centroids,
    objective,
    plot_centroid_images,
    points,
    snapshot,
    step_grid,
    trails,
)
from kmeans_lab.charts.model_selection import (
    plot_inertia_by_k,
    plot_point_silhouettes,
    plot_restarts,
    plot_silhouette_by_k,
)

__all__ = [
    "borders",
    "centroids",
    "cost_against_k",
    "objective",
    "plot_centroid_images",
    "plot_inertia_by_k",
    "plot_point_silhouettes",
    "plot_restarts",
    "plot_silhouette_by_k",
    "points",
    "snapshot",
    "step_grid",
    "trails",
]

alt.renderers.register("kmeans_lab", rendering.render_mimebundle)
if alt.renderers.active == "default":
    alt.renderers.enable("kmeans_lab")
