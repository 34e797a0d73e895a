"""A clustering of the scaled wines for each K, with its inertia."""

import numpy as np

from kmeans_lab.checks import Property, VariableExercise

# The lowest inertia in 1,000 restarts, for K = 1 to 8.
LOWEST_INERTIAS = [2314, 1659, 1278, 1175, 1101, 1039, 978, 927]
TOLERANCE = 1.1  # The best of 10 restarts is usually within 3%.


def has_every_k(labels_by_k, inertia_by_k):
    return labels_by_k.keys() == inertia_by_k.keys() == set(range(1, 9))


def has_k_clusters(labels_by_k, scaled):
    return all(
        np.shape(labels) == (len(scaled),) and len(set(labels)) == k
        for k, labels in labels_by_k.items()
    )


def sum_cluster_variances(points, labels):
    return sum(points[labels == k].var(axis=0).sum() * (labels == k).sum() for k in set(labels))


def has_low_inertia_clusters(labels_by_k, scaled):
    return all(
        sum_cluster_variances(scaled, labels_by_k[k]) <= TOLERANCE * lowest
        for k, lowest in enumerate(LOWEST_INERTIAS, start=1)
    )


def has_matching_inertias(labels_by_k, inertia_by_k, scaled):
    return all(
        np.isclose(inertia_by_k[k], sum_cluster_variances(scaled, labels), rtol=0.01).all()
        for k, labels in labels_by_k.items()
    )


properties = [
    Property(
        "k-range",
        "Both variables must be dictionaries whose keys are 1 to 8. range stops before its end.",
        has_every_k,
    ),
    Property(
        "not-k-clusters",
        "`labels_by_k[k]` must hold one label for each wine, in k clusters. Is n_clusters set to "
        "k, and do you store `.labels_`?",
        has_k_clusters,
    ),
    Property(
        "loose-clusters",
        "These clusters are not tight in the scaled data. Did you fit to `scaled`, with n_init=10?",
        has_low_inertia_clusters,
    ),
    Property(
        "inertia-mismatch",
        "An inertia does not belong to its labels. Store `.inertia_` of the same fitted model.",
        has_matching_inertias,
    ),
]
EXERCISE = VariableExercise("inertia_by_k", properties)
