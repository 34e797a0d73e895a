"""The mean silhouette of a clustering."""

from functools import partial

import numpy as np
from scipy.spatial.distance import cdist

from kmeans_lab.exercises import Case, Exercise, Mistake
from kmeans_lab.instructor.release import load_solution


def generate_inputs(rng):
    def sample_clusters(sizes, column_count=2, separation=4):
        labels = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
        centres = rng.normal(0, separation, (len(sizes), column_count))
        # Eighths are exact in binary, so every way to compute a distance gives the same one.
        return (8 * rng.normal(centres[labels], 3)).round() / 8, labels

    yield sample_clusters([2, 3])
    yield sample_clusters([2, 3, 4])
    yield sample_clusters([3, 9, 5, 4], column_count=3)
    yield sample_clusters([18, 4, 12, 2, 9], separation=1)
    yield Case("alone", *sample_clusters([3, 1, 4]))
    yield Case("alone", *sample_clusters([1, 4]))
    points, labels = sample_clusters([3, 2, 4])
    yield Case("label gaps", points, labels + 1)
    yield Case("label gaps", points, np.array([7, 0, 3])[labels])
    yield Case("duplicates", np.vstack([points, points[:4]]), np.append(labels, labels[:4]))
    yield Case("zero over zero", points[[0, 0, 0, 0, 1, 2]], np.array([0, 0, 1, 1, 2, 2]))
    yield Case("integers", (8 * points).astype(int), labels)
    yield Case("one column", *sample_clusters([3, 4], column_count=1))
    yield Case("dimensions", *sample_clusters([3, 4, 2], column_count=13))
    yield Case("tiny", points * 2.0**-30, labels)
    yield Case("huge", points * 2.0**40, labels)


def compute_silhouette_with_variant(
    points,
    labels,
    *,
    metric="euclidean",
    find_a=lambda own: own.sum() / (len(own) - 1),
    find_b=lambda others: min(distances.mean() for distances in others),
    combine=lambda a, b: (b - a) / max(a, b),
    score_alone=0.0,
    average=lambda scores, labels: np.nanmean(scores),
):
    """Compute the mean silhouette with any of its steps replaced."""
    scores = []
    for row, label in zip(cdist(points, points, metric), labels, strict=True):
        own, others = row[labels == label], [row[labels == k] for k in set(labels) - {label}]
        scores.append(combine(find_a(own), find_b(others)) if len(own) > 1 else score_alone)
    return average(np.array(scores), labels)


def create_mutant(**steps):
    return partial(compute_silhouette_with_variant, **steps)


def compute_centroid_silhouette(points, labels):
    names, indices = np.unique(labels, return_inverse=True)
    distances = cdist(points, [points[labels == k].mean(axis=0) for k in names])
    is_own = indices[:, np.newaxis] == np.arange(len(names))
    a, b = distances[is_own], np.where(is_own, np.inf, distances).min(axis=1)
    return np.mean((b - a) / np.maximum(a, b))


def compute_nearest_centroid_silhouette(points, labels):
    names = np.unique(labels)
    to_centroids = cdist(points, [points[labels == k].mean(axis=0) for k in names])
    neighbours = names[np.where(labels[:, np.newaxis] == names, np.inf, to_centroids).argmin(1)]
    distances, is_own = cdist(points, points), labels[:, np.newaxis] == labels
    a = (distances * is_own).sum(axis=1) / (is_own.sum(axis=1) - 1)
    b = np.average(distances, axis=1, weights=neighbours[:, np.newaxis] == labels)
    return np.nan_to_num((b - a) / np.maximum(a, b)).mean()


def average_cluster_scores(scores, labels):
    return np.mean([scores[labels == k].mean() for k in set(labels)])


mistakes = [
    Mistake(
        "own-distance-counted",
        "Your `a` counts the point's distance to itself. In a cluster of m points, divide by m - 1.",
        create_mutant(find_a=np.mean),
    ),
    Mistake(
        "other-clusters-pooled",
        "Your `b` mixes all the other clusters. Take the mean distance to each one by itself, and "
        "keep the smallest.",
        create_mutant(find_b=lambda others: np.concatenate(others).mean()),
        create_mutant(find_b=lambda others: np.mean([row.mean() for row in others])),
    ),
    Mistake(
        "farthest-cluster",
        "Your `b` comes from the farthest other cluster. It should come from the nearest.",
        create_mutant(find_b=lambda others: max(row.mean() for row in others)),
    ),
    Mistake(
        "nearest-point",
        "Your `b` is the distance to a single point. It is a mean over a whole cluster.",
        create_mutant(find_b=lambda others: np.concatenate(others).min()),
    ),
    Mistake(
        "squared-distances",
        "You use squared distances. The silhouette uses the distances themselves.",
        create_mutant(metric="sqeuclidean"),
    ),
    Mistake(
        "not-euclidean",
        "This is not the Euclidean distance. Square the differences, add them, and take the root.",
        create_mutant(metric="cityblock"),
    ),
    Mistake(
        "sign-reversed",
        "The sign is reversed. A well-placed point has b larger than a, and a positive score.",
        create_mutant(combine=lambda a, b: (a - b) / max(a, b)),
    ),
    Mistake(
        "wrong-denominator",
        "Your `b` - a is right. Divide it by the larger of that point's a and b.",
        create_mutant(combine=lambda a, b: (b - a) / b),
        create_mutant(combine=lambda a, b: (b - a) / a),
        create_mutant(combine=lambda a, b: (b - a) / (a + b)),
        create_mutant(combine=lambda a, b: (b - a) / min(a, b)),
        create_mutant(combine=lambda a, b: b - a),
    ),
    Mistake(
        "distance-to-centroids",
        "You measure to the centroids. a and b are means of the distances to the points.",
        compute_centroid_silhouette,
    ),
    Mistake(
        "neighbour-by-centroid",
        "You choose the other cluster by its centroid. Choose the one whose points are nearest on "
        "average, which is not always the same.",
        compute_nearest_centroid_silhouette,
    ),
    Mistake(
        "mean-of-clusters",
        "You average the clusters' means. Average over the points, so that each counts equally.",
        create_mutant(average=average_cluster_scores),
    ),
    Mistake(
        "not-averaged",
        "Each point's silhouette is right. Return their mean, as one number.",
        create_mutant(average=lambda scores, labels: scores),
        create_mutant(average=lambda scores, labels: scores.sum()),
        create_mutant(average=lambda scores, labels: np.median(scores)),
    ),
    Mistake(
        "lone-point-scores-one",
        "A point that is alone in its cluster scores 1 in your result. It is its silhouette that "
        "must be 0, not its a.",
        create_mutant(score_alone=1.0),
    ),
    Mistake(
        "lone-point-skipped",
        "You leave out a point that is alone in its cluster. It scores 0, and counts in the mean.",
        create_mutant(score_alone=np.nan),
    ),
    Mistake(
        "lone-point",
        "It fails when a point is alone in its cluster. That point has no a, and scores 0. Its "
        "cluster still counts for the other points' b.",
        topics=["alone"],
    ),
    Mistake(
        "zero-over-zero",
        "It fails when a and b are both 0, because two clusters lie on one spot. Such a point "
        "scores 0, and counts in the mean.",
        topics=["zero over zero"],
    ),
    Mistake(
        "labels-as-indices",
        "It fails when the labels are not 0, 1, 2 and so on. Go over np.unique(labels).",
        topics=["label gaps"],
    ),
    Mistake(
        "zero-distance-dropped",
        "It fails when two points coincide. Leave out the point itself by its index: a distance "
        "of 0 to another point counts.",
        topics=["duplicates"],
    ),
]
EXERCISE = Exercise(
    "compute_silhouette",
    solution=load_solution("compute_silhouette"),
    inputs=generate_inputs,
    mistakes=mistakes,
    forbidden_functions=["sklearn.metrics.silhouette_score", "sklearn.metrics.silhouette_samples"],
)
