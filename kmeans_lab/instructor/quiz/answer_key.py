"""The answers that each common mistake would give, which the answer key lists."""

import numpy as np

from kmeans_lab.practice.mistakes import FIELD_MISTAKES
from kmeans_lab.practice.solution import FieldKind, Solution

DISTANCE_HEADING = "Q1, point A:"
CENTROID_HEADING = "Q2:"
CLUSTER_HEADING = "Q3:"
COMMON_MISTAKES = {
    "manhattan",
    "no-square",
    "summed-before-squaring",
    "root-taken",
    "old-centroid-counted",
    "divided-by-k",
    "divided-by-all",
    "old-centroids-used",
}


def compute_mistake_answers(solution: Solution) -> dict[str, dict[str, str]]:
    """Return answers by question and by mistake, for the first question that each one affects."""
    answers: dict[str, dict[str, str]] = {
        DISTANCE_HEADING: {},
        CENTROID_HEADING: {},
        CLUSTER_HEADING: {},
    }
    for field_mistake in FIELD_MISTAKES:
        tables = field_mistake.compute_mutant_tables(
            solution, 1 if field_mistake.kind is FieldKind.CLUSTER else 0
        )
        if field_mistake.mistake.name not in COMMON_MISTAKES or not tables:
            continue
        table = tables[0]
        if field_mistake.kind is FieldKind.DISTANCE:
            answers[DISTANCE_HEADING][field_mistake.title] = _format_row(table[0])
        elif field_mistake.kind is FieldKind.CENTROID:
            answers[CENTROID_HEADING][field_mistake.title] = " ".join(
                f"({_format_row(row)})" for row in table
            )
        else:
            answers[CLUSTER_HEADING][field_mistake.title] = " ".join(str(label) for label in table)
    return answers


def has_distinct_mistake_answers(solution: Solution) -> bool:
    """Return whether point A's distances differ for every mistake and the correct answer."""
    expected = _format_row(np.array(solution.iterations[0].distances[0]))
    rows = [expected, *compute_mistake_answers(solution)[DISTANCE_HEADING].values()]
    return len(set(rows)) == len(rows)


def _format_row(row: np.ndarray) -> str:
    return ", ".join(f"{round(value, 2) + 0:g}".replace("-", "−") for value in row.tolist())
