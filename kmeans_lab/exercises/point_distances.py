"""The squared distances from one of the blobs' points to the starting centroids."""

import numpy as np

from kmeans_lab.by_hand import squared_distances
from kmeans_lab.checks.models import BASIC, Case, CaseResult, find_matching_mistake, is_same_value
from kmeans_lab.checks.variables import IncorrectAnswer, SubmittedVariables, VariableCheck
from kmeans_lab.exercises.manual_calculation_mistakes import DISTANCE_MISTAKES, FARTHEST
from kmeans_lab.exercises.predefined_variables import (
    add_given_variable_diagnosis,
    iter_blobs_errors,
)


def evaluate_point_distances(answer: SubmittedVariables) -> None:
    from kmeans_lab.datasets import example

    blobs = example("blobs")
    sums, expected = (
        answer.read_array("sums", (3,)),
        squared_distances(blobs.points[20], blobs.start),
    )
    if not np.allclose(sums, expected, rtol=1e-4):
        case = Case(BASIC, blobs.points[20:21], blobs.start)
        case_result = CaseResult(case, {"value": [sums.tolist()]}, passed=False)
        raise IncorrectAnswer(
            find_matching_mistake(DISTANCE_MISTAKES, [case_result], is_same_value),
            "`sums` is not the squared distance from X[20] to each row of `start`.",
        )
    winner = answer.read_array("winner")
    if winner != expected.argmin():
        mistake = FARTHEST if winner == expected.argmax() else None
        raise IncorrectAnswer(mistake, "`winner` is not the index of the smallest sum.")


VARIABLE_CHECKS = [
    add_given_variable_diagnosis(
        iter_blobs_errors, VariableCheck("one point", evaluate_point_distances)
    )
]
