"""Flag failed tasks that share student code, since one mistake may then be charged twice."""

import ast
import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from kmeans_lab.checks.results import NOT_ATTEMPTED
from kmeans_lab.instructor.autograde.model_solution import is_import
from kmeans_lab.instructor.autograde.run import NotebookRun
from kmeans_lab.instructor.notebook.dataflow import Statement, compute_backward_slice
from kmeans_lab.instructor.notebook.syntax import parse_cell
from kmeans_lab.instructor.review_flags import ReviewFlag

WRITEFILE_PATH = re.compile(r"^%%(?:writefile|file) .*?(\S+\.py)", re.MULTILINE)


def flag_shared_code(run: NotebookRun) -> Iterator[ReviewFlag]:
    """Yield a flag for each failed test of `run` that shares code with an earlier failed task."""
    tested_variables = run.assignment.tested_variables
    earlier_failures: dict[str, dict[Statement | str, str]] = {}
    for grade_id in run.list_failed_tests():
        names = tested_variables.get(grade_id)
        is_blank = run.test_results[grade_id].check_result.mistake == NOT_ATTEMPTED
        if not names or is_blank or not run.assignment.points[grade_id]:
            continue
        code = _find_student_code(run, grade_id)
        for other_id, other_code in earlier_failures.items():
            shared = [label for key, label in code.items() if key in other_code]
            if shared and names.isdisjoint(tested_variables[other_id]):
                reason = f"it shares {shared[-1]} with {other_id}, which also fails"
                yield ReviewFlag(f"{reason}; one mistake may be charged twice", grade_id)
                break
        earlier_failures[grade_id] = code


def _find_student_code(run: NotebookRun, grade_id: str) -> dict[Statement | str, str]:
    """Return a label for each statement and module of the student's that one answer uses.

    Other tasks' answers are left out: they have their own tests, and a reference to replace them.
    """
    program, names = run.program, run.assignment.tested_variables[grade_id]
    other_names = {name for answer in run.model_solution.answers for name in answer.names} - names
    is_function = any(a.is_function and a.names <= names for a in run.model_solution.answers)
    statements = compute_backward_slice(
        names,
        program.statements if is_function else program.get_preceding_statements(grade_id),
        boundary=other_names | run.model_solution.instructor_variables - _find_definitions(run),
        include_overwritten=False,
    )
    code: dict[Statement | str, str] = {}
    for statement in filter(program.student_statements.__contains__, statements):
        if is_import(statement):
            modules = _find_imported_modules(statement) & _find_student_modules(run)
            code |= {module: f"the module `{module}`" for module in sorted(modules)}
        else:
            code[statement] = f"`{', '.join(sorted(statement.writes))}`"
    return code


def _find_definitions(run: NotebookRun) -> set[str]:
    return {n for s in run.program.student_statements if s.is_definition for n in s.writes}


def _find_imported_modules(statement: Statement) -> set[str]:
    modules = set()
    for node in parse_cell(statement.code):
        if isinstance(node, ast.ImportFrom):
            modules.add(node.module or "")
        elif isinstance(node, ast.Import):
            modules |= {alias.name for alias in node.names}
    return {module.partition(".")[0] for module in modules}


def _find_student_modules(run: NotebookRun) -> set[str]:
    written = [p for cell in run.program.student_cells for p in WRITEFILE_PATH.findall(cell.source)]
    paths = {*run.context.modules, *written} - run.assignment.data_files.keys()
    return {PurePosixPath(path).parts[0].removesuffix(".py") for path in paths}
