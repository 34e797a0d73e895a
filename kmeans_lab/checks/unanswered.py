"""Show an unanswered task's `raise NotImplementedError()` as advice instead of a traceback.

Handouts import `mark_unanswered_tasks` from this path. The cell still fails, so Run All stops at
it and nbgrader gives it no points.
"""

import traceback
from types import TracebackType
from typing import Any

from kmeans_lab.checks.results import wrap_text

STUB = "`raise NotImplementedError()`"


def mark_unanswered_tasks() -> None:
    """Register the exception handler with the running IPython shell, if there is one."""
    from IPython.core.getipython import get_ipython

    if shell := get_ipython():
        shell.set_custom_exc((NotImplementedError,), _show_exception)


def _show_exception(
    shell: Any,
    error_type: type[NotImplementedError],
    error: NotImplementedError,
    error_traceback: TracebackType,
    tb_offset: int | None = None,
) -> None:
    frame, line_number = list(traceback.walk_tb(error_traceback))[-1]
    # A library's error, or one with a message, is not a stub and keeps its traceback.
    if frame.f_globals is shell.user_global_ns and not error.args:
        lines = [wrap_text(_format_instructions(frame.f_code.co_name, line_number))]
        error._render_traceback_ = lambda: lines  # type: ignore[attr-defined]
    shell.showtraceback((error_type, error, error_traceback), tb_offset=tb_offset)


def _format_instructions(function_name: str, line_number: int) -> str:
    if function_name.startswith("<"):  # "<module>", or "<cell line: 0>" on Colab's IPython.
        return (
            "○ This task is waiting for your answer.\n"
            f"Write it in this cell, delete line {line_number}, {STUB}, and run the cell again."
        )
    return (
        f"○ This cell needs `{function_name}`, which is waiting for your answer.\n"
        f"In that function, write your code in place of {STUB}. Run its cell, and then this one."
    )
