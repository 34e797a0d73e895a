"""The lecture's own calculations, without a browser."""

import numpy as np
import pytest

from kmeans_lab import charts, datasets, trace_kmeans
from kmeans_lab.resources import get_resource_directory
from kmeans_lab.slideshow.figures import style_for_slide


def test_mean_distance_is_non_increasing_in_k_with_suboptimal_restarts():
    jupytext = pytest.importorskip("jupytext")
    cells = jupytext.read(get_resource_directory("assignments") / "lecture.py").cells

    def trace_suboptimal_kmeans_restarts(points, n_clusters=None, init="random", random_state=0):
        if n_clusters is not None:  # At K = 5, all centroids but one stay empty.
            far_away = np.full((n_clusters, 2), 1e6)
            init = far_away if n_clusters == 5 else points[:n_clusters]
        return trace_kmeans(points, init=init)

    namespace = {"np": np, "charts": charts, "trace_kmeans": trace_suboptimal_kmeans_restarts}
    namespace["rides"] = datasets.taxi_rides()[:100]
    namespace["style_for_slide"] = style_for_slide
    namespace["find_best_run"] = trace_suboptimal_kmeans_restarts
    exec([cell.source for cell in cells if cell.cell_type == "code"][-2], namespace)
    distances = list(namespace["mean_distances"].values())
    assert len(distances) == 25 and distances == sorted(distances, reverse=True)
