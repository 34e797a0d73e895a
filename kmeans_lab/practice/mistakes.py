"""The known pencil mistakes, applied to the fields of a worked solution."""

from dataclasses import dataclass

import numpy as np

from kmeans_lab.exercises import Mistake
from kmeans_lab.exercises.manual_calculation_mistakes import (
    CENTROID_MISTAKES,
    DISTANCE_MISTAKES,
    LABEL_MISTAKES,
    OLD_DISTANCES,
    OLD_LABELS,
)
from kmeans_lab.practice.solution import FieldKind, Solution

TITLES = {
    "old-centroids-used": "old centroids",
    "manhattan": "Manhattan",
    "no-square": "no square",
    "summed-before-squaring": "added, then squared",
    "root-taken": "root taken",
    "one-column": "one gap only",
    "ties-to-last": "tie to the higher number",
    "farthest": "farthest",
    "counts-from-one": "counted from 1",
    "empty-moved": "empty cluster moved",
    "divided-by-k": "divided by K",
    "old-centroid-counted": "old centroid averaged in",
    "centroids-unmoved": "not moved",
    "median-for-mean": "median",
    "not-divided": "not divided",
    "divided-by-all": "divided by n",
    "wrong-divisor": "miscounted",
}


@dataclass(frozen=True, eq=False)
class FieldMistake:
    """A known mistake in one kind of field, with a title for the answer key."""

    kind: FieldKind
    mistake: Mistake
    title: str

    def compute_mutant_tables(self, solution: Solution, iteration_index: int) -> list[np.ndarray]:
        """Return each mutant's values for the fields of this kind in one iteration."""
        iteration = solution.iterations[iteration_index]
        points, centroids = np.array(solution.points, float), np.array(iteration.centroids, float)
        mutants = self.mistake.mutants

        if self.mistake in (OLD_DISTANCES, OLD_LABELS):
            if iteration_index == 0:
                return []
            centroids = np.array(solution.iterations[iteration_index - 1].centroids, float)
        if self.kind is FieldKind.CENTROID:
            with np.errstate(all="ignore"):  # A wrong divisor can be zero.
                return [mutant(points, np.array(iteration.labels), centroids) for mutant in mutants]
        return [mutant(points, centroids) for mutant in mutants]


FIELD_MISTAKES = [
    FieldMistake(kind, mistake, TITLES[mistake.name])
    for kind, mistakes in (
        (FieldKind.DISTANCE, [OLD_DISTANCES, *DISTANCE_MISTAKES]),
        (FieldKind.CLUSTER, LABEL_MISTAKES),
        (FieldKind.CENTROID, CENTROID_MISTAKES),
    )
    for mistake in mistakes
]
