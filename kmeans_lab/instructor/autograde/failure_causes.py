"""Flag failed tests whose cause may be the grader's environment rather than the answer."""

import ast
import builtins
import re
import sys
from collections.abc import Iterator
from difflib import get_close_matches
from importlib import import_module
from importlib.util import find_spec

from nbformat import NotebookNode

from kmeans_lab import instructor
from kmeans_lab.instructor.autograde.check_calls import FunctionCheckCall
from kmeans_lab.instructor.autograde.run import NotebookRun
from kmeans_lab.instructor.autograde.tester import TestResult
from kmeans_lab.instructor.kernel import ExecutionError
from kmeans_lab.instructor.notebook.cells import CellOrigin, get_origin, is_student_cell, is_test
from kmeans_lab.instructor.notebook.dataflow import Statement, find_written_names
from kmeans_lab.instructor.notebook.syntax import find_bound_names, parse_cell
from kmeans_lab.instructor.review_flags import ReviewFlag

VERSIONED_LIBRARIES = {"numpy", "pandas", "scipy", *sys.stdlib_module_names}
VERSION_ERROR = re.compile(
    r"removed in|was removed|deprecated|is read-only|no attribute '(applymap|iteritems)'"
)
MISSING_ATTRIBUTE = re.compile(r"module '([\w.]+)' has no attribute '(\w+)'")
# An error message is untrusted, so the grader imports only these.
SPELL_CHECKED_MODULES = {
    *("numpy", "numpy.linalg", "numpy.random", "pandas", "scipy.spatial.distance"),
    *("collections", "copy", "itertools", "math", "random", "statistics", "time"),
}


def flag_uncertain_failures(run: NotebookRun) -> Iterator[ReviewFlag]:
    """Yield a flag for each test of `run` that may have lost points through no mistake."""
    for grade_id in run.list_failed_tests():
        if run.assignment.points[grade_id] and (reason := _find_review_reason(run, grade_id)):
            yield ReviewFlag(reason, grade_id)


def find_upstream_errors(
    run: NotebookRun, grade_id: str
) -> list[tuple[NotebookNode, ExecutionError]]:
    """Return the errors of the statements that test `grade_id` needs, each with its cell."""
    dependencies = run.program.find_dependencies(grade_id, include_later_cells=True)
    errors = []
    for cell in run.program.cells:
        if is_test(cell) or get_origin(cell) is CellOrigin.STUB:
            continue
        for error in run.cell_results[cell.id].errors:
            needed = {name for s in dependencies if s.cell_id == cell.id for name in s.writes}
            if needed & find_written_names(error.statement):
                errors.append((cell, error))
    return errors


def _find_review_reason(run: NotebookRun, grade_id: str) -> str | None:
    result, saved_outputs = run.test_results[grade_id], run.context.saved_outputs
    if result.check_result.review_reason:
        return result.check_result.review_reason
    if saved_outputs.has_same_failure(result.check_result):
        return None
    upstream_errors = find_upstream_errors(run, grade_id)
    for cell, error in upstream_errors:
        if error.is_stop:
            return _describe_error(error, "the grader's limit stopped it")
        if cause := _find_environment_cause(error):
            return _describe_error(error, cause)
        if is_student_cell(cell) and saved_outputs.has_cell_run_without_error(cell.source):
            return _describe_error(error, "it ran on the student's machine")
    for error in result.errors:
        if cause := _find_environment_cause(error):
            return _describe_error(error, cause)
    errors = [error for _, error in upstream_errors] + list(result.errors)
    statements = run.program.find_dependencies(grade_id) & run.program.student_statements
    for statement in sorted(statements, key=lambda statement: statement.code):
        if cause := _describe_behaviour_difference(statement, errors):
            return cause
    is_function_check = isinstance(result.check_call, FunctionCheckCall)
    if not is_function_check and (names := _find_changed_constants(run, grade_id)):
        return (
            f"the student's notebook has another {' and '.join(names)}, as in a handout from an "
            "earlier release or from another course"
        )
    if not result.passed and _has_saved_passing_check(run, grade_id, result):
        failure = _summarize_text(str(errors[0])) if errors else result.check_result.mistake
        return f"the saved notebook shows it passing, but here it fails ({failure})"
    return None


def _describe_behaviour_difference(
    statement: Statement, errors: list[ExecutionError]
) -> str | None:
    """Describe how `statement`, which raised nothing, may behave differently in the grader."""
    if "input" in statement.reads and not statement.is_definition:
        return f"`{_summarize_text(statement.code)}` got no reply; nobody types into the grader"
    guards = [node for node in parse_cell(statement.code) if isinstance(node, ast.Try | ast.If)]
    for node in (node for guard in guards for node in ast.walk(guard)):
        if isinstance(node, ast.Import | ast.ImportFrom):
            library = (getattr(node, "module", None) or node.names[0].name).split(".")[0]
            names = find_bound_names([node])
            is_undefined = any(f"'{name}'" in error.message for name in names for error in errors)
            if is_undefined or library == "__main__" or not find_spec(library):
                return f"`{ast.unparse(node)}` was skipped; the grader is another machine"
    return None


def _find_changed_constants(run: NotebookRun, grade_id: str) -> list[str]:
    """Return the constants above a test, such as PRICES, that differ in the student's notebook."""
    changed, saved_outputs = set(), run.context.saved_outputs
    for cell in run.program.cells[: run.program.indices[grade_id]]:
        if get_origin(cell) is CellOrigin.INSTRUCTOR:
            for statement in parse_cell(cell.source):
                names = find_bound_names([statement]) & run.assignment.constants.keys()
                changed |= {n for n in names if saved_outputs.has_other_definition(n, statement)}
    return sorted(changed)


def _has_saved_passing_check(run: NotebookRun, grade_id: str, result: TestResult) -> bool:
    saved_outputs, call = run.context.saved_outputs, result.check_call
    if call:
        part = call.part if isinstance(call, FunctionCheckCall) else "all"
        return saved_outputs.has_passing_check(call.name, part)
    # Passing an instructor's visible assertions says nothing about the hidden ones.
    cell = run.program.cells[run.program.indices[grade_id]]
    return not result.is_hidden and saved_outputs.has_cell_run_without_error(cell.source)


def _find_environment_cause(error: ExecutionError) -> str | None:
    if instructor.__name__ in error.message:  # No student's machine has that package either.
        return None
    if error.name in ("ModuleNotFoundError", "ImportError", "UsageError"):
        return "the grader lacks that library, module or magic"
    error_type = getattr(builtins, error.name, None)
    is_os_error = isinstance(error_type, type) and issubclass(error_type, OSError)
    if is_os_error or error.name in ("URLError", "gaierror", "MemoryError"):
        return "the grader lacks that file, connection or permission"
    if VERSION_ERROR.search(error.message) or _is_removed_attribute(error):
        return "another version of that library may accept it"
    return None


def _is_removed_attribute(error: ExecutionError) -> bool:
    """Return whether a library lacks a name that is not a misspelling of one that it has."""
    match = MISSING_ATTRIBUTE.match(error.message)
    if not match or match[1].partition(".")[0] not in VERSIONED_LIBRARIES:
        return False
    names = dir(import_module(match[1])) if match[1] in SPELL_CHECKED_MODULES else []
    return not get_close_matches(match[2], names, cutoff=0.8)


def _describe_error(error: ExecutionError, cause: str) -> str:
    return f"`{error.line[:120]}` gave {error.name} ({error.message[:120]}); {cause}"


def _summarize_text(text: str) -> str:
    return " ".join(text.split())[:240]
