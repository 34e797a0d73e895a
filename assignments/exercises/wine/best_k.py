"""The silhouette of each of the student's clusterings, and the K that it selects."""

import numpy as np
from sklearn.metrics import silhouette_score

from kmeans_lab.checks import Property, VariableExercise


def has_every_k(silhouette_by_k):
    return silhouette_by_k.keys() == set(range(2, 9))


def has_matching_silhouettes(silhouette_by_k, labels_by_k, scaled):
    return all(
        np.isclose(value, silhouette_score(scaled, labels_by_k[k]), atol=0.001).all()
        for k, value in silhouette_by_k.items()
    )


def has_highest_silhouette(best_k, silhouette_by_k):
    return silhouette_by_k[best_k] == max(silhouette_by_k.values())


properties = [
    Property(
        "silhouette-range",
        "`silhouette_by_k` must be a dictionary whose keys are 2 to 8. With K = 1 there is no "
        "other cluster, and so no b.",
        has_every_k,
    ),
    Property(
        "silhouette-mismatch",
        "A value is not the silhouette of its clustering. Does `compute_silhouette` pass its "
        "checks? If so, measure in `scaled`, with the labels in `labels_by_k[k]`.",
        has_matching_silhouettes,
    ),
    Property(
        "not-highest-silhouette",
        "`best_k` must be the K whose silhouette is highest: a key of the dictionary, not a "
        "position in it or a score.",
        has_highest_silhouette,
    ),
]
EXERCISE = VariableExercise("best_k", properties)
