import tracemalloc

import numpy as np
import pytest
from sklearn.cluster import KMeans

from kmeans_lab import datasets, trace_kmeans
from kmeans_lab.by_hand import compute_distance_table
from kmeans_lab.instructor import reference


def generate_problem(seed):
    rng = np.random.default_rng(seed)
    n, d, k = rng.choice([7, 300, 2500]), rng.choice([1, 2, 3, 20]), rng.integers(1, 8)
    points = rng.integers(0, 6, (n, d)) if seed % 3 == 0 else rng.normal(size=(n, d))
    points = points * rng.choice([2.0**-40, 1, 2.0**30]) + (seed % 5 == 1) * 4.5e6
    return points, points[rng.integers(n, size=k)]


@pytest.mark.parametrize("seed", range(40))
def test_every_step_matches_reference_computation(seed):
    points, init = generate_problem(seed)
    originals = points.copy(), init.copy()
    trace = trace_kmeans(points, init=init)
    assert [step.phase for step in trace.steps] == ["start", "assign"] + ["update", "assign"] * (
        trace.n_iter - 1
    )
    for before, step in zip(trace.steps, trace.steps[1:], strict=False):
        table, labels = compute_distance_table(points, step.centroids), step.labels
        if step.phase == "assign":
            assert np.array_equal(labels, table.argmin(axis=1))
        else:
            means = reference.update_centroids(points, labels, before.centroids)
            assert np.allclose(step.centroids, means, rtol=1e-12, atol=1e-9 * np.ptp(points))
        assert np.array_equal(step.sizes, np.bincount(labels, minlength=len(init)))
        assert step.inertia == pytest.approx(table[range(len(points)), labels].sum(), rel=1e-6)
    assert np.array_equal(points, originals[0]) and np.array_equal(init, originals[1])


@pytest.mark.parametrize("seed", range(10))
def test_trace_kmeans_matches_scikit_learn_and_reference(seed):
    points = np.random.default_rng(seed).normal(size=(1500, 1 + seed % 4))
    trace = trace_kmeans(points, init=points[:5])
    model = KMeans(5, init=points[:5], n_init=1, tol=0).fit(points)
    assert trace.n_iter == model.n_iter_ and trace.inertia == pytest.approx(model.inertia_)
    for centroids, labels in (
        (model.cluster_centers_, model.labels_),
        reference.run_kmeans(points, points[:5]),
    ):
        assert np.array_equal(trace.labels, labels) and np.allclose(trace.centroids, centroids)
    assert (np.diff([step.inertia for step in trace.steps[1:]]) <= 1e-9).all()


def test_n_iter_counts_final_assignment_when_initialized_at_means():
    points, means = np.array([[0.0], [1], [8], [9]]), np.array([[0.5], [8.5]])
    trace = trace_kmeans(points, init=means)
    assert [step.phase for step in trace.steps] == ["start", "assign", "update", "assign"]
    # scikit-learn also stops when no centroid moves, so it skips the last assignment.
    assert (trace.n_iter, KMeans(2, init=means, n_init=1, tol=0).fit(points).n_iter_) == (2, 1)


@pytest.mark.parametrize("init", ["random", "k-means++", "farthest"])
@pytest.mark.parametrize("n_points", [30, 5000])
@pytest.mark.parametrize("scale", [2.0**-565, 2.0**-900, 2.0**400])  # 2**-565 is about 1e-170.
def test_trace_kmeans_is_scale_invariant(scale, n_points, init):
    points = np.random.default_rng(0).normal(size=(n_points, 2))
    expected, actual = trace_kmeans(points, 3, init), trace_kmeans(points * scale, 3, init)
    assert np.array_equal(actual.labels, expected.labels)
    assert np.array_equal(actual.steps[-1].labels, expected.labels)
    assert np.allclose(actual.centroids / scale, expected.centroids)


def test_labels_resolve_tiny_differences_in_mixed_scale_data():
    trace = trace_kmeans([0, 1e-170, 8e-170, 9e-170, 1], init=[0, 1e-170, 1])
    assert trace.labels.tolist() == [0, 0, 1, 1, 2]


def test_trace_kmeans_matches_lesson_on_blobs():
    trace = trace_kmeans(datasets.blobs(), init=[[-4, -10], [-4, -8], [-10, -10]])
    assert (trace.n_iter, np.bincount(trace.labels).tolist()) == (6, [124, 125, 251])
    assert trace.inertia == pytest.approx(1903.450374)


def test_trace_kmeans_matches_lesson_on_real_rides(real_rides):
    train, test = (real_rides[rows] for rows in reference.split_indices(100_000, [0.8, 0.2], 0))
    init = train[np.random.RandomState(0).randint(0, 80_000, 10)]
    trace = trace_kmeans(train, init=init)
    assert trace.n_iter == 59
    assert np.array_equal(trace.labels, KMeans(10, init=init, n_init=1, tol=0).fit(train).labels_)
    risks = [reference.mean_distance(rides, trace.centroids) for rides in (train, test)]
    assert risks == pytest.approx([0.7168, 0.7190], abs=1e-4)


def find_minimum_cost_lots(fit, evaluation_rides):
    """Search around the minimum: the whole range of K takes a minute."""
    lots = {
        k: KMeans(k, n_init=10, random_state=0).fit(fit).cluster_centers_ for k in range(10, 15)
    }
    return min(lots.values(), key=lambda candidate: compute_cost(evaluation_rides, candidate))


def compute_cost(rides, lots):
    return reference.monthly_cost(rides, lots, 10_000, 100_000, 3) / 1000


def test_optimal_k_and_costs_match_lesson(real_rides):
    fit, validation, test = (
        real_rides[rows] for rows in reference.split_indices(100_000, [0.6, 0.2, 0.2], 0)
    )
    train = np.vstack([fit, validation])
    lots, validated = find_minimum_cost_lots(train, train), find_minimum_cost_lots(fit, validation)
    assert len(lots) == len(validated) == 12
    costs = [compute_cost(train, lots), compute_cost(test, lots), compute_cost(test, validated)]
    assert costs == pytest.approx([310.81, 311.41, 311.28], abs=0.5)


@pytest.mark.slow
def test_optimal_k_is_twelve_on_simulated_rides():
    train = datasets.taxi_rides().to_numpy()[:80_000]
    assert len(find_minimum_cost_lots(train, train)) == 12


@pytest.mark.parametrize("init", ["random", "k-means++", "farthest"])
def test_initial_centroids_are_distinct_and_seeded(init):
    points = np.repeat(np.arange(12.0).reshape(6, 2), 50, axis=0)
    initializations = [trace_kmeans(points, 6, init, seed).steps[0].centroids for seed in (0, 0, 1)]
    assert np.array_equal(np.unique(initializations[0], axis=0), np.unique(points, axis=0))
    assert np.array_equal(initializations[0], initializations[1]) and not np.array_equal(
        initializations[0], initializations[2]
    )


def test_empty_cluster_preserves_its_centroid():
    assert trace_kmeans([0, 1], init=[0, 99]).centroids.ravel().tolist() == [0.5, 99]


def test_medians_reduce_mean_distance():
    points = np.random.default_rng(0).exponential(size=(400, 2))
    by_mean = trace_kmeans(points, 3)
    by_median = trace_kmeans(points, init=by_mean.centroids, centre="median")
    assert by_median.steps[-1].mean_distance < by_mean.steps[-1].mean_distance


@pytest.mark.parametrize(
    ("points", "options", "message"),
    [
        ([[0, np.nan]], {"n_clusters": 1}, "NaN"),
        ([[0, np.inf]], {"n_clusters": 1}, "infinity"),
        ([["1", "2"]], {"n_clusters": 1}, "text"),
        ([], {"n_clusters": 1}, "empty"),
        ([[0, 1], [2]], {"n_clusters": 1}, "differ in length"),
        ([[0, 1]], {"init": [[0, 1, 2]]}, "2 coordinates"),
        ([1, 1, 2], {"n_clusters": 3}, "Lower n_clusters"),
        ([1, 2], {"n_clusters": 1001}, "from 1 to 1,000"),
        ([1, 2], {"n_clusters": 1, "init": [1, 2]}, "make them agree"),
        (np.broadcast_to(0.0, (10**8, 2)), {"n_clusters": 1}, "limit"),
    ],
)
def test_trace_kmeans_rejects_invalid_input(points, options, message):
    with pytest.raises(ValueError, match=message):
        trace_kmeans(points, **options)


def test_trace_memory_does_not_scale_with_step_count():
    points = np.random.default_rng(0).normal(size=(50_000, 2))
    tracemalloc.start()
    trace = trace_kmeans(points, 12)
    retained_bytes = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert len(trace.steps) > 100 and retained_bytes < 3 * points.nbytes


@pytest.mark.parametrize("outlier", [1e-30, 1e30, 1e100])
def test_single_outlier_forms_singleton_cluster(outlier):
    points = np.zeros(500)
    points[1] = outlier
    assert np.bincount(trace_kmeans(points, init=[0, outlier / 2]).labels).tolist() == [499, 1]
