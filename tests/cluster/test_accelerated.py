"""The accelerated code matches the direct computation on numerically difficult inputs."""

import math

import numpy as np
import pytest

from kmeans_lab import squared_distances, trace_kmeans
from kmeans_lab.by_hand import compute_cluster_means, compute_cluster_totals, compute_distance_table
from kmeans_lab.cluster.accelerated import Partition, bounded_search, duplicates, tiled_search
from kmeans_lab.cluster.accelerated.direct_search import DirectSearch
from kmeans_lab.cluster.labels import assign_labels


def generate_edge_case_points(seed, column_counts=(1, 2, 5, 12)):
    rng = np.random.default_rng(seed)
    shape = rng.choice([900, 1200, 4003]), rng.choice(column_counts)
    tenths = rng.integers(0, 12, shape) / 10  # Full of ties and near ties.
    points = tenths if seed % 3 == 0 else rng.normal(size=shape)
    points = (points + rng.choice([0, 0, 4500, -1.7e12])) * rng.choice([1e-25, 1e-9, 1, 1, 1e20])
    if seed % 5 == 0:
        points[rng.integers(len(points), size=3)] *= 1e30
    elif seed % 7 == 0:
        points[rng.integers(len(points), size=3)] *= 1e5
    return points, rng


def assert_partition_matches_direct_computation(points, rng):
    n_clusters = int(rng.choice([1, 2, 7, 40]))
    partition = Partition(points, n_clusters)
    centroids = points[rng.integers(len(points), size=n_clusters)]
    old_labels = np.full(len(points), -1)
    for step_size in (0, 1e-7, 0.01, 0.01, 0.003, 0.003, 1, 1e14, 1, 0.1, 0):
        targets = points[rng.integers(len(points), size=n_clusters)]
        centroids = targets if step_size == 1 else centroids + step_size * (targets - centroids)
        table = compute_distance_table(points, centroids)
        n_changed = partition.assign_points(centroids)
        labels = partition.labels
        assert np.array_equal(labels, table.argmin(axis=1))
        assert n_changed == np.count_nonzero(labels != old_labels)
        expected_sizes, expected_sums = compute_cluster_totals(points, labels, n_clusters)
        magnitudes = compute_cluster_totals(np.abs(points), labels, n_clusters)[1]
        assert np.array_equal(partition.sizes, expected_sizes)
        errors = np.abs(partition.sums - expected_sums)
        assert (errors <= 1e-9 * (magnitudes + np.median(abs(points)))).all()
        assert partition.compute_inertia(centroids) == pytest.approx(
            table.min(axis=1).sum(), rel=1e-8, abs=0
        )
        old_labels = labels


def list_seeds(default_count):
    slow_seeds = range(default_count, 2 * default_count)
    return [*range(default_count), *(pytest.param(s, marks=pytest.mark.slow) for s in slow_seeds)]


@pytest.mark.parametrize("seed", list_seeds(60))
def test_partition_matches_direct_computation_as_centroids_move(seed):
    assert_partition_matches_direct_computation(*generate_edge_case_points(seed))


@pytest.mark.parametrize("seed", list_seeds(30))
def test_partition_matches_direct_computation_with_margins(seed, monkeypatch):
    monkeypatch.setattr(bounded_search, "MIN_ELEMENTS_TO_SKIP", 0)
    assert_partition_matches_direct_computation(*generate_edge_case_points(1000 + seed))


@pytest.mark.parametrize("seed", list_seeds(30))
def test_partition_matches_direct_computation_with_tiles(seed, monkeypatch):
    monkeypatch.setattr(tiled_search, "MIN_POINTS", 0)
    monkeypatch.setattr(tiled_search, "MIN_POINTS_PER_CLUSTER", 0)
    assert_partition_matches_direct_computation(*generate_edge_case_points(2000 + seed, (1, 2)))


@pytest.mark.parametrize("seed", list_seeds(20))
def test_partition_matches_direct_computation_with_merged_duplicates(seed, monkeypatch):
    monkeypatch.setattr(duplicates, "MIN_POINTS", 0)
    points, rng = generate_edge_case_points(3000 + seed, (1, 3, 5))
    assert_partition_matches_direct_computation(points[rng.integers(len(points), size=3000)], rng)


@pytest.mark.parametrize(
    ("n_columns", "n_levels", "n_clusters"),
    [(1, 10**9, 5), (2, 10**9, 9), (2, 400, 3), (3, 30, 12), (4, 10**9, 6)],
)
def test_trace_kmeans_matches_plain_algorithm_on_large_input(n_columns, n_levels, n_clusters):
    rng = np.random.default_rng(n_clusters)
    points = np.floor(rng.beta(2, 5, (21_001, n_columns)) * n_levels)
    centroids, old_labels = points[:n_clusters], -1
    for step in trace_kmeans(points, init=centroids).steps[1::2]:
        assert np.array_equal(step.centroids, centroids)  # Sums of integers are exact.
        labels = compute_distance_table(np.asfortranarray(points), centroids).argmin(axis=1)
        sizes, sums = compute_cluster_totals(points, labels, n_clusters)
        assert np.array_equal(step.sizes, sizes)
        assert step.n_changed == np.count_nonzero(labels != old_labels)
        centroids, old_labels = compute_cluster_means(sums, sizes, centroids), labels
    assert step.n_changed == 0


@pytest.mark.parametrize("scale", [2.0**-900, 2.0**-60, 2.0**50, 2.0**400])
@pytest.mark.parametrize("n_levels", [40, 10**6])
def test_tiles_and_merged_duplicates_are_scale_invariant(n_levels, scale):
    rng = np.random.default_rng(0)
    points = rng.integers(0, n_levels, (20_000, 2)) + rng.integers(0, 3, (20_000, 1)) * n_levels
    expected, actual = (trace_kmeans(rows, init=rows[:3]) for rows in (points, points * scale))
    assert np.array_equal(actual.labels, expected.labels) and actual.n_iter == expected.n_iter


def test_merge_duplicates_returns_distinct_rows_and_inverse():
    points = np.random.default_rng(0).integers(0, 12, (30_000, 3)) / 255
    rows, counts, inverse = duplicates.merge_duplicates(points)
    assert np.array_equal(rows[inverse], points) and np.array_equal(counts, np.bincount(inverse))
    assert len(rows) < 1.01 * 12**3


def test_tiled_search_skips_most_sorted_points():
    points = np.random.default_rng(0).normal(size=(40_000, 2))
    rows, inverse = tiled_search.sort_by_position(points)
    search = tiled_search.TiledSearch(rows, 4)
    centroids = np.array([[1.0, 1], [1, -1], [-1, 1], [-1, -1]])
    labels = search.find_labels(centroids)
    assert np.array_equal(labels[inverse], compute_distance_table(points, centroids).argmin(1))
    assert len(search.boundary_search.points) < 0.2 * len(points)


@pytest.mark.parametrize("n_columns", [1, 2, 9, 64, 500])
def test_direct_search_bounds_enclose_squared_distances(n_columns):
    rng = np.random.default_rng(n_columns)
    points = rng.normal(size=(400, n_columns)) * 10 ** rng.uniform(-18, 9, (400, 1))
    centroids = points[:20] * (1 + 1e-5 * rng.normal(size=(20, n_columns)))
    search = DirectSearch(points, 20)
    search.find_labels(centroids)
    lower_bounds = search._compute_lower_bounds(slice(None))
    distances = compute_distance_table(points, centroids).T
    assert (lower_bounds <= distances + 1e-40).all()
    assert (distances <= search._compute_upper_bounds(lower_bounds, slice(None))).all()


@pytest.mark.parametrize("n_columns", [2, 7, 8, 30])
@pytest.mark.parametrize("n_points", [40, 1500])
def test_assign_labels_breaks_near_ties_like_squared_distances(n_points, n_columns):
    points = np.random.default_rng(0).integers(0, 3, (n_points, n_columns)) / 10 + 0.7
    expected = [squared_distances(z, points[:6]).argmin() for z in points]
    assert assign_labels(np.asfortranarray(points), points[:6]).tolist() == expected


@pytest.mark.parametrize("dtype", [np.uint8, np.int64, np.float32])
def test_assign_labels_accepts_points_of_other_dtypes(dtype):
    points = np.random.default_rng(0).integers(0, 256, (3000, 3))
    centroids = points[:8].astype(float)
    expected = compute_distance_table(points, centroids).argmin(axis=1)
    assert np.array_equal(assign_labels(points.astype(dtype), centroids), expected)


@pytest.mark.parametrize("n_clusters", [255, 256, 1000])
def test_trace_kmeans_accepts_labels_exceeding_uint8_range(n_clusters):
    points = np.random.default_rng(0).normal(size=(1500, 2))
    trace = trace_kmeans(points, n_clusters)
    assert np.array_equal(
        trace.labels, compute_distance_table(points, trace.centroids).argmin(axis=1)
    )
    assert np.array_equal(trace.steps[-1].sizes, np.bincount(trace.labels, minlength=n_clusters))


@pytest.mark.parametrize(
    ("n_points", "scale", "offset"), [(900, 0.1, 0), (5000, 1, 0), (5000, 1, 9e6)]
)
def test_means_are_exact_for_small_or_integer_inputs(n_points, scale, offset):
    points = np.random.default_rng(0).integers(0, 30, (n_points, 3)) * float(scale) + offset
    steps = trace_kmeans(points, 6).steps
    for assigned, updated in zip(steps[1::2], steps[2::2], strict=False):
        sizes, sums = compute_cluster_totals(points, assigned.labels, 6)
        assert np.array_equal(
            updated.centroids, compute_cluster_means(sums, sizes, assigned.centroids)
        )


@pytest.mark.parametrize("n_points", [500, 3000, 50_000])
def test_inertia_and_means_are_precise_at_large_offset(n_points):
    points = np.random.default_rng(0).normal(size=(n_points, 2)) + 1.7e12
    trace = trace_kmeans(points, 3)
    for step in (*trace.steps[1:4], *trace.steps[-2:]):
        squares = (points - step.centroids[step.labels]) ** 2
        assert step.inertia == pytest.approx(math.fsum(squares.flat), rel=1e-9)
    means = [(points[trace.labels == k] - 1.7e12).mean(axis=0) for k in range(3)]
    assert np.allclose(trace.centroids - 1.7e12, means, atol=0.02)
