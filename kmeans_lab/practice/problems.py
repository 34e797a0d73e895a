"""Generate problems in which every intermediate value is an integer.

Very few random problems qualify, so this is a local search with restarts: move a point or an
initial centroid, and accept the move unless it increases the penalty.
"""

import random
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral

import numpy as np

from kmeans_lab.practice.integer_kmeans import (
    Iteration,
    Point,
    has_converged,
    run_integer_kmeans,
    sum_coordinates,
)

MAX_POINTS = 20
MAX_CLUSTERS = 6
STRUCTURE_PENALTY = 100  # Outweighs the penalties for means that are not integers.
MAX_NO_IMPROVEMENT = 15  # Moves per point and centroid before a restart.
MOVE_OFFSETS = [(-2, 0), (-1, 0), (1, 0), (2, 0), (0, -2), (0, -1), (0, 1), (0, 2)]


@dataclass(frozen=True, eq=False)
class HandProblem:
    """Points and initial centroids, as integer arrays with the columns x and y."""

    points: np.ndarray
    centroids: np.ndarray

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, HandProblem)
            and np.array_equal(self.points, other.points)
            and np.array_equal(self.centroids, other.centroids)
        )


def hand_problem(
    seed: int | str,
    n_points: int = 6,
    n_clusters: int = 2,
    *,
    tie: bool = False,
    empty_cluster: bool = False,
) -> HandProblem:
    """Return a K-means problem for pencil and paper. A seed gives the same one everywhere.

    The points are distinct, every mean is whole, at least one point changes cluster, and the
    third or fourth iteration is the first to change nothing. There is a tie, or an empty
    cluster, only if you ask for it.

    Args:
        seed: An integer or a string.
        n_points: From `n_clusters + 1` to 20, and at most 5 per cluster with `tie` or
            `empty_cluster`. Coordinates run from 0 to 9, or up to 30 for more points.
        n_clusters: From 2 to 6.
        tie: Whether a point is equally near to two centroids in some iteration.
        empty_cluster: Whether a centroid has no points in some iteration.
    """
    if not isinstance(seed, Integral | str):
        raise ValueError(f"seed must be a whole number or a string, not {seed!r}.")
    if not isinstance(n_clusters, Integral) or not 2 <= n_clusters <= MAX_CLUSTERS:
        raise ValueError(
            f"n_clusters must be a whole number from 2 to {MAX_CLUSTERS}, not {n_clusters!r}."
        )
    if not isinstance(n_points, Integral) or not n_clusters < n_points <= MAX_POINTS:
        raise ValueError(
            f"With {n_clusters} clusters, n_points must be a whole number "
            f"from {n_clusters + 1} to {MAX_POINTS}, not {n_points!r}."
        )
    if (tie or empty_cluster) and n_points > 5 * n_clusters:
        raise ValueError(
            f"With {n_clusters} clusters and a tie or an empty cluster, n_points can be at most "
            f"{5 * n_clusters}, not {n_points}. Larger problems of that kind are too rare to find."
        )
    return find_zero_penalty_problem(
        seed,
        int(n_points),
        int(n_clusters),
        lambda iterations: compute_penalty(iterations, tie, empty_cluster),
    )


def compute_max_coordinate(n_points: int, n_clusters: int) -> int:
    """Return the grid's extent. Only a distant point moves a large cluster's mean by 1."""
    return max(9, n_points, 3 * n_points // n_clusters)


def compute_penalty(
    iterations: list[Iteration], tie: bool = False, empty_cluster: bool = False
) -> int:
    """Return how far `iterations` are from the guarantees of `hand_problem`: 0 if all hold."""
    penalty = 0
    if len(iterations) < 3 or not has_converged(iterations):
        penalty += STRUCTURE_PENALTY

    n_ties = sum(row.count(min(row)) > 1 for iteration in iterations for row in iteration.distances)
    if not tie:
        penalty += n_ties
    elif n_ties == 0:
        penalty += STRUCTURE_PENALTY

    # The last iteration has the same clusters as the previous one.
    clusters = [cluster for iteration in iterations[:-1] for cluster in iteration.clusters]
    n_empty = clusters.count([])
    if not empty_cluster:
        penalty += n_empty
    elif n_empty == 0:
        penalty += STRUCTURE_PENALTY

    # The mean of one point teaches little, so avoid it if there are enough points.
    has_enough_points = len(iterations[0].labels) >= 3 * len(iterations[0].centroids)
    for cluster in clusters:
        if len(cluster) > 1:
            for total in sum_coordinates(cluster):
                # How far the total is from a multiple of the cluster's size.
                penalty += min(total % len(cluster), -total % len(cluster))
        elif cluster and has_enough_points and not empty_cluster:
            penalty += 1
    return penalty


def find_zero_penalty_problem(
    seed: int | str,
    n_points: int,
    n_clusters: int,
    penalty_function: Callable[[list[Iteration]], int],
) -> HandProblem:
    """Return a problem for whose iterations `penalty_function` returns 0."""
    generator = random.Random(str(seed))
    grid_size = compute_max_coordinate(n_points, n_clusters) + 1

    def evaluate_positions(positions: list[Point]) -> int:
        return penalty_function(run_integer_kmeans(positions[:n_points], positions[n_points:]))

    while True:
        positions: list[Point] = []  # The points, and then the initial centroids.
        for _ in range(n_points + n_clusters):
            positions.append(_sample_unused_position(generator, grid_size, positions))
        penalty = evaluate_positions(positions)

        n_without_improvement = 0
        while penalty > 0 and n_without_improvement < MAX_NO_IMPROVEMENT * len(positions):
            candidate = _move_random_position(generator, grid_size, positions)
            new_penalty = evaluate_positions(candidate)
            n_without_improvement = 0 if new_penalty < penalty else n_without_improvement + 1
            if new_penalty <= penalty:
                positions, penalty = candidate, new_penalty

        if penalty == 0:
            return HandProblem(np.array(positions[:n_points]), np.array(positions[n_points:]))


def _move_random_position(
    generator: random.Random, grid_size: int, positions: list[Point]
) -> list[Point]:
    """Move one position by a small offset or, at random, to any free position."""
    index = _sample_integer(generator, len(positions))
    x, y = positions[index]
    dx, dy = MOVE_OFFSETS[_sample_integer(generator, len(MOVE_OFFSETS))]
    position = (x + dx, y + dy)
    is_free = min(position) >= 0 and max(position) < grid_size and position not in positions
    if not is_free or _sample_integer(generator, 4) == 0:
        position = _sample_unused_position(generator, grid_size, positions)
    return [*positions[:index], position, *positions[index + 1 :]]


def _sample_unused_position(
    generator: random.Random, grid_size: int, occupied: list[Point]
) -> Point:
    while True:
        position = (_sample_integer(generator, grid_size), _sample_integer(generator, grid_size))
        if position not in occupied:
            return position


def _sample_integer(generator: random.Random, limit: int) -> int:
    # random() is the one method whose results Python promises never to change.
    return int(generator.random() * limit)
