"""An IPython shell that collects outputs, and continues a cell after a statement raises."""

import ast
import base64
import io
import sys
import time
import traceback
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from typing import Any

from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from kmeans_lab.checks.execution import enforce_timeout
from kmeans_lab.instructor.notebook.syntax_errors import isolate_syntax_errors

MAX_TEXT_LENGTH = 20_000
MAX_OUTPUTS = 30
MIN_STATEMENT_TIMEOUT = 0.5  # For the statements after one that used up the cell's timeout.
WIDGET_MIME_TYPE = "application/vnd.jupyter.widget-view+json"
CELL_FILENAME_PREFIX = "<ipython-input"


class _OutputBuffer(io.TextIOBase):
    """One cell's outputs. A notice takes the place of whatever exceeds a limit."""

    def __init__(self) -> None:
        self.items: list[Any] = []
        self._remaining_length = MAX_TEXT_LENGTH
        self._is_full = False

    def write(self, text: str) -> int:
        if text and self._remaining_length > 0:
            kept = text[: self._remaining_length]
            self._remaining_length -= len(text)
            if self._remaining_length <= 0:
                kept += f"\n[Text after the first {MAX_TEXT_LENGTH:,} characters is cut.]\n"
            self._append_text(kept)
        return len(text)

    def append_display(self, data: dict[str, Any]) -> None:
        if WIDGET_MIME_TYPE in data or not data or self._is_full:
            return
        if len(self.items) < MAX_OUTPUTS:
            self.items.append({key: _encode_bytes(value) for key, value in data.items()})
        else:
            self._is_full = True
            self._append_text(f"\n[Outputs after the first {MAX_OUTPUTS} are cut.]\n")

    def clear(self) -> None:
        self.items.clear()
        self._is_full = False

    def _append_text(self, text: str) -> None:
        if self.items and isinstance(self.items[-1], str):
            text = self.items.pop() + text
        self.items.append(text)


def _encode_bytes(value: Any) -> Any:
    return base64.b64encode(value).decode() if isinstance(value, bytes) else value


class _Publisher(DisplayPublisher):
    def publish(self, data: dict[str, Any], *args: Any, **options: Any) -> None:
        self.shell.outputs.append_display(data)

    def clear_output(self, wait: bool = False) -> None:
        self.shell.outputs.clear()


class _DisplayHook(DisplayHook):
    def write_output_prompt(self) -> None:
        """Feedback shows no `Out[3]:` prompt."""

    def compute_format_data(self, result: Any) -> Any:
        return super().compute_format_data(result) if self.shell.is_displayed else ({}, {})

    def write_format_data(self, format_dict: dict[str, Any], md_dict: Any = None) -> None:
        self.shell.outputs.append_display(format_dict)


class GradingShell(InteractiveShell):
    """Runs each top-level statement by itself, and calls `after_statement` after each."""

    def __init__(self, after_statement: Callable[[], None]) -> None:
        config = Config({"HistoryManager": {"enabled": False}})
        config.InteractiveShell.separate_out2 = ""
        super().__init__(
            config=config, display_pub_class=_Publisher, displayhook_class=_DisplayHook
        )
        self.after_statement = after_statement
        self.outputs, self.is_displayed = _OutputBuffer(), True
        self._errors: list[tuple[str, Any]] = []  # Each failed statement, with its exception.
        self._statement, self._cpu_deadline = "", 0.0
        self.system = lambda command: print("The grader does not run shell commands.")
        self.input_transformers_post.append(
            lambda lines: isolate_syntax_errors("".join(lines)).splitlines(keepends=True)
        )

    def run_statements(self, code: str, timeout: float, is_displayed: bool) -> dict[str, Any]:
        """Return the outputs and errors of `code`. Its value is formatted if `is_displayed`."""
        self.outputs, self._errors, self.is_displayed = _OutputBuffer(), [], is_displayed
        self._statement, self._cpu_deadline = code, time.process_time() + timeout
        with redirect_stdout(self.outputs), redirect_stderr(self.outputs):
            self.run_cell(code, store_history=True)
        errors = [
            serialize_error(error) | {"statement": statement}
            for statement, error in self._errors[:MAX_OUTPUTS]
        ]
        return {"outputs": self.outputs.items, "errors": errors}

    async def run_ast_nodes(
        self, nodelist: list[ast.stmt], cell_name: str, interactivity: str = "none", **options: Any
    ) -> bool:
        for node in nodelist:
            self._statement = ast.unparse(node)
            mode = interactivity if node is nodelist[-1] else "none"
            timeout = max(self._cpu_deadline - time.process_time(), MIN_STATEMENT_TIMEOUT)
            with enforce_timeout(timeout):
                await super().run_ast_nodes([node], cell_name, mode, **options)
            self.after_statement()
        return bool(self._errors)

    def showtraceback(self, exc_tuple: Any = None, *args: Any, **options: Any) -> None:
        self._errors.append((self._statement, (exc_tuple or sys.exc_info())[1]))

    def showsyntaxerror(self, *args: Any, **options: Any) -> None:
        self.showtraceback()

    showindentationerror = showsyntaxerror

    def enable_matplotlib(self, gui: str | None = None) -> Any:
        return super().enable_matplotlib("inline")

    def enable_gui(self, gui: str | None = None) -> None:
        """The kernel has no GUI event loop."""

    def ask_exit(self) -> None:
        raise SystemExit


def serialize_error(error: BaseException) -> dict[str, str]:
    """Return the name and message of `error`, and the last notebook line in its traceback."""
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.line for frame in frames if frame.filename.startswith(CELL_FILENAME_PREFIX)]
    message, line = str(error), lines[-1] if lines else ""
    if isinstance(error, SyntaxError):
        message, line = str(error.msg), error.text
    return {"error": type(error).__name__, "message": message[:2_000], "line": (line or "").strip()}
