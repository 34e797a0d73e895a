"""Format a failed case: its arguments, the expected value and the actual outcome."""

from typing import Any

import numpy as np

from kmeans_lab.checks.execution import is_timeout, to_float_array, to_jsonable
from kmeans_lab.checks.models import Case, CaseResult, Exercise

MAX_QUOTED_ROWS, MAX_PLOTTED_ROWS = 20, 100  # Rows of one array.
MAX_PRINTED_LINES = 12
FULL_DIGITS = 10  # Significant digits.


def format_failure(exercise: Exercise, case_result: CaseResult) -> str:
    """Return the arguments, expected value, outcome and printed output of `case_result`."""
    call_result = case_result.call_result
    lines = format_arguments(exercise, case_result.case)
    lines.append(format_variable("expected", exercise.get_expected_value(case_result.case)))
    if is_timeout(call_result):
        lines.append(f"It was still running after {call_result.get('seconds', 0):.0f} seconds,")
        lines.append(f"at {call_result.get('where')}")
    elif "error" in call_result:
        lines.append(f"It raised {call_result['error']}: {call_result.get('message')}")
        lines.append(f"at {call_result.get('where') or 'the call itself: compare the parameters'}")
    else:
        lines += [
            format_variable("yours", case_result.value),
            _format_first_difference(exercise, case_result),
        ]
        if exercise.describe_failure:
            lines.append(exercise.describe_failure(case_result))
    if printed := str(call_result.get("printed", "")).splitlines():
        lines.append("For this input, it printed:")
        lines += [f"    {line}" for line in printed[:MAX_PRINTED_LINES]]
        if len(printed) > MAX_PRINTED_LINES:
            lines.append("    …")
    return "\n".join(filter(None, lines))


def format_arguments(exercise: Exercise, case: Case) -> list[str]:
    """Return one line for each argument of `case`."""
    arguments = zip(exercise.parameters, case.args, strict=False)
    return [format_variable(name, arg) for name, arg in arguments]


def format_variable(label: str, value: Any, digits: int = FULL_DIGITS) -> str:
    """Return `label = value`, right-aligned at the equals sign, with `digits` significant ones."""
    return f"{label:>17} = {_format_value(to_jsonable(value), digits)}"


def _format_value(value: Any, digits: int = FULL_DIGITS) -> str:
    """Format a `to_jsonable` value as a Python literal, truncated if it is long.

    >>> _format_value({"items": [[0, [0.1 + 0.2, 2]]]})
    '{0: [0.3, 2]}'
    """
    if isinstance(value, dict):
        entries = [
            f"{key!r:.40}: {_format_value(item, digits)}"
            for key, item in value["items"][:MAX_QUOTED_ROWS]
        ]
        return "{" + _join_entries(entries, len(value["items"])) + "}"
    if isinstance(value, list):
        entries = [_format_value(item, digits) for item in value[:MAX_QUOTED_ROWS]]
        return "[" + _join_entries(entries, len(value)) + "]"
    if isinstance(value, float):
        return repr(float(f"{value:.{digits}g}"))
    return str(value)[:200]


def _join_entries(entries: list[str], count: int) -> str:
    if count > len(entries):
        entries = [*entries, f"… {count} in all"]
    return ", ".join(entries)


def _format_first_difference(exercise: Exercise, case_result: CaseResult) -> str:
    """Describe the first wrong row of a result that has over MAX_QUOTED_ROWS rows."""
    actual, expected = case_result.value, to_jsonable(case_result.expected)
    both_lists = isinstance(actual, list) and isinstance(expected, list)
    if both_lists and len(actual) == len(expected) > MAX_QUOTED_ROWS:
        for i, (row, expected_row) in enumerate(zip(actual, expected, strict=True)):
            if not exercise.comparator(case_result.case, row, expected_row):
                rows = f"expected {_format_value(expected_row)}, yours {_format_value(row)}"
                return f"They first differ at [{i}]: {rows}."
    return ""


def build_comparison_data(exercise: Exercise, case_result: CaseResult) -> Any:
    """Return the arguments of a comparison chart, or None unless the case is small and 2-D."""
    case = case_result.case
    if (
        not exercise.to_clustering
        or case.points.shape[1] != 2
        or max(map(len, case.args)) > MAX_PLOTTED_ROWS
    ):
        return None
    expected = exercise.to_clustering(case, case_result.expected)
    actual = exercise.to_clustering(case, case_result.value)
    if not isinstance(actual, list | tuple) or len(actual) != 2:
        return None
    centroids, labels = map(to_float_array, actual)
    if centroids is None or labels is None:
        return None
    if (centroids.shape, labels.shape) != (expected[0].shape, expected[1].shape):
        return None
    is_plottable = (np.abs(centroids) < 1e100).all() and np.isin(
        labels, range(len(centroids))
    ).all()
    return (case.points, expected, (centroids, labels)) if is_plottable else None
