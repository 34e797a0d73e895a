"""The sum of the squared distances from each point to its nearest centroid."""

from functools import partial

import numpy as np
from scipy.spatial.distance import cdist

from kmeans_lab.exercises import Case, Exercise, Mistake
from kmeans_lab.instructor.release import load_solution

compute_inertia = load_solution("compute_inertia")


def generate_inputs(rng):
    def draw_pair(point_count, centroid_count, column_count=2):
        rows = rng.uniform(-9, 9, (point_count + centroid_count, column_count)).round(2)
        return rows[:point_count], rows[point_count:]

    for sizes in [(4, 2), (7, 3), (9, 4), (120, 8)]:
        yield draw_pair(*sizes)
    yield Case("dimensions", *draw_pair(4, 2, 3))
    yield Case("dimensions", *draw_pair(6, 3, 5))
    yield Case("one column", *draw_pair(5, 2, 1))
    yield Case("one cluster", *draw_pair(5, 1))
    yield Case("one point", *draw_pair(1, 3))
    yield Case("square", *draw_pair(3, 3, 3))
    points, centroids = draw_pair(6, 3)
    yield Case("integers", points.astype(int), centroids.astype(int))
    yield Case("integers", points.astype(int), centroids)
    yield Case("integers", points, centroids.astype(int))
    yield Case("duplicates", points[[0, 0, 0, 1, 2, 2]], centroids)
    yield Case("empty", points, np.vstack([centroids[:1] + 100, centroids[1:]]))
    yield Case("zeros", points, points[:3])
    yield Case("ties", np.array([[0.0, 3], [1, 1]]), np.array([[-2.0, 0], [2, 0]]))
    yield Case("tiny", points * 1e-7, centroids * 1e-7)
    yield Case("huge", points * 1e12, centroids * 1e12)
    yield Case("many", *draw_pair(1100, 20))


def compute_squared_distances(points, centroids):
    return cdist(points, centroids, "sqeuclidean")


def sum_squared_distances_to_means(points, centroids):
    labels = compute_squared_distances(points, centroids).argmin(axis=1)
    return sum(points[labels == k].var(axis=0).sum() * (labels == k).sum() for k in set(labels))


def sum_running_minima(points, centroids):
    return np.minimum.accumulate(compute_squared_distances(points, centroids).min(axis=1)).sum()


def sum_squares_with_manhattan_labels(points, centroids):
    labels = cdist(points, centroids, "cityblock").argmin(axis=1)
    return ((points - centroids[labels]) ** 2).sum()


def round_inertia(points, centroids, digits):
    return round(compute_inertia(points, centroids), digits)


mistakes = [
    Mistake(
        "not-squared",
        "You add up distances. Inertia adds up their squares.",
        lambda points, centroids: cdist(points, centroids).min(axis=1).sum(),
    ),
    Mistake(
        "mean-for-sum",
        "This is a mean. Inertia is a sum over the points.",
        lambda points, centroids: compute_inertia(points, centroids) / len(points),
        lambda points, centroids: compute_inertia(points, centroids) / points.size,
    ),
    Mistake(
        "square-of-sum",
        "You square the total. Square each point's distance, and then add.",
        lambda points, centroids: cdist(points, centroids).min(axis=1).sum() ** 2,
    ),
    Mistake(
        "root-of-sum",
        "You take a square root at the end. Inertia stays in squared units.",
        lambda points, centroids: compute_inertia(points, centroids) ** 0.5,
    ),
    Mistake(
        "squared-twice",
        "You square distances that are squared already.",
        lambda points, centroids: (
            compute_squared_distances(points, centroids).min(axis=1) ** 2
        ).sum(),
    ),
    Mistake(
        "every-centroid",
        "You count each point's distance to every centroid. Only its nearest one counts.",
        lambda points, centroids: compute_squared_distances(points, centroids).sum(),
    ),
    Mistake(
        "farthest-centroid",
        "You use each point's farthest centroid, not its nearest.",
        lambda points, centroids: compute_squared_distances(points, centroids).max(axis=1).sum(),
    ),
    Mistake(
        "minimum-over-points",
        "You find the nearest point to each centroid. Take the minimum along the other axis, so "
        "that there is one number for each point.",
        lambda points, centroids: compute_squared_distances(points, centroids).min(axis=0).sum(),
    ),
    Mistake(
        "not-euclidean",
        "This is not the Euclidean distance. Square each coordinate's difference, and then add.",
        lambda points, centroids: (cdist(points, centroids, "cityblock").min(axis=1) ** 2).sum(),
        lambda points, centroids: cdist(points, centroids, "cityblock").min(axis=1).sum(),
        lambda points, centroids: (
            (np.subtract.outer(points.sum(1), centroids.sum(1)) ** 2).min(1).sum()
        ),
    ),
    Mistake(
        "centroids-moved",
        "You measure to the clusters' means. Measure to `centroids` as they are given.",
        sum_squared_distances_to_means,
    ),
    Mistake(
        "minimum-not-reset",
        "The smallest distance carries over from one point to the next. Start afresh for each.",
        sum_running_minima,
    ),
    Mistake(
        "minimum-per-coordinate",
        "You take the minimum for each coordinate by itself, which mixes centroids. Add over the "
        "coordinates first, and then take the minimum.",
        lambda points, centroids: ((points[:, np.newaxis] - centroids) ** 2).min(axis=1).sum(),
    ),
    Mistake(
        "nearest-not-euclidean",
        "You choose the nearest centroid by absolute differences. Choose it by squared ones too.",
        sum_squares_with_manhattan_labels,
    ),
    Mistake(
        "result-rounded",
        "Your result is rounded. Return it as it is, and round only when you print.",
        *(partial(round_inertia, digits=digits) for digits in range(4)),
    ),
]
EXERCISE = Exercise(
    "compute_inertia", solution=compute_inertia, inputs=generate_inputs, mistakes=mistakes
)
