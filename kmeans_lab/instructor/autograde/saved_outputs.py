"""What a submission's saved outputs say happened on the student's machine.

Saved outputs can be stale or forged, so they may raise a review flag but never earn a point.
"""

import ast
import re

from kmeans_lab.checks.results import CheckResult
from kmeans_lab.instructor.notebook.reader import SubmittedCell
from kmeans_lab.instructor.notebook.syntax import find_bound_names, parse_cell
from kmeans_lab.instructor.sanitize.matching import remove_whitespace

QUOTED_DIRECTORY = re.compile(r"(?<=value=')[^']*[\\/]")


class SavedOutputs:
    """The outputs and execution counts of the submitted `cells`, looked up by their code."""

    def __init__(self, cells: list[SubmittedCell]) -> None:
        self._code_cells = [cell for cell in cells if cell.is_code and cell.text.strip()]
        self._output_text = "\n".join(cell.printed for cell in self._code_cells)
        self._successful_code = {
            remove_whitespace(cell.text)
            for cell in self._code_cells
            if cell.number and not cell.raised
        }
        self._execution_counts = {
            remove_whitespace(cell.text): cell.number or position
            for position, cell in enumerate(self._code_cells, start=1)
        }

    def get_execution_count(self, code: str) -> int | None:
        """Return the execution count of the cell `code`, which a later `Out[7]` may refer to."""
        return self._execution_counts.get(remove_whitespace(code))

    def has_other_definition(self, name: str, statement: ast.stmt) -> bool:
        """Return whether the submission sets `name`, but never as `statement` does."""
        definitions = {
            _normalize_statement(other)
            for cell in self._code_cells
            if name in cell.text
            for other in parse_cell(cell.text)
            if name in find_bound_names([other])
        }
        return bool(definitions) and _normalize_statement(statement) not in definitions

    def has_cell_run_without_error(self, code: str) -> bool:
        """Return whether the cell `code` was run, and raised nothing."""
        return remove_whitespace(code) in self._successful_code

    def has_passing_check(self, subject: str, part: str = "all") -> bool:
        """Return whether the check of `subject` passed for `part`."""
        message = f"✓ {subject} is right"
        pass_count = self._output_text.count(message)
        if part == "all":
            pass_count -= self._output_text.count(f"{message} on ordinary inputs")
        return pass_count > 0

    def has_same_failure(self, result: CheckResult) -> bool:
        """Return whether the student's own check named the same mistake as `result`."""
        failures = self._output_text.split(f"✗ {result.subject} is wrong")[1:]
        return any(f"({result.mistake})" in text.partition("✗")[0] for text in failures)


def _normalize_statement(statement: ast.stmt) -> str:
    """Return `statement` as text, without the directories in which a student keeps data files."""
    return QUOTED_DIRECTORY.sub("", ast.dump(statement))
