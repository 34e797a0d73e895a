"""Detect forbidden calls with `sys.monitoring`, under any alias and in any thread."""

import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from types import CodeType, FrameType
from typing import Any

import numpy as np

from kmeans_lab.checks.execution.capture import Patch, patch_namespaces
from kmeans_lab.checks.execution.monitored_code import (
    EXEMPT_MODULES,
    NEIGHBOR_SEARCH_CLASSES,
    PACKAGE,
    find_monitored_code,
    is_module_in_packages,
    iter_imported_attributes,
)
from kmeans_lab.checks.execution.values import to_float_array

EXECUTION_PACKAGE = __name__.rpartition(".")[0]
TOOL_IDS = (4, 3, 5, 2)  # The unassigned ids first. Debuggers use 0, and coverage tools use 1.


@dataclass(frozen=True)
class CallPolicy:
    """Which calls are forbidden: any K-means library and this package, with these adjustments."""

    allowed_names: frozenset[str] = frozenset()
    forbid_neighbor_search: bool = False
    perturb_arguments: bool = False
    """Whether forbidden calls get altered arrays. This shows if the answer depends on them."""
    forbidden_functions: tuple[str, ...] = ()
    """The dotted names of more library functions and methods to forbid."""


@dataclass(frozen=True, eq=False)
class _Tool:
    """A `sys.monitoring` tool id, and the code objects, by `id`, that have its PY_START event."""

    id: int
    instrumented_code: dict[int, CodeType]


_reserved_tools: list[_Tool] = []


@contextmanager
def monitor_calls(policy: CallPolicy, function_globals: dict[str, Any]) -> Iterator[set[str]]:
    """Yield a set that collects the names of the forbidden functions and classes that are called.

    Args:
        policy: Which calls are forbidden.
        function_globals: The globals of the student's function.
    """
    monitor = _CallMonitor(policy)
    monitoring, events = sys.monitoring, sys.monitoring.events
    with ExitStack() as stack:
        tool = (
            _reserved_tools[-1]
            if _reserved_tools
            else stack.enter_context(_acquire_monitoring_tool_id())
        )
        tool_id = tool.id
        for event, callback in (
            (events.PY_START, monitor.handle_function_start),
            (events.CALL, monitor.handle_call),
        ):
            previous = monitoring.register_callback(tool_id, event, callback)
            stack.callback(monitoring.register_callback, tool_id, event, previous)
        for key in monitor.monitored_code.keys() - tool.instrumented_code.keys():
            tool.instrumented_code[key] = code = monitor.monitored_code[key][0]
            monitoring.set_local_events(tool_id, code, events.PY_START)
        if policy.perturb_arguments:
            # No CALL events here: they would see the replacements, and disable those call sites.
            patches = _iter_class_patches(monitor.compiled_classes, function_globals)
            stack.enter_context(patch_namespaces(patches))
        elif monitor.compiled_classes:
            monitoring.set_events(tool_id, events.CALL)
            stack.callback(monitoring.set_events, tool_id, events.NO_EVENTS)
        yield monitor.called_names


@contextmanager
def reserve_monitoring_tool() -> Iterator[None]:
    """Keep code instrumented between calls of `monitor_calls`, which makes each much cheaper."""
    with _acquire_monitoring_tool_id() as tool:
        _reserved_tools.append(tool)
        try:
            yield
        finally:
            _reserved_tools.remove(tool)


@contextmanager
def _acquire_monitoring_tool_id() -> Iterator[_Tool]:
    tool_id = next((i for i in TOOL_IDS if sys.monitoring.get_tool(i) is None), None)
    if tool_id is None:
        raise RuntimeError(f"The sys.monitoring tool ids {TOOL_IDS} are all in use.")
    sys.monitoring.use_tool_id(tool_id, PACKAGE)
    tool = _Tool(tool_id, {})
    try:
        yield tool
    finally:
        for code in tool.instrumented_code.values():
            sys.monitoring.set_local_events(tool_id, code, sys.monitoring.events.NO_EVENTS)
        sys.monitoring.free_tool_id(tool_id)


class _CallMonitor:
    """The `sys.monitoring` callbacks for one call of a student's function."""

    def __init__(self, policy: CallPolicy) -> None:
        self.policy = policy
        self.thread_id = threading.get_ident()
        self.called_names: set[str] = set()
        self.monitored_code = find_monitored_code(
            policy.forbid_neighbor_search, policy.forbidden_functions
        )
        classes = NEIGHBOR_SEARCH_CLASSES if policy.forbid_neighbor_search else {}
        self.compiled_classes = tuple(
            cls
            for name, cls in iter_imported_attributes(classes)
            if name not in policy.allowed_names
        )

    def handle_function_start(self, code: CodeType, offset: int) -> None:
        if id(code) not in self.monitored_code:  # An earlier call's policy instrumented it.
            return
        frame = sys._getframe(1)
        is_forbidden = self._record_call(frame, self.monitored_code[id(code)][1])
        if is_forbidden and self.policy.perturb_arguments and self._is_outermost_call(frame):
            for name in code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]:
                frame.f_locals[name] = _perturb_array(frame.f_locals[name])

    def handle_call(self, code: CodeType, offset: int, callee: Any, first_argument: Any) -> Any:
        if not (isinstance(callee, type) and issubclass(callee, self.compiled_classes)):
            return sys.monitoring.DISABLE  # This call site runs at full speed from now on.
        if callee.__name__ not in self.policy.allowed_names:
            self._record_call(sys._getframe(1), callee.__name__)
        return None

    def _record_call(self, frame: FrameType, name: str) -> bool:
        """Record the call of `name` in `frame` if it is forbidden, and return whether it is.

        A call that the package makes counts as the call by which the student entered the package.
        """
        while frame.f_back and _is_package_frame(frame.f_back):
            frame = frame.f_back
            name = frame.f_code.co_qualname.partition(".")[0]
        if name in self.policy.allowed_names or is_module_in_packages(
            _get_module(frame), *EXEMPT_MODULES
        ):
            return False
        if threading.get_ident() != self.thread_id and _is_widget_callback(frame):
            return False
        self.called_names.add(name)
        return True

    def _is_outermost_call(self, frame: FrameType) -> bool:
        """Return whether no other monitored call is in progress between `frame` and the check."""
        while (caller := frame.f_back) and not is_module_in_packages(
            _get_module(caller), EXECUTION_PACKAGE
        ):
            if id(caller.f_code) in self.monitored_code:
                return False
            frame = caller
        return True


def _get_module(frame: FrameType) -> str:
    return frame.f_globals.get("__name__") or ""


def _is_package_frame(frame: FrameType) -> bool:
    module_name = _get_module(frame)
    return module_name.startswith(f"{PACKAGE}.") and not is_module_in_packages(
        module_name, EXECUTION_PACKAGE
    )


def _is_widget_callback(frame: FrameType) -> bool:
    """Return whether `frame` handles a widget event, which can arrive while a check runs."""
    callers = traceback.walk_stack(frame)
    return any(is_module_in_packages(_get_module(caller), "ipykernel") for caller, _ in callers)


def _perturb_array(value: Any) -> Any:
    """Return a table of coordinates with other values and row order. Return the rest unchanged."""
    is_table = isinstance(value, list | tuple) or hasattr(type(value), "__array__")
    array = to_float_array(value) if is_table else None
    if array is None or array.ndim != 2:
        return value
    return 0.25 - 1.5 * np.roll(array, 1, axis=0)


def _iter_class_patches(
    classes: tuple[type, ...], function_globals: dict[str, Any]
) -> Iterator[Patch]:
    """Rebind the names of compiled `classes`, whose arguments no callback can replace."""
    modules = [sys.modules[name] for name in NEIGHBOR_SEARCH_CLASSES if name in sys.modules]
    for namespace in (function_globals, *map(vars, modules)):
        replacements = {
            name: partial(_construct_perturbed_instance, value)
            for name, value in namespace.items()
            if any(value is cls for cls in classes)
        }
        yield namespace, replacements


def _construct_perturbed_instance(cls: type, /, *args: Any, **kwargs: Any) -> Any:
    return cls(*map(_perturb_array, args), **{k: _perturb_array(v) for k, v in kwargs.items()})
