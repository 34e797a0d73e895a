import numpy as np
import pytest

from kmeans_lab import trace_kmeans
from kmeans_lab.by_hand import compute_distance_table
from kmeans_lab.plot_data.tables import RunTables
from kmeans_lab.plot_data.viewport import fit_viewport
from kmeans_lab.plot_data.voronoi import compute_regions


@pytest.mark.parametrize("seed", range(30))
def test_regions_partition_the_bounds_by_nearest_centroid(seed):
    rng = np.random.default_rng(seed)
    centroids = rng.integers(-2, 12, (1 + seed, 2)) * np.array([1.0, seed % 3 > 0])
    area = 0
    for k, region in enumerate(compute_regions(centroids, (0, 10, 0, 10))):
        if region:
            corners = np.array(region)[:, :2]
            table = compute_distance_table(corners, centroids)
            assert np.allclose(table[:, k], table.min(axis=1))
            x, y = corners.T
            area += (x @ np.roll(y, -1) - y @ np.roll(x, -1)) / 2
    assert area == pytest.approx(100)


@pytest.mark.parametrize("k", [2, 7, 12, 25])
def test_adjacent_final_regions_have_different_colours(k):
    trace = trace_kmeans(np.random.default_rng(k).uniform(size=(900, 2)), k)
    run = RunTables(trace.steps, fit_viewport(trace.points, trace.columns))
    for index, region in enumerate(run.regions[-1]):
        assert all(run.colours[index] != run.colours[other] for _, _, other in region if other >= 0)


def test_viewport_is_square_and_contains_points_and_centroids():
    x_min, x_max, y_min, y_max = fit_viewport(
        np.array([[0, 0], [1, 50.0]]), ["x", "y"], np.array([[-80, 0]])
    ).bounds
    assert x_max - x_min == pytest.approx(y_max - y_min)
    assert x_min < -80 and x_max > 1 and y_min < 0 and y_max > 50
