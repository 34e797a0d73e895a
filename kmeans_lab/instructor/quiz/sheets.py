"""Generate the problems of a quiz, all of equal difficulty."""

from itertools import count

from kmeans_lab.instructor.quiz.answer_key import has_distinct_mistake_answers
from kmeans_lab.practice.integer_kmeans import Iteration
from kmeans_lab.practice.problems import (
    STRUCTURE_PENALTY,
    compute_penalty,
    find_zero_penalty_problem,
)
from kmeans_lab.practice.solution import Solution

N_POINTS, N_CLUSTERS = 6, 2
DISTANCE_SUM_RANGE = range(450, 651)  # Of the squared distances in the first two iterations.


def generate_sheets(seed: int, copies: int) -> list[Solution]:
    """Return `copies` distinct problems. With the same `seed`, a longer list extends a shorter."""
    sheets: list[Solution] = []
    used_point_sets = set()
    attempt_numbers = count()
    while len(sheets) < copies:
        problem = find_zero_penalty_problem(
            f"quiz {seed} {next(attempt_numbers)}", N_POINTS, N_CLUSTERS, _compute_quiz_penalty
        )
        sheet = Solution(problem)
        is_new = frozenset(sheet.points) not in used_point_sets
        # Few inertias are possible, and sheets that follow each other go to neighbours.
        repeats_previous_inertia = bool(sheets) and sheets[-1].inertia == sheet.inertia
        if is_new and not repeats_previous_inertia and has_distinct_mistake_answers(sheet):
            sheets.append(sheet)
            used_point_sets.add(frozenset(sheet.points))
    return sheets


def _compute_quiz_penalty(iterations: list[Iteration]) -> int:
    """Return 0 if two clusters of three swap a point, and the next iteration changes nothing."""
    first, second = iterations[:2]
    n_changed = sum(a != b for a, b in zip(first.labels, second.labels, strict=True))
    structure_error = (
        abs(len(iterations) - 3)
        + abs(first.labels.count(0) - 3)
        + abs(second.labels.count(0) - 3)
        + abs(n_changed - 2)
    )
    penalty = compute_penalty(iterations) + STRUCTURE_PENALTY * structure_error
    penalty += sum(old == new for old, new in zip(first.centroids, second.centroids, strict=True))
    penalty += sum(map(sum, first.distances + second.distances)) not in DISTANCE_SUM_RANGE
    return penalty
