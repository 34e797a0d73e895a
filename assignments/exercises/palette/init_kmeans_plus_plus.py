"""k-means++ seeding, compared with the solution by its distribution over many seeds."""

from functools import partial

import numpy as np
from scipy.spatial.distance import cdist

from kmeans_lab.checks import Property
from kmeans_lab.exercises import Case, Exercise, Mistake
from kmeans_lab.instructor.release import load_solution


def generate_inputs(rng):
    def shuffle_and_shift_points(rows):
        return rng.permutation(np.array(rows, dtype=float)) + rng.integers(-5, 6, len(rows[0]))

    def sample_distinct_rows(row_count, column_count):
        return rng.permutation(row_count * column_count).reshape(row_count, column_count)

    # Each basic case is shaped so that some mistakes change a probability by 0.2 or more.
    yield shuffle_and_shift_points([[0, 0], [0, 4], [4, 0], [4, 4]]), 3
    yield shuffle_and_shift_points([[0, 0], [2, 0], [20, 0], [22, 0], [11, 4]]), 3
    yield shuffle_and_shift_points([*([x, y] for x in range(4) for y in range(3)), [13, 1]]), 2
    yield shuffle_and_shift_points([*([x, 0, 0] for x in range(8)), [10, 6, 7]]), 2
    yield Case("one cluster", sample_distinct_rows(3, 2) / 4, 1)
    yield Case("one column", sample_distinct_rows(5, 1) / 4, 3)
    yield Case("dimensions", sample_distinct_rows(6, 5) / 4, 3)
    yield Case("integers", sample_distinct_rows(6, 2), 3)
    yield Case("every row", sample_distinct_rows(5, 2) / 4, 5)
    yield Case("duplicates", shuffle_and_shift_points([[0, 0]] * 30 + [[3, 1], [1, 4]]), 3)
    yield Case("tiny", sample_distinct_rows(6, 2) * 2.0**-40, 4)
    yield Case("huge", shuffle_and_shift_points([[0, 0], [1, 0], [90, 0], [91, 0]]) * 2.0**30, 2)
    yield Case("many", sample_distinct_rows(40, 3) / 4, 8)


def is_table_of_centroids(result, points, n_clusters):
    return np.shape(result) == (n_clusters, points.shape[1])


def has_only_data_rows(result, points, n_clusters):
    return np.isclose(result[:, np.newaxis], points, rtol=1e-9, atol=0).all(axis=2).any(axis=1)


def has_distinct_rows(result, points, n_clusters):
    return len(set(map(tuple, result.tolist()))) == n_clusters


def sample_weighted_rows(rng, weights):
    totals = np.cumsum(weights)
    return int(totals.searchsorted(rng.random() * totals[-1], side="right"))


def sample_rows_with_variant(
    points,
    n_clusters,
    seed,
    *,
    draw_first=lambda rng, row_count: rng.integers(row_count),
    weigh=lambda distances: distances.min(axis=0) ** 2,
    sample_next_row=sample_weighted_rows,
    metric="euclidean",
    exclude_chosen=False,
    reorder=list,
):
    """Run k-means++ with any of its steps replaced. `weigh` gets a row for each chosen point."""
    rng, distances = np.random.default_rng(seed), cdist(points, points, metric)
    indices = [draw_first(rng, len(points))]
    while len(indices) < n_clusters:
        weights = weigh(distances[indices])
        if exclude_chosen:
            weights[indices] = 0
        indices.append(sample_next_row(rng, weights))
    return points[reorder(indices)]


def create_mutant(**steps):
    return partial(sample_rows_with_variant, **steps)


def create_weight_mutants(weigh):
    """Return the mutants of `weigh` that can and that cannot draw a row twice."""
    return create_mutant(weigh=weigh), create_mutant(weigh=weigh, exclude_chosen=True)


def sample_rows_greedily(points, n_clusters, seed):
    rng, squares = np.random.default_rng(seed), cdist(points, points, "sqeuclidean")
    indices = [rng.integers(len(points))]
    while len(indices) < n_clusters:
        weights = squares[indices].min(axis=0)
        candidates = [
            sample_weighted_rows(rng, weights) for _ in range(2 + int(np.log(n_clusters)))
        ]
        indices.append(min(candidates, key=lambda i: np.minimum(weights, squares[i]).sum()))
    return points[indices]


def sample_rows_with_new_generators(points, n_clusters, seed):
    def sample_next_row(rng, weights):
        return sample_weighted_rows(np.random.default_rng(seed), weights)

    return sample_rows_with_variant(points, n_clusters, seed, sample_next_row=sample_next_row)


def sample_rows_with_origin(points, n_clusters, seed):
    squares = (points**2).sum(axis=1)
    return sample_rows_with_variant(
        points, n_clusters, seed, weigh=lambda rows: np.minimum(rows.min(axis=0) ** 2, squares)
    )


properties = [
    Property(
        "not-k-rows",
        "Return an array of shape (n_clusters, d): the chosen rows themselves, not their indices. "
        "The first draw counts as one of them.",
        is_table_of_centroids,
    ),
    Property(
        "not-data-rows",
        "A centroid in your result is not a row of `points`. k-means++ only picks rows: it does "
        "not average, round or make up any.",
        has_only_data_rows,
    ),
    Property(
        "row-drawn-twice",
        "The same point was drawn twice. Its distance to the nearest chosen row is 0, so its "
        "chance should be 0. Are the weights renewed after each draw, from all the chosen rows?",
        has_distinct_rows,
    ),
]
mistakes = [
    Mistake(
        "unsquared-weights",
        "Your chances follow the distances. They should follow the squared distances.",
        create_mutant(weigh=lambda distances: distances.min(axis=0)),
    ),
    Mistake(
        "squared-twice",
        "Far points are drawn too often. Do you square a distance that is squared already?",
        create_mutant(weigh=lambda distances: distances.min(axis=0) ** 4),
    ),
    Mistake(
        "fixed-first-row",
        "Your first centroid is the same for every seed. Draw it at random from all the rows.",
        create_mutant(draw_first=lambda rng, row_count: 0),
        create_mutant(draw_first=lambda rng, row_count: row_count - 1),
    ),
    Mistake(
        "first-draw-range",
        "One row is never drawn first. Check both ends of the range: rng.integers(n) gives 0 to "
        "n - 1.",
        create_mutant(draw_first=lambda rng, row_count: rng.integers(row_count - 1)),
        create_mutant(draw_first=lambda rng, row_count: rng.integers(1, row_count)),
    ),
    Mistake(
        "always-farthest",
        "You always take the farthest point. k-means++ draws at random: a far point is only "
        "more likely.",
        create_mutant(sample_next_row=lambda rng, weights: weights.argmax()),
    ),
    Mistake(
        "uniform-draws",
        "Near and far points are equally likely in your draws. Give the draw its chances, as in "
        "rng.choice(n, p=chances).",
        *create_weight_mutants(lambda distances: np.ones(distances.shape[1])),
    ),
    Mistake(
        "last-centroid-only",
        "You measure the distance to the latest centroid only. Use each point's nearest among "
        "all that are chosen so far.",
        *create_weight_mutants(lambda distances: distances[-1] ** 2),
    ),
    Mistake(
        "stale-weights",
        "Your weights come from the first centroid only. Work them out again after every draw.",
        *create_weight_mutants(lambda distances: distances[0] ** 2),
    ),
    Mistake(
        "not-nearest-centroid",
        "Your weights take in centroids other than the nearest, as a sum, a mean or a maximum "
        "does. A point's weight is the smallest of its squared distances.",
        *create_weight_mutants(lambda distances: (distances**2).sum(axis=0)),
        *create_weight_mutants(lambda distances: distances.max(axis=0) ** 2),
    ),
    Mistake(
        "unfilled-rows-counted",
        "Points near the origin are drawn too rarely. Do the rows of zeros that you have not "
        "filled in yet count as centroids?",
        sample_rows_with_origin,
    ),
    Mistake(
        "manhattan-weights",
        "You add up the coordinates' differences before you square. Square each one first.",
        create_mutant(metric="cityblock"),
    ),
    Mistake(
        "rows-reordered",
        "The rows come back in the order of `points`. Keep the order in which they were drawn: "
        "a set, a mask or a sort loses it.",
        create_mutant(reorder=sorted),
    ),
    Mistake(
        "best-of-several",
        "You seem to draw several candidates and keep the best, as scikit-learn does. Here, each "
        "centroid is a single draw.",
        sample_rows_greedily,
    ),
    Mistake(
        "generator-restarted",
        "Your draws are not independent of each other. Make the generator once, before the loop: "
        "seeding it again repeats the same random number.",
        sample_rows_with_new_generators,
    ),
    Mistake(
        "every-row-needed",
        "It fails when n_clusters equals the number of rows. After the last draw every weight is "
        "0: do you still divide by their sum?",
        topics=["every row"],
    ),
]
EXERCISE = Exercise(
    "init_kmeans_plus_plus",
    solution=load_solution("init_kmeans_plus_plus"),
    inputs=generate_inputs,
    compare="distribution",
    properties=properties,
    mistakes=mistakes,
    forbidden_functions=["sklearn.cluster.kmeans_plusplus"],
)
