"""One call of a student's function."""

import copy
import random
import time
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from kmeans_lab.checks.execution import introspection
from kmeans_lab.checks.execution.capture import capture_output
from kmeans_lab.checks.execution.forbidden_calls import CallPolicy, monitor_calls
from kmeans_lab.checks.execution.timeout import ExecutionTimeout, enforce_timeout
from kmeans_lab.checks.execution.values import to_jsonable

MAX_MESSAGE_LENGTH = 300


@dataclass(frozen=True)
class CallOptions:
    """How to run one call. The grader sends these to the student's process with the arguments."""

    random_seed: int = 0
    """The seed of the global generators of `random` and `np.random` during the call."""
    policy: CallPolicy | None = None
    """Which calls are forbidden. With None, calls are not monitored."""
    seed_arguments: tuple[int, ...] = ()
    """If given, the function is called with each as its last argument, and `value` is a list."""


DEFAULT_OPTIONS = CallOptions()


class CallResult(introspection.ParameterUsage, total=False):
    """What one call did. It is JSON-compatible, because the sandbox sends it to the grader."""

    value: Any
    """The return value, converted by `to_jsonable`. Absent if the call raised."""
    dtype: str
    """The dtype of the return value, which `to_jsonable` drops, or "" if it has none."""
    error: str
    """The name of the exception's class. Absent if the call returned."""
    message: str
    where: str
    """The student's line that raised."""
    seconds: float
    """The CPU time of the call."""
    changed: list[int]
    """The indices of the arguments that the call mutated."""
    changed_at: str
    """The student's line that mutated an argument."""
    printed: str
    has_plotted: bool
    forbidden_calls: list[str]
    """The names of the functions and classes that were called against the policy."""
    module: str
    """The name of the module that defines the function."""


def is_timeout(call_result: Mapping[str, Any]) -> bool:
    """Return whether the call that `call_result` describes was stopped by its timeout."""
    return call_result.get("error") == ExecutionTimeout.__name__


def call_function(
    function: Any, args: Sequence[Any], timeout: float, options: CallOptions = DEFAULT_OPTIONS
) -> CallResult:
    """Call `function` with its output captured. Only KeyboardInterrupt propagates.

    Args:
        function: The student's function.
        args: Its positional arguments. The function gets copies.
        timeout: The limit on CPU time, in seconds.
        options: The random seed and the call policy. With a policy, the result also has
            `module`, `changed_at` and the keys of `ParameterUsage`.
    """
    result = _call_function_once(function, args, timeout, options)
    if result["has_plotted"] and "error" in result and not is_timeout(result):
        # The matplotlib stub may have caused the error.
        result = _call_function_once(function, args, timeout, options, real_figures=True)
        result["has_plotted"] = True
    if options.policy is None:
        return result
    if result["changed"] and "error" not in result:
        # With read-only arrays, the line that writes to one raises.
        retry = _call_function_once(
            function, args, timeout, replace(options, policy=None), read_only=True
        )
        result["changed_at"] = retry.get("where", "")
    result["module"] = introspection.get_globals(function).get("__name__", "")
    return {**result, **introspection.analyze_parameters(function)}


def _call_function_once(
    function: Any,
    args: Sequence[Any],
    timeout: float,
    options: CallOptions,
    real_figures: bool = False,
    read_only: bool = False,
) -> CallResult:
    copied_args, result = copy.deepcopy(args), CallResult()
    for arg in copied_args:
        if read_only and isinstance(arg, np.ndarray):
            arg.flags.writeable = False
    function_globals, policy = introspection.get_globals(function), options.policy
    with (
        warnings.catch_warnings(action="ignore"),
        _seed_global_generators(options.random_seed),
        capture_output(function_globals, real_figures) as output,
        monitor_calls(policy, function_globals) if policy else nullcontext(set[str]()) as calls,
    ):
        start_time = time.process_time()
        try:
            with enforce_timeout(timeout) as deadline:
                if options.seed_arguments:
                    first_seed, *other_seeds = options.seed_arguments
                    value = function(*copied_args, first_seed)
                    result["value"] = [to_jsonable(value)] + [
                        to_jsonable(function(*copy.deepcopy(args), seed)) for seed in other_seeds
                    ]
                else:
                    value = function(*copied_args)
                    result["value"] = to_jsonable(value)
                result["dtype"] = str(getattr(value, "dtype", ""))
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            result = {"error": type(error).__name__, "message": str(error)[:MAX_MESSAGE_LENGTH]}
            if isinstance(error, ExecutionTimeout):
                frames = deadline.halfway_frames
                result["where"] = introspection.find_infinite_loop(error, function, frames)
            else:
                result["where"] = introspection.find_failing_line(error, function)
        result["seconds"] = time.process_time() - start_time
    result["changed"] = [
        i for i, arg in enumerate(args) if _is_argument_mutated(arg, copied_args[i])
    ]
    result["printed"] = output.printed
    result["has_plotted"] = output.has_plotted
    result["forbidden_calls"] = sorted(calls)
    return result


@contextmanager
def _seed_global_generators(seed: int) -> Iterator[None]:
    """Seed `random` and `np.random`, and restore their states on exit."""
    python_state, numpy_state = random.getstate(), np.random.get_state(legacy=False)
    if numpy_state["bit_generator"] == "MT19937":  # NumPy restores a list far faster than an array.
        numpy_state["state"]["key"] = numpy_state["state"]["key"].tolist()
    random.seed(seed)
    np.random.seed(seed)
    try:
        yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)


def _is_argument_mutated(before: Any, after: Any) -> bool:
    if isinstance(before, np.ndarray):
        return before.shape != after.shape or before.tobytes() != after.tobytes()
    return repr(to_jsonable(before)) != repr(to_jsonable(after))  # As text, a NaN equals itself.
