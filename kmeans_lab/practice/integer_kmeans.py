"""K-means in integer arithmetic, which gives the same results on every platform."""

from collections.abc import Sequence
from dataclasses import dataclass

Point = tuple[int, int]
MAX_ITERATIONS = 4


@dataclass(frozen=True)
class Iteration:
    """One assignment step, and the update that follows it."""

    centroids: list[Point]
    distances: list[list[int]]  # Squared, with a row for each point.
    labels: list[int]
    clusters: list[list[Point]]
    new_centroids: list[Point]


def run_integer_kmeans(
    points: Sequence[Point], initial_centroids: Sequence[Point]
) -> list[Iteration]:
    """Run K-means until no label changes, or for MAX_ITERATIONS iterations.

    Means are rounded down, so this is K-means only where they are integers, as in a HandProblem.
    """
    iterations = [run_iteration(points, list(initial_centroids))]
    while len(iterations) < MAX_ITERATIONS and not has_converged(iterations):
        iterations.append(run_iteration(points, iterations[-1].new_centroids))
    return iterations


def has_converged(iterations: list[Iteration]) -> bool:
    return len(iterations) > 1 and iterations[-1].labels == iterations[-2].labels


def run_iteration(points: Sequence[Point], centroids: list[Point]) -> Iteration:
    distances = [[(x - cx) ** 2 + (y - cy) ** 2 for cx, cy in centroids] for x, y in points]
    labels = [row.index(min(row)) for row in distances]

    clusters: list[list[Point]] = [[] for _ in centroids]
    for point, label in zip(points, labels, strict=True):
        clusters[label].append(point)

    new_centroids = list(centroids)
    for k, cluster in enumerate(clusters):
        if cluster:
            sum_x, sum_y = sum_coordinates(cluster)
            new_centroids[k] = (sum_x // len(cluster), sum_y // len(cluster))
    return Iteration(centroids, distances, labels, clusters, new_centroids)


def sum_coordinates(cluster: list[Point]) -> Point:
    return sum([x for x, _ in cluster]), sum([y for _, y in cluster])
