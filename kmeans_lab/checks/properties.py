"""Test an instructor's properties on a function's result, or on a task's variables."""

import inspect
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from kmeans_lab.checks.chart_marks import RenderedChart
from kmeans_lab.checks.execution import CallResult, to_float_array
from kmeans_lab.checks.models import Case, Property
from kmeans_lab.checks.variables import IncorrectAnswer, SubmittedVariables

# What a predicate raises on a value of the wrong type or shape. Anything else is its own bug.
MALFORMED_VALUE_ERRORS = (TypeError, ValueError, LookupError, AttributeError, ArithmeticError)


def find_violated_property(
    properties: Sequence[Property], call_result: CallResult, case: Case
) -> Property | None:
    """Return the first of `properties` that the value in `call_result` violates on `case`."""
    for rule in properties:
        value = restore_value(call_result["value"], call_result.get("dtype", ""))
        if not _is_property_satisfied(rule, [value, *case.copy_args()]):
            return rule
    return None


def require_properties(properties: Sequence[Property], variables: SubmittedVariables) -> None:
    """Raise IncorrectAnswer or MissingAnswer unless `variables` satisfy all `properties`."""
    parameters = [list(inspect.signature(rule.predicate).parameters) for rule in properties]
    names = dict.fromkeys(name for names in parameters for name in names)
    if missing := [name for name in names if name not in variables.values]:
        raise ValueError(f"check_result needs the keyword arguments {', '.join(missing)}.")
    values = {name: _read_variable(variables, name) for name in names}
    for rule, rule_parameters in zip(properties, parameters, strict=True):
        if not _is_property_satisfied(rule, [values[name] for name in rule_parameters]):
            raise IncorrectAnswer(rule, "")


def restore_value(value: Any, dtype: str = "") -> Any:
    """Convert a `to_jsonable` value for a predicate. Rectangular numbers become a `dtype` array.

    >>> restore_value({"items": [[2, [[1, 2], [3]]]]})
    {2: [array([1, 2]), array([3])]}
    """
    if isinstance(value, dict):
        return {
            tuple(key) if isinstance(key, list) else key: restore_value(item)
            for key, item in value["items"]
        }
    if not isinstance(value, list):
        return value
    if to_float_array(value) is None:
        return [restore_value(item) for item in value]
    with suppress(TypeError):  # It has no dtype, or one that only pandas knows.
        if np.dtype(dtype).kind in "biuf":
            return np.array(value).astype(dtype)
    return np.array(value)


def _read_variable(variables: SubmittedVariables, name: str) -> Any:
    value = variables.read_value(name)
    if isinstance(value, dict) and "chart" in value:
        return RenderedChart(variables.read_panels(name))
    return restore_value(value)


def _is_property_satisfied(rule: Property, arguments: list[Any]) -> bool:
    try:
        with np.errstate(all="ignore"):
            return bool(np.all(rule.predicate(*arguments)))
    except MALFORMED_VALUE_ERRORS:
        return False
