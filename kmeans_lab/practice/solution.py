"""A problem's worked solution: every number to be found, and the arithmetic that gives it."""

from dataclasses import dataclass
from enum import StrEnum
from string import ascii_uppercase as POINT_NAMES

from kmeans_lab.practice.integer_kmeans import Point, run_integer_kmeans
from kmeans_lab.practice.problems import HandProblem, compute_max_coordinate


class FieldKind(StrEnum):
    DISTANCE = "distance"
    CLUSTER = "cluster"
    CHANGES = "changes"
    CENTROID = "centroid"


@dataclass(frozen=True)
class AnswerField:
    """One number to fill in. `index` is its index in the iteration's table of that kind."""

    kind: FieldKind
    iteration_index: int
    index: tuple[int, ...]
    question: str
    answer: int
    explanation: str

    @property
    def name(self) -> str:
        return "-".join(str(part) for part in (self.kind, self.iteration_index, *self.index))


class Solution:
    """The iterations of a problem, and the answer fields of each."""

    def __init__(self, problem: HandProblem) -> None:
        self.points: list[Point] = [(x, y) for x, y in problem.points.tolist()]
        self.initial_centroids: list[Point] = [(x, y) for x, y in problem.centroids.tolist()]
        self.point_names = POINT_NAMES[: len(self.points)]
        self.max_coordinate = compute_max_coordinate(len(self.points), len(self.initial_centroids))
        self.iterations = run_integer_kmeans(self.points, self.initial_centroids)
        self.inertia = sum(min(row) for row in self.iterations[-1].distances)

    def build_distance_field(self, iteration_index: int, i: int, k: int) -> AnswerField:
        iteration = self.iterations[iteration_index]
        (x, y), (cx, cy) = self.points[i], iteration.centroids[k]
        answer = iteration.distances[i][k]
        question = f"Squared distance from {self.point_names[i]} to centroid {k}"
        explanation = (
            f"({x} − {cx})² + ({y} − {cy})² = {(x - cx) ** 2} + {(y - cy) ** 2} = {answer}"
        )
        return AnswerField(
            FieldKind.DISTANCE, iteration_index, (i, k), question, answer, explanation
        )

    def build_cluster_field(self, iteration_index: int, i: int) -> AnswerField:
        iteration = self.iterations[iteration_index]
        row, answer = iteration.distances[i], iteration.labels[i]
        if row.count(min(row)) > 1:
            explanation = (
                f"There is a tie at {min(row)}, and the lower number wins: cluster {answer}"
            )
        else:
            explanation = f"The smallest squared distance is {min(row)}, so cluster {answer}"
        return AnswerField(
            FieldKind.CLUSTER,
            iteration_index,
            (i,),
            f"Cluster of {self.point_names[i]}",
            answer,
            explanation,
        )

    def build_changes_field(self, iteration_index: int) -> AnswerField:
        reassigned = self.list_reassigned_points(iteration_index)
        explanation = f"{', '.join(reassigned) or 'No point'} changed cluster, so {len(reassigned)}"
        question = "How many points changed cluster?"
        return AnswerField(
            FieldKind.CHANGES, iteration_index, (), question, len(reassigned), explanation
        )

    def build_centroid_field(self, iteration_index: int, k: int, axis: int) -> AnswerField:
        iteration = self.iterations[iteration_index]
        answer = iteration.new_centroids[k][axis]
        values = [str(point[axis]) for point in iteration.clusters[k]]
        if values:
            explanation = f"({' + '.join(values)}) / {len(values)} = {answer}"
        else:
            explanation = f"No points, so it stays at {answer}"
        question = f"New {'xy'[axis]} of centroid {k}"
        return AnswerField(
            FieldKind.CENTROID, iteration_index, (k, axis), question, answer, explanation
        )

    def list_reassigned_points(self, iteration_index: int) -> list[str]:
        """Return the names of the points whose label differs from the previous iteration's."""
        previous, current = (
            self.iterations[iteration_index - 1].labels,
            self.iterations[iteration_index].labels,
        )
        return [name for i, name in enumerate(self.point_names) if previous[i] != current[i]]

    def list_cluster_members(self, iteration_index: int, k: int) -> list[str]:
        labels = self.iterations[iteration_index].labels
        return [name for i, name in enumerate(self.point_names) if labels[i] == k]

    def build_stages(self) -> list[list[AnswerField]]:
        """Return the fields of each stage, in order: assign, update, ..., assign."""
        clusters = range(len(self.initial_centroids))
        stages = []
        for iteration_index in range(len(self.iterations)):
            assignment = []
            for i in range(len(self.points)):
                assignment += [self.build_distance_field(iteration_index, i, k) for k in clusters]
                assignment.append(self.build_cluster_field(iteration_index, i))
            if iteration_index > 0:
                assignment.append(self.build_changes_field(iteration_index))
            update = [
                self.build_centroid_field(iteration_index, k, axis)
                for k in clusters
                for axis in (0, 1)
            ]
            stages += [assignment, update]
        return stages[:-1]  # No update follows the last assignment.
