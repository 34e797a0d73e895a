"""Compare a student's assign and update functions with a trace, up to the first mismatch."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from kmeans_lab.by_hand import squared_distances
from kmeans_lab.checks.execution import call_function, is_timeout, is_value_close, to_float_array
from kmeans_lab.lloyd import Step, Trace
from kmeans_lab.plot_data.tables import format_step_name
from kmeans_lab.stepper.formatting import (
    format_count,
    format_number,
    format_point,
)
from kmeans_lab.stepper.mismatch import Mismatch, StudentFunction
from kmeans_lab.stepper.problem import Problem

TIMEOUT_SECONDS = 10


def compare_student_code(
    problem: Problem, trace: Trace, assign: StudentFunction, update: StudentFunction
) -> tuple[Mismatch | None, dict[int, str]]:
    """Call a student's function for each step, and compare its result with the trace.

    Args:
        problem: The input, which determines the arguments' dtypes.
        trace: The reference run, which supplies the arguments and the expected results.
        assign: The student's `assign(points, centroids)`, or None.
        update: The student's `update(points, labels, centroids)`, or None.

    Returns:
        The first mismatch, if any, and the printed text by the step at which it is displayed.
    """
    output: dict[int, str] = {}
    remaining_seconds = float(TIMEOUT_SECONDS)
    for index, step in enumerate(trace.steps[1:], start=1):
        function = assign if step.phase == "assign" else update
        if function is None:
            continue
        result = call_function(
            function, _build_arguments(problem, trace, index), max(remaining_seconds, 0.5)
        )
        remaining_seconds -= result["seconds"]
        if failure := _describe_failure(result):
            mismatch: Mismatch | None = _create_failure_mismatch(
                index, f"Your {step.phase} {failure}"
            )
        elif step.phase == "assign":
            mismatch = _compare_labels(index, step, result["value"])
        else:
            mismatch = _compare_centroids(index, step, result["value"])
        if mismatch is None and remaining_seconds < 0:
            message = f"Right so far, but over {TIMEOUT_SECONDS} s. Try fewer points."
            mismatch = Mismatch(index, f"{format_step_name(index)}: {message}")
        if printed := result["printed"]:
            displayed_step = mismatch.step if mismatch else index
            output[displayed_step] = output.get(displayed_step, "") + printed
        if mismatch:
            return mismatch, output
    return None, output


def _build_arguments(problem: Problem, trace: Trace, index: int) -> list[Any]:
    """Return the arguments for step `index`, with the dtypes that a notebook's loop would pass."""
    points, centroids = trace.points.astype(problem.dtype), trace.steps[index - 1].centroids
    if index <= 2:  # No update has replaced the initial centroids yet.
        is_sampled = isinstance(problem.init, str)
        init_dtype = points.dtype if is_sampled else np.asarray(problem.init).dtype
        if init_dtype.kind in "iu":
            centroids = centroids.astype(init_dtype)
    if trace.steps[index].phase == "assign":
        return [points, centroids]
    return [points, trace.steps[index].labels, centroids]


def _describe_failure(result: Mapping[str, Any]) -> str:
    if is_timeout(result):
        return (
            f"was stopped after {TIMEOUT_SECONDS} s: it is endless, or too slow for this many "
            "points."
        )
    if "error" in result:
        return f"raised {result['error']}: {result['message']} ({result['where']})"
    if result["changed"]:
        return "changed an array that it was given. Work on a copy."
    return ""


def _create_failure_mismatch(index: int, reason: str) -> Mismatch:
    """Return a mismatch that ends the run before step `index`, which has no drawable result."""
    return Mismatch(index - 1, f"Stopped before {format_step_name(index).lower()}: {reason}")


def _describe_value(value: Any) -> str:
    array = to_float_array(value)
    return repr(value)[:60] if array is None or not array.ndim else f"shape {array.shape}"


def _compare_labels(index: int, step: Step, value: Any) -> Mismatch | None:
    actual, expected, count = to_float_array(value), step.labels, len(step.centroids)
    assert expected is not None
    if actual is None or actual.shape != expected.shape:
        reason = f"Your assign returned {_describe_value(value)}, not {len(expected):,} labels."
        return _create_failure_mismatch(index, reason)
    if not np.isin(actual, range(count)).all():
        return _create_failure_mismatch(
            index, f"Your assign returned labels other than 0 to {count - 1}."
        )
    actual = actual.astype(int)
    mask = actual != expected
    if not mask.any():
        return None
    row = mask.argmax()
    distances = squared_distances(step.points[row], step.centroids)
    caption = (
        f"{format_step_name(index)}: Your assign differs at "
        f"{format_count(int(mask.sum()), 'point')} (ringed). "
        f"It gives {format_point(step.points[row])} to centroid {actual[row]}, at squared "
        f"distance {format_number(distances[actual[row]], 4)}, and not to centroid "
        f"{expected[row]}, at {format_number(distances[expected[row]], 4)}."
    )
    return Mismatch(index, caption, labels=actual, mask=mask)


def _compare_centroids(index: int, step: Step, value: Any) -> Mismatch | None:
    actual, expected = to_float_array(value), step.centroids
    if actual is None or actual.shape != expected.shape:
        reason = f"Your update returned {_describe_value(value)}, not shape {expected.shape}."
        return _create_failure_mismatch(index, reason)
    is_drawable = (np.abs(actual) < 1e140).all(axis=1)  # False for NaN too.
    if not is_drawable.all():
        k = is_drawable.argmin()
        reason = (
            f"Your update puts centroid {k} at {format_point(actual[k])}, "
            f"not {format_point(expected[k])}."
        )
        return _create_failure_mismatch(index, reason)
    mask = np.array(
        [not is_value_close(a, b, step.points) for a, b in zip(actual, expected, strict=True)]
    )
    if not mask.any():
        return None
    k = mask.argmax()
    caption = (
        f"{format_step_name(index)}: Your update puts centroid {k} at {format_point(actual[k])}. "
        f"It belongs at {format_point(expected[k])} (ringed)."
    )
    return Mismatch(index, caption, centroids=actual, mask=mask)
