"""What the grader derives from the instructor's notebook: its data, and its reference answers."""

import ast
import builtins
from dataclasses import dataclass
from functools import lru_cache

from nbformat import NotebookNode
from nbgrader.utils import is_solution

from kmeans_lab.instructor.autograde.notebook_program import list_statements
from kmeans_lab.instructor.course.assignment import Assignment
from kmeans_lab.instructor.notebook.cells import get_grade_id
from kmeans_lab.instructor.notebook.dataflow import (
    Statement,
    compute_backward_slice,
    find_read_names,
)
from kmeans_lab.instructor.notebook.syntax import parse_cell


@dataclass(frozen=True)
class ReferenceAnswer:
    """The model solution's version of one tested function, or of one test's variables."""

    names: frozenset[str]
    is_function: bool
    test_ids: tuple[str, ...]
    """The tests of these names, in order."""
    statements: tuple[Statement, ...]
    """Compute `names` from `inputs`."""
    inputs: frozenset[str]
    """The instructor's variables, and the earlier tested variables, that `statements` read."""
    called_functions: frozenset[str]
    """The tested functions that the answer cell calls to compute `names`."""
    needs_data: bool
    """Whether it depends on more than constants, and so cannot be worked out by hand."""


@dataclass(frozen=True)
class ModelSolution:
    """The analysis of an assignment's source notebook."""

    instructor_variables: frozenset[str]
    """The variables that instructor cells write, and no answer cell does."""
    answers: tuple[ReferenceAnswer, ...]


@lru_cache(maxsize=8)
def analyze_model_solution(assignment: Assignment) -> ModelSolution:
    """Return the analysis of the source notebook of `assignment`."""
    cells = assignment.source_template.cells
    solution_statements = list_statements(filter(is_solution, cells))
    instructor_statements = list_statements(cell for cell in cells if not is_solution(cell))
    variables = {name for s in instructor_statements for name in s.writes}
    variables -= {name for s in solution_statements for name in s.writes}
    functions = {name for s in solution_statements if s.is_definition for name in s.writes}

    test_ids: dict[str, list[str]] = {}
    for grade_id in assignment.tests:
        for name in sorted(assignment.tested_variables.get(grade_id, ())):
            test_ids.setdefault(name, []).append(grade_id)
    groups: dict[tuple[str, ...], set[str]] = {}  # Variables with the same tests go together.
    for name, ids in test_ids.items():
        groups.setdefault((name if name in functions else "", *ids), set()).add(name)
    answers = [
        _build_answer(assignment, names, tuple(ids), test_ids.keys() & functions, set(test_ids))
        for (_, *ids), names in groups.items()
    ]
    return ModelSolution(frozenset(variables), tuple(answers))


def is_import(statement: Statement) -> bool:
    """Return whether `statement` is an import."""
    return any(isinstance(n, ast.Import | ast.ImportFrom) for n in parse_cell(statement.code))


def _build_answer(
    assignment: Assignment,
    names: set[str],
    test_ids: tuple[str, ...],
    tested_functions: set[str],
    tested_names: set[str],
) -> ReferenceAnswer:
    cells = _get_cells_up_to_grade_id(
        assignment, get_grade_id(assignment.solution_cells[test_ids[-1]])
    )
    all_statements, answer_statements = list_statements(cells), list_statements(cells[-1:])
    solution_statements = set(list_statements(filter(is_solution, cells)))
    # The kernel already holds the instructor's data and the earlier tasks' variables.
    candidates = [
        s for s in all_statements if s in solution_statements or s.is_definition or is_import(s)
    ]
    boundary = tested_names - tested_functions - {n for s in answer_statements for n in s.writes}
    statements = compute_backward_slice(
        names, candidates, boundary=boundary, include_overwritten=False
    )
    data_statements = [
        s
        for s in compute_backward_slice(names, all_statements, include_overwritten=False)
        if s not in candidates and not s.writes <= assignment.constants.keys()
    ]
    direct_reads = find_read_names(s for s in statements if s in answer_statements)
    return ReferenceAnswer(
        names=frozenset(names),
        is_function=names <= tested_functions,
        test_ids=test_ids,
        statements=tuple(statements),
        inputs=frozenset(find_read_names(statements) - vars(builtins).keys()),
        called_functions=frozenset(direct_reads & tested_functions),
        needs_data=bool(data_statements),
    )


def _get_cells_up_to_grade_id(assignment: Assignment, grade_id: str) -> list[NotebookNode]:
    cells = assignment.source_template.cells
    return cells[: list(map(get_grade_id, cells)).index(grade_id) + 1]
