"""The requests that a kernel answers. Its process holds no score, and its replies are untrusted."""

import base64
import copy
import importlib
import inspect
import os
from contextlib import redirect_stderr, redirect_stdout, suppress
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd

from kmeans_lab.charts import rendering
from kmeans_lab.charts.comparison import build_comparison_chart
from kmeans_lab.checks.chart_marks import extract_chart_marks
from kmeans_lab.checks.execution import CallOptions, call_function, enforce_timeout, to_jsonable
from kmeans_lab.checks.variable_checks import serialize_variable
from kmeans_lab.instructor.kernel.patches import LocalPathTransformer
from kmeans_lab.instructor.kernel.shell import GradingShell, serialize_error

MUTABLE_TYPES = list | dict | set | np.ndarray | pd.DataFrame | pd.Series


class RequestHandler:
    """Each public method is a request. `client.KernelClient` documents their arguments."""

    def __init__(self) -> None:
        self.shell = GradingShell.instance(after_statement=self._restore_environment)
        self.shell.ast_transformers.append(LocalPathTransformer())
        self.directory = Path.cwd()
        self._namespace: dict[str, Any] = self.shell.user_ns
        self._saved_variables: dict[str, Any] = {}
        self._reference_functions: dict[str, Any] = {}
        self._snapshots: dict[str, dict[str, Any]] = {}

    def run_cell(
        self,
        code: str,
        execution_count: int | None,
        timeout: float,
        is_displayed: bool,
        is_stub: bool,
    ) -> dict[str, Any]:
        previous_namespace = dict(self._namespace)
        self.shell.execution_count = execution_count or self.shell.execution_count
        reply = self.shell.run_statements(code, timeout, is_displayed)
        if is_stub:  # An untouched answer cell must not undo an answer in another cell.
            self._namespace.update(previous_namespace)
        saved = self._saved_variables.items() if is_displayed else ()
        modified = [
            name
            for name, value in saved
            if not _equals_saved_value(self._namespace.get(name), value)
        ]
        return reply | {"modified": modified}

    def save_variables(self, names: list[str]) -> None:
        if "_" in names:  # A discarded value must not hide IPython's last output.
            for name in ("_", "__", "___"):
                self._namespace.pop(name, None)
        for name in self._namespace.keys() & names:
            self._saved_variables[name] = _copy_value_if_mutable(self._namespace[name])

    def restore_variables(self, names: list[str]) -> None:
        for name in names:
            saved = self._saved_variables.get(name)
            is_data = name in self._saved_variables and not (
                callable(saved) or isinstance(saved, ModuleType)
            )
            if callable(self._namespace.get(name)) and not is_data:
                continue  # The student's own version of an imported or built-in function stays.
            self._namespace.pop(name, None)
            if name in self._saved_variables:
                self._namespace[name] = _copy_value_if_mutable(saved)

    def install_reference(self, names: list[str], code: str, inputs: list[str]) -> None:
        available = self._namespace | self._saved_variables
        scope = {
            name: _copy_value_if_mutable(available[name]) for name in available.keys() & inputs
        }
        with self.shell.builtin_trap:
            exec(code, scope)
        for name in names:
            value, previous = scope[name], self._namespace.get(name)
            self._namespace[name] = value
            if inspect.isfunction(value):
                self._reference_functions[name] = value
                if inspect.isfunction(previous) and not previous.__closure__:
                    # A module or a class may hold the student's function under another name.
                    previous.__code__ = _forward_call.__code__
                    previous.__kwdefaults__ = {"_target": value}

    def write_files(self, files: dict[str, bytes]) -> None:
        for name, content in files.items():
            (self.directory / name).parent.mkdir(parents=True, exist_ok=True)
            (self.directory / name).write_bytes(content)
        importlib.invalidate_caches()

    def remove_files(self, names: list[str]) -> None:
        for name in names:
            (self.directory / name).unlink(missing_ok=True)

    def save_snapshot(self, key: str, copied_names: list[str]) -> None:
        self._snapshots[key] = dict(self._namespace)
        for name in self._namespace.keys() & copied_names:
            self._snapshots[key][name] = _copy_value_if_mutable(self._namespace[name])

    def restore_snapshot(self, key: str) -> None:
        self._namespace.clear()
        self._namespace.update(self._snapshots[key])

    def call_function(
        self, name: str, args: Any, timeout: float, options: CallOptions
    ) -> dict[str, Any]:
        if name not in self._namespace:
            return {"error": "NotImplementedError", "where": "no function of that name."}
        with self.shell.builtin_trap:  # It provides `display`.
            return dict(call_function(self._namespace[name], args, timeout, options))

    def read_variables(self, expressions: dict[str, str]) -> dict[str, Any]:
        values = dict.fromkeys(expressions)
        for key, expression in expressions.items():
            try:
                values[key] = serialize_variable(eval(expression, self._namespace))
            except NameError:
                continue
            except Exception as error:
                values[key] = f"<{type(error).__name__}>"
        return values

    def evaluate_statement(self, code: str, is_expression: bool, timeout: float) -> dict[str, Any]:
        with open(os.devnull, "w") as devnull, redirect_stdout(devnull), redirect_stderr(devnull):
            try:
                compiled = compile(code, "<test>", "eval" if is_expression else "exec", optimize=0)
                with self.shell.builtin_trap, enforce_timeout(timeout):
                    return {"value": to_jsonable(eval(compiled, self._namespace))}
            except BaseException as error:
                return serialize_error(error)

    def render_chart(self, spec: dict[str, Any]) -> str:
        return base64.b64encode(rendering.render_png(spec)).decode()

    def render_comparison(self, *comparison_data: Any) -> str:
        return self.render_chart(build_comparison_chart(*comparison_data))

    def extract_marks(self, spec: dict[str, Any]) -> Any:
        return extract_chart_marks(spec)

    def _restore_environment(self) -> None:
        self._namespace.update(self._reference_functions)
        importlib.invalidate_caches()  # The statement may have written a module.
        with suppress(OSError):
            if Path.cwd().is_relative_to(self.directory):
                return
        os.chdir(self.directory)


def _copy_value_if_mutable(value: Any) -> Any:
    return copy.copy(value) if isinstance(value, MUTABLE_TYPES) else value


def _equals_saved_value(actual: Any, saved: Any) -> bool:
    """Compare a variable with its saved copy. A value that cannot be compared counts as changed."""
    if actual is saved or type(actual) is not type(saved):
        return actual is saved
    try:
        if isinstance(saved, np.ndarray):
            return np.array_equal(actual, saved)
        return bool(saved.equals(actual) if hasattr(saved, "equals") else saved == actual)
    except Exception:
        return False


def _forward_call(*args: Any, _target: Any, **options: Any) -> Any:
    return _target(*args, **options)
