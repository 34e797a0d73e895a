"""Identify the mistake behind a failure, where the case results support one."""

import numpy as np

from kmeans_lab.checks import common_mistakes as common
from kmeans_lab.checks.execution import is_timeout, to_float_array
from kmeans_lab.checks.models import (
    BASIC,
    CaseResult,
    Exercise,
    FailureAnalysis,
    Mistake,
    find_matching_mistake,
)


def diagnose_failure(exercise: Exercise, analysis: FailureAnalysis) -> Mistake | None:
    """Return the mistake behind the first failure in `analysis`, by the strongest evidence."""
    timed_out = is_timeout(analysis.first_failure.call_result)
    with np.errstate(all="ignore"):
        return (
            _diagnose_error(analysis.first_failure)
            or _diagnose_values(exercise, analysis)
            or _diagnose_shape(exercise, analysis.first_failure)
            or _diagnose_topic(exercise, analysis.topic)
            or (common.ENDLESS_LOOP if timed_out else None)
        )


def _diagnose_error(case_result: CaseResult) -> Mistake | None:
    error, message = (
        case_result.call_result.get("error"),
        case_result.call_result.get("message", ""),
    )
    if error == "NameError":
        return common.UNDEFINED_NAME
    # On an edge case, an endless loop is most often the effect of a NaN, and not the mistake.
    if is_timeout(case_result.call_result) and case_result.case.topic == BASIC:
        return common.ENDLESS_LOOP
    if "Length of values" in message or "Data must be 1-dimensional" in message:
        return common.PANDAS_ROW
    if "truth value of an array" in message:
        return common.ARRAY_AS_CONDITION
    if not error and case_result.value is None:
        return common.NO_RETURN
    return None


def _diagnose_values(exercise: Exercise, analysis: FailureAnalysis) -> Mistake | None:
    if exercise.diagnose:
        return exercise.diagnose(analysis)
    return find_matching_mistake(exercise.mistakes, analysis.relevant_results, exercise.comparator)


def _diagnose_shape(exercise: Exercise, case_result: CaseResult) -> Mistake | None:
    if case_result.case.topic != BASIC:
        return None
    actual, expected = to_float_array(case_result.value), to_float_array(case_result.expected)
    if case_result.value is not None and expected is not None:
        if actual is None or actual.ndim > max(expected.ndim, 1):
            return common.WRONG_SHAPE
        if actual.squeeze().shape != expected.squeeze().shape or actual.ndim < expected.ndim:
            return common.WRONG_SHAPE
    unused_indices = case_result.call_result.get("unused_parameters", [])
    # The names are the exercise's, so a parameter that the student added is never reported.
    if names := [name for i, name in enumerate(exercise.parameters) if i in unused_indices]:
        hint = common.UNUSED_PARAMETER.hint.replace("A parameter", f"The parameter `{names[0]}`")
        return Mistake(common.UNUSED_PARAMETER.name, hint)
    if "broadcast" in case_result.call_result.get("message", ""):
        return common.SHAPE_MISMATCH
    return None


def _diagnose_topic(exercise: Exercise, topic: str) -> Mistake | None:
    """Return the mistake that a failure on `topic` alone indicates."""
    mistakes = [*exercise.mistakes, *common.COMMON_MISTAKES]
    return next((mistake for mistake in mistakes if topic in mistake.topics), None)
