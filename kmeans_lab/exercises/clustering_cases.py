"""The points and centroids that exercises share, by topic, with the basic cases first."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

import numpy as np

from kmeans_lab.by_hand import compute_distance_table
from kmeans_lab.checks.models import BASIC, ONE_COLUMN, Case
from kmeans_lab.lloyd import Trace, trace_kmeans

UTM = np.array([585_000.0, 4_511_000.0])
FAR = np.array([[70.5, 80.25]])
LINE = np.array([[0.5, 1], [1.5, 2], [7, 1.5], [8, 2.5], [8.5, 0.5]])
SHIFTABLE = (BASIC, "ties", "empty", "dimensions", ONE_COLUMN, "duplicates")


def create_case(topic: str, *arrays: Any) -> Case:
    return Case(topic, *map(np.asarray, arrays))


def sample_clustering_inputs(
    rng: np.random.Generator,
    n: int,
    k: int,
    d: int = 2,
    predicate: Callable[[Trace], bool] = lambda trace: trace.n_iter > 2,
) -> tuple[np.ndarray, np.ndarray]:
    """Sample points and centroids whose trace satisfies `predicate`, with no tie or singleton."""
    while True:
        points, centroids = (rng.uniform(-9, 9, (count, d)).round(1) for count in (n, k))
        if not _has_distance_margin(points, centroids):
            continue
        trace = trace_kmeans(points, init=centroids)
        if predicate(trace) and all(
            _has_distance_margin(points, step.centroids) for step in trace.steps[1::2]
        ):
            return points, centroids


def _has_distance_margin(points: np.ndarray, centroids: np.ndarray) -> bool:
    table = compute_distance_table(points, centroids)
    two = np.sort(table)[:, :2]
    sizes = np.bincount(table.argmin(axis=1), minlength=len(centroids))
    return bool(sizes.min() > 1 and two.min() > 0 and (np.diff(two) > 0.02).all())


@cache
def get_clustering_cases() -> list[Case]:
    rng = np.random.default_rng(7)
    small = sample_clustering_inputs(rng, 7, 3)
    points, centroids = sample_clustering_inputs(
        rng, 12, 3, predicate=lambda trace: trace.n_iter > 5
    )
    three_pairs = [[0.5, 0.5], [-1, 1], [4, 4.5], [5, 3.5], [-5.5, 1], [-6, -1]]
    return [
        create_case(BASIC, LINE, [[7.5, 4], [2.5, -1]]),
        create_case(BASIC, *small),
        create_case(BASIC, three_pairs, [[-4.5, 0.4], [3.5, 3.5]]),
        # Clusters of two points in two columns let a wrong axis give a result and not an error.
        create_case(BASIC, [[0.5, 1], [1.5, 2.5], [7, 6.5], [8, 9.5]], [[2.5, 0.5], [6, 8.5]]),
        create_case(BASIC, points, centroids),
        create_case(BASIC, -points, -centroids),
        create_case(
            BASIC, *sample_clustering_inputs(rng, 14, 4, predicate=lambda trace: trace.n_iter > 4)
        ),
        create_case(
            BASIC, *sample_clustering_inputs(rng, 40, 5, predicate=lambda trace: trace.n_iter > 4)
        ),
        create_case(
            "aligned", [[2.5, 1], [5.5, 2], [1.5, 2], [1, -1], [6, -1]], [[1.0, 1], [5, 1]]
        ),
        create_case("one point", [[0.5, 1], [1.5, 2], [8.5, 0.5]], [[1.5, 1], [7, 2]]),
        create_case("one point", [[8.5, 0.5], [0.5, 1], [1.5, 2]], [[1.5, 1], [7, 2]]),
        *_generate_integer_cases(),
        *_generate_tie_cases(),
        *_generate_empty_cluster_cases(),
        *_generate_duplicate_and_zero_cases(),
        create_case("dimensions", *sample_clustering_inputs(rng, 7, 2, 3)),
        create_case("dimensions", *sample_clustering_inputs(rng, 18, 3, 9)),
        create_case(ONE_COLUMN, *sample_clustering_inputs(rng, 6, 2, 1)),
        *_generate_small_cases(rng),
        *_generate_late_tie_cases(),
        *_generate_scale_cases(points, centroids),
        create_case("zeros", np.zeros((3, 2)), [[5.0, 0], [0, 0], [1, 1]]),
        create_case("zeros", LINE[:4], LINE[[2, 0, 3, 1]]),
        *_generate_large_cases(rng, centroids),
    ]


def _generate_integer_cases() -> Iterator[Case]:
    integer_points = np.array([[0, 1], [1, 3], [7, 1], [8, 2], [8, 5], [4, 2]])
    centroids = np.array([[2, 1], [7, 4]])
    yield create_case("integers", LINE, centroids)
    yield create_case("integers", integer_points, centroids)
    yield create_case(
        "integers", [[4, 1], [1, 2], [2, 6], [8, 2], [9, 5]], [[2.9, 1.5], [5.9, 1.5]]
    )
    yield create_case("integers", [[4.6, 1], [1.5, 2], [2, 6], [8, 2], [9, 5]], [[3, 1], [6, 1]])
    yield create_case("integers", [[4, 1], [1, 2], [9, 5]], [[2.7, 1.2], [5.1, 1.2]])
    yield create_case(
        "integers", [[0.7, 0.1], [0.1, 0.3], [1.3, 0.2], [0.3, -0.2]], [[0, 0], [1, 0]]
    )
    yield create_case("integers", integer_points.astype(np.int32), centroids.astype(np.int32))


def _generate_tie_cases() -> Iterator[Case]:
    five = [[3.0, 1], [1.5, 2], [1, -1], [5.5, 2], [6, -1]]
    ring = np.array([[3.0, 4], [-5, 0], [4, -3], [0, 5]])
    around = np.vstack([[0, 0], ring * 1.5, ring * 1.25])
    yield create_case("ties", five, [[1.0, 1], [5, 1]])
    yield create_case("ties", [*five, [3, 9], [4, 9]], [[3.0, 8], [5, 1], [1, 1]])
    yield create_case("ties", [[3.0, 1], [0, 2], [1.5, 0], [6, 2], [4.5, 0]], [[1.0, 1], [5, 1]])
    yield create_case("ties", around, ring)


def _generate_empty_cluster_cases() -> Iterator[Case]:
    yield create_case("empty", LINE, [[1.5, 1], [30.5, 40.5], [7, 2]])
    yield create_case("empty", LINE, [[1.5, 1], [7, 2], [30.5, 40.5]])
    yield create_case("empty", LINE, [[-30.5, 9], [1.5, 1], [7, 2], [30.5, 40.5], [50, 50]])
    yield create_case("empty", LINE, [[6.5, 1], [11.5, 1]])
    # Here the middle cluster empties only in the second iteration.
    yield create_case(
        "empty", [[-5.5, 1], [-3.0, 0.5], [3.5, 1], [5, 2]], [[-8.0, 1], [0.1, 1], [8, 1]]
    )
    yield create_case("empty", [[0, 1], [1, 3], [7, 1], [8, 2]], [[0, 0], [900, 700], [9, 2]])


def _generate_small_cases(rng: np.random.Generator) -> Iterator[Case]:
    yield create_case("one cluster", LINE, [[2.5, 3]])
    yield create_case(ONE_COLUMN, LINE[:, :1], [[2.5]])
    yield create_case("one point", [[0.5, 1.5]], [[1.5, 1]])
    yield create_case("one point", [[7.5, 1.5]], [[1.5, 1], [7, 2], [4, 9]])
    yield create_case("square", LINE[1:3], LINE[2:0:-1] + 0.13)
    yield create_case("square", LINE[:3], LINE[[1, 2, 0]] + 0.13)
    yield create_case("square", *rng.normal(size=(2, 3, 3)).round(2))
    yield create_case("square", rng.normal(size=(4, 7)).round(2), rng.normal(size=(2, 7)).round(2))


def _generate_duplicate_and_zero_cases() -> Iterator[Case]:
    yield create_case("duplicates", LINE[[0, 0, 0, 1, 2, 3, 3]], [[1.5, 1], [7, 2]])
    yield create_case("duplicates", LINE, [[1.5, 1], [7, 2], [7, 2]])
    yield create_case("duplicates", LINE[[2, 2, 2]], [[1.5, 1], [7, 2]])
    on_axes = [[0.0, 0], [-1, 2], [1, -2], [7, 0], [8, 3]]
    yield create_case("zeros", on_axes, [[0.0, 0], [7, 0]])
    yield create_case("zeros", on_axes, [[7.0, 0], [1, 0.5]])
    yield create_case("zeros", [[7.5, 1], [8, 3], [0, 0], [0, 0]], [[7.0, 2], [1, 0.5]])
    yield create_case("zeros", [[0.0, 0], [0, 0], [7, 1], [9, 2]], [[1.0, 1], [8, 1]])


def _generate_late_tie_cases() -> Iterator[Case]:
    # These ties come in the second iteration. They bring a one-point cluster, so they go late.
    late = np.array([[1.0, 1], [3, 1], [4, 1], [8, 1]])
    yield create_case("ties", late, [[0.5, 2], [4.5, 2]])
    yield create_case("ties", late, [[4.5, 2], [0.5, 2]])
    yield create_case("ties", -late, [[-0.5, -2], [-4.5, -2]])
    # With this many centroids, a sort no longer keeps equal distances in their order.
    grid = np.array(list(np.ndindex(7, 5)), dtype=float)
    yield create_case("ties", grid[::3] + 0.5, np.random.default_rng(0).permutation(grid))


def _generate_scale_cases(points: np.ndarray, centroids: np.ndarray) -> Iterator[Case]:
    near_border = np.array([[50.02, 3], [49.98, 3], [9, 9], [99, 9]])
    yield create_case("close call", [[1.001, 1], [0.999, 1], [0, 2], [2, 2]], [[0.0, 0], [2, 0]])
    yield create_case("close call", near_border + UTM, np.array([[0, 0], [100, 0]]) + UTM)
    yield create_case("close call", [[2e-8, 1], [-2e-8, 1]], [[-1.0, 0], [1, 0]])
    yield create_case("offset", points * 20 + UTM, centroids * 20 + UTM)
    yield create_case("offset", (points * 10 + UTM).astype(int), (centroids * 10 + UTM).astype(int))
    yield create_case("tiny", points / 1_000, centroids / 1_000)
    yield create_case("tiny", points * 1e-15, centroids * 1e-15)
    yield create_case("huge", points * 1e12, centroids * 1e12)


def _generate_large_cases(rng: np.random.Generator, centroids: np.ndarray) -> Iterator[Case]:
    # A prime count leaves any batching a remainder. No point chooses 0, so a skipped one shows.
    points = (rng.uniform(-9, 9, (2_309, 2)) * np.linspace(1, 3, 2_309)[:, None]).round(4)
    yield create_case("many", points[299:295:-1], points[:300] + 1e-3)
    yield create_case("many", points, np.vstack([FAR, centroids]))


def randomize_case(case: Case, rng: np.random.Generator) -> Case:
    """Shuffle, mirror and shift `case`, which preserves the mistakes that it exposes."""
    n, d = case.points.shape
    order = rng.permutation(n)
    signs = rng.choice([-1, 1], d)
    shift = rng.integers(-20, 21, d) if case.topic in SHIFTABLE else 0

    def transform_coordinates(coordinates: np.ndarray) -> np.ndarray:
        return (coordinates * signs + shift).astype(coordinates.dtype)

    points = case.args[0]
    args = [transform_coordinates(points[order] if points.ndim == 2 else points)]
    for arg in case.args[1:]:
        if np.ndim(arg) == 2:  # Centroids.
            args.append(transform_coordinates(arg))
        else:  # Labels, or a single number.
            args.append(arg[order] if np.ndim(arg) == 1 else arg)
    return Case(case.topic, *args)


def create_large_sample() -> tuple[np.ndarray, np.ndarray]:
    """Return 2,000 points (1/40 of the real data), and ten centroids that converge at once."""
    centroids = 10.0 * np.arange(20).reshape(10, 2)
    return np.repeat(centroids, 200, axis=0) + 1, centroids
