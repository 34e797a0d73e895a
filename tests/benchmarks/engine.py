"""A whole trace against scikit-learn's fit, from the same initial centroids, on one thread."""

import time
import timeit
import tracemalloc
from functools import partial

import numpy as np
from sklearn.cluster import KMeans
from sklearn.datasets import load_sample_image, make_blobs
from threadpoolctl import threadpool_limits

from kmeans_lab import datasets, trace_kmeans
from tests.benchmarks import RIDES_FILE, load_rides, print_heading, print_row

SHAPES = [  # The distribution, and the numbers of points, columns and clusters.
    ("blobs", 100, 2, 3),
    ("blobs", 1_000, 2, 8),
    ("blobs", 1_000, 10, 8),
    ("uniform", 1_000, 10, 8),
    ("uniform", 3_000, 2, 8),
    ("blobs", 5_000, 64, 8),
    ("uniform", 10_000, 5, 100),
    ("integers", 50_000, 4, 10),
    ("blobs", 200_000, 20, 10),
    ("blobs", 1_000_000, 2, 10),
]


def generate_points(distribution, n_points, n_columns, n_clusters):
    seed = n_points + n_columns
    if distribution == "blobs":
        centre_count = 2 * n_clusters
        return make_blobs(
            n_points, n_columns, centers=centre_count, cluster_std=3, random_state=seed
        )[0]
    points = np.random.default_rng(seed).random((n_points, n_columns))
    return np.floor(10 * points) if distribution == "integers" else points


def measure_min_cpu_seconds(actions, repeats):
    """Time the actions in turn, by process CPU time, and return each one's minimum."""
    timers = [timeit.Timer(action, timer=time.process_time) for action in actions]
    return np.min([[timer.timeit(1) for timer in timers] for _ in range(repeats)], axis=0)


def benchmark_shape(label, points, k):
    times, iteration_counts = [], []
    repeats = int(np.clip(300_000 // len(points), 1, 10))
    for seed in range(3):
        init = points[np.random.default_rng(100 + seed).choice(len(points), k, replace=False)]
        model = KMeans(k, init=init, n_init=1, tol=0, max_iter=10_000)
        actions = partial(trace_kmeans, points, init=init), partial(model.fit, points)
        times.append(measure_min_cpu_seconds(actions, repeats))
        iteration_counts.append(model.n_iter_)
    trace_ms, scikit_learn_ms = 1000 * np.mean(times, axis=0)
    tracemalloc.start()
    trace_kmeans(points, init=init)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    print_row(
        label,
        *points.shape,
        k,
        sum(iteration_counts) // 3,
        trace_ms,
        scikit_learn_ms,
        scikit_learn_ms / trace_ms,
        peak / 1e6,
    )


def main():
    print_heading(
        "Data",
        "Points",
        "Columns",
        "K",
        "Passes",
        "Trace, ms",
        "scikit-learn, ms",
        "Ratio",
        "Peak MB",
    )
    with threadpool_limits(1):
        rides = load_rides()[:80_000]
        for k in (2, 10, 25):
            benchmark_shape("real rides" if RIDES_FILE else "simulated rides", rides, k)
        if RIDES_FILE:
            benchmark_shape("simulated rides", datasets.taxi_rides().to_numpy()[:80_000], 10)
        for name in ("china.jpg", "flower.jpg"):
            benchmark_shape(name, load_sample_image(name).reshape(-1, 3).astype(float), 16)
        for distribution, n, d, k in SHAPES:
            benchmark_shape(distribution, generate_points(distribution, n, d, k), k)
