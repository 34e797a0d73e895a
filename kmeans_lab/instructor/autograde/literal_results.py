"""Flag passing results that were typed in as numbers, with no code that computes them."""

import ast
from collections.abc import Iterator

from nbformat import NotebookNode

from kmeans_lab.instructor.autograde.model_solution import ReferenceAnswer, is_import
from kmeans_lab.instructor.autograde.notebook_program import list_statements
from kmeans_lab.instructor.autograde.run import NotebookRun
from kmeans_lab.instructor.notebook.cells import get_grade_id, is_student_cell, is_test
from kmeans_lab.instructor.notebook.dataflow import compute_backward_slice, find_read_names
from kmeans_lab.instructor.notebook.syntax import parse_cell
from kmeans_lab.instructor.review_flags import ReviewFlag

MAX_READABLE_INTEGER = 1_000  # A smaller whole number, such as the best K, can be read off a chart.
MAX_READABLE_COUNT = 2  # Distinct numbers. A longer list is a computed result.
CONVERSIONS = {
    *("array", "asarray", "reshape", "astype", "copy", "float", "float64", "int", "round"),
    *("dict", "list", "tuple", "zip", "range", "enumerate", "DataFrame", "Series", "to_numpy"),
}


def flag_literal_results(run: NotebookRun) -> Iterator[ReviewFlag]:
    """Yield a flag for each test of `run` that earned points for a typed-in result."""
    for answer in run.model_solution.answers:
        if answer.is_function or not answer.needs_data:
            continue
        for grade_id in answer.test_ids:
            if run.test_results[grade_id].passed and run.assignment.points[grade_id]:
                names = [
                    name
                    for name in sorted(answer.names)
                    if _is_literal_variable(run, name, grade_id)
                ]
                if names and not _has_supporting_code(run, answer):
                    reason = f"`{'`, `'.join(names)}` is typed in, and no code computes it"
                    yield ReviewFlag(reason, grade_id)


def _is_literal_variable(run: NotebookRun, name: str, grade_id: str) -> bool:
    """Return whether the variable `name` comes only from numbers in the student's code."""
    statements = compute_backward_slice(
        [name], run.program.get_preceding_statements(grade_id), include_overwritten=False
    )
    statements = [statement for statement in statements if not is_import(statement)]
    if not run.program.student_statements.issuperset(statements):
        return False
    nodes = [node for s in statements for root in parse_cell(s.code) for node in ast.walk(root)]
    calls = {ast.unparse(n.func).rpartition(".")[2] for n in nodes if isinstance(n, ast.Call)}
    numbers = [
        n.value for n in nodes if isinstance(n, ast.Constant) and isinstance(n.value, int | float)
    ]
    is_readable = len(set(numbers)) <= MAX_READABLE_COUNT and not any(
        n % 1 or n >= MAX_READABLE_INTEGER for n in numbers
    )
    return calls <= CONVERSIONS and not is_readable


def _has_supporting_code(run: NotebookRun, answer: ReferenceAnswer) -> bool:
    """Return whether the notebook has code whose output the student may have copied."""
    if answer.called_functions:
        working_functions = {
            name
            for other in run.model_solution.answers
            if other.is_function and run.has_full_score(other.test_ids[0])
            for name in other.names
        }
        called = find_read_names(s for s in run.program.student_statements if not s.is_definition)
        return answer.called_functions <= called & working_functions
    task_cells: list[NotebookNode] = []
    solution_id = get_grade_id(run.assignment.solution_cells[answer.test_ids[0]])
    for cell in run.program.cells[: run.program.indices[answer.test_ids[0]]]:
        if is_test(cell) and run.program.is_above(cell, solution_id):
            task_cells.clear()
        elif is_student_cell(cell):
            task_cells.append(cell)
    imported = {name for s in answer.statements if is_import(s) for name in s.writes}
    data = answer.inputs - imported - answer.names
    return bool(data & find_read_names(list_statements(task_cells)))
