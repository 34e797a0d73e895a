"""Call a student's function, and report what it did as JSON-compatible data."""

from kmeans_lab.checks.execution.call import CallOptions, CallResult, call_function, is_timeout
from kmeans_lab.checks.execution.forbidden_calls import CallPolicy
from kmeans_lab.checks.execution.timeout import ExecutionTimeout, enforce_timeout
from kmeans_lab.checks.execution.values import is_value_close, to_float_array, to_jsonable

__all__ = [
    "CallOptions",
    "CallPolicy",
    "CallResult",
    "ExecutionTimeout",
    "call_function",
    "enforce_timeout",
    "is_value_close",
    "is_timeout",
    "to_float_array",
    "to_jsonable",
]
