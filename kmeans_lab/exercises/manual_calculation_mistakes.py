"""Known mistakes with hints for a student who computes by hand, in a pencil task or in Practice.

Each hint describes one entry. In each list, the first mistake that matches is reported.
"""

import numpy as np

from kmeans_lab.by_hand import compute_distance_table
from kmeans_lab.checks.models import Mistake
from kmeans_lab.exercises import assign_clusters as assigning
from kmeans_lab.exercises import update_centroids as updating
from kmeans_lab.exercises.assign_clusters import compute_differences, compute_labels

# The hints for an entry that no known mistake explains.
DISTANCE_ADVICE = "Take the gap in x and the gap in y, square each, and add the squares."
LABEL_ADVICE = "Write the number of the centroid with the smallest squared distance."
CENTROID_ADVICE = "Add this coordinate over the cluster's points, and divide by how many they are."


def replace_hint(mistake: Mistake, hint: str) -> Mistake:
    """Return a copy of `mistake` with another `hint`."""
    return Mistake(mistake.name, hint, *mistake.mutants)


# The mutants of these two take the points and the previous iteration's centroids.
OLD_DISTANCES = Mistake(
    "old-centroids-used",
    "That is the squared distance to where the centroid used to be. "
    "It has moved, so measure to its new place.",
    compute_distance_table,
)
OLD_LABELS = Mistake(
    OLD_DISTANCES.name,
    "That was its cluster before the centroids moved. Compare its new distances.",
    compute_labels,
)

# These mutants return a table of squared distances, from the points p to the centroids c.
NO_SQUARE = Mistake(
    "no-square",
    "It looks as if you added the two gaps, signs and all, and squared neither. "
    "Square each one first: a square is never negative.",
    lambda p, c: compute_differences(p, c).sum(axis=2),
    lambda p, c: -compute_differences(p, c).sum(axis=2),
)
ROOT_TAKEN = Mistake(
    "root-taken",
    "That is the distance itself. Leave out the square root: "
    "the smallest squared distance picks the same centroid, with less work.",
    lambda p, c: np.sqrt(compute_distance_table(p, c)),
)
DISTANCE_MISTAKES = [
    Mistake(
        assigning.MANHATTAN.name,
        "That is how far you would walk along the grid lines, the Manhattan distance. "
        "Square each gap before you add them.",
        lambda p, c: np.abs(compute_differences(p, c)).sum(axis=2),
    ),
    NO_SQUARE,
    Mistake(
        assigning.SUMMED_BEFORE_SQUARING.name,
        "It looks as if you added the gaps and then squared the total. "
        "Square each gap first, and add afterwards.",
        lambda p, c: compute_differences(p, c).sum(axis=2) ** 2,
    ),
    ROOT_TAKEN,
    Mistake(
        assigning.ONE_COLUMN_ONLY.name,
        "That is the square of only one of the gaps. Add the square of the other one too.",
        lambda p, c: compute_differences(p, c)[..., 0] ** 2,
        lambda p, c: compute_differences(p, c)[..., -1] ** 2,
    ),
]

# A label is diagnosed once the distances are right, so no mistake in a distance is listed here.
TIES_TO_LAST = replace_hint(
    assigning.TIES_TO_LAST,
    "This point is equally near to more than one centroid. A tie goes to the lower number.",
)
FARTHEST = replace_hint(
    assigning.FARTHEST,
    "That centroid is the farthest from this point. Look for its smallest squared distance.",
)
COUNTS_FROM_ONE = replace_hint(
    assigning.COUNTS_FROM_ONE, "The clusters are numbered from 0, like their centroids."
)
LABEL_MISTAKES = [TIES_TO_LAST, OLD_LABELS, FARTHEST, COUNTS_FROM_ONE]

CENTROID_MISTAKES = [
    replace_hint(
        updating.EMPTY_MOVED,
        "No point chose this centroid, so there is no mean to take. It stays where it is.",
    ),
    replace_hint(
        updating.DIVIDED_BY_K,
        "It looks as if you divided by K, the number of clusters. "
        "Divide by the number of points in this cluster.",
    ),
    replace_hint(
        updating.OLD_CENTROID_COUNTED,
        "It looks as if you averaged the old centroid in. "
        "A centroid is not one of the points, so take the mean of the points alone.",
    ),
    replace_hint(
        updating.CENTROIDS_UNMOVED,
        "That is where the centroid was before this update. Move it to the mean of its points.",
    ),
    replace_hint(
        updating.MEDIAN_FOR_MEAN,
        "That is the middle value, the median. For the mean, add the values and divide.",
    ),
    replace_hint(
        updating.NOT_DIVIDED,
        "That is the sum. Now divide it by the number of points in this cluster.",
    ),
    replace_hint(
        updating.DIVIDED_BY_ALL,
        "It looks as if you divided by the number of all the points. Count only this cluster's.",
    ),
    replace_hint(
        updating.WRONG_DIVISOR,
        "Your sum may well be right. Count this cluster's points again before you divide.",
    ),
]
