"""A sanitized notebook as a program: its code cells, and the statements that each test needs."""

import builtins
from collections.abc import Iterable

from nbformat import NotebookNode

from kmeans_lab.instructor.course.assignment import Assignment
from kmeans_lab.instructor.notebook.cells import get_grade_id, is_student_cell, is_test
from kmeans_lab.instructor.notebook.dataflow import (
    Statement,
    analyze_cell,
    compute_backward_slice,
    find_read_names,
    find_written_names,
)
from kmeans_lab.instructor.notebook.syntax import find_referenced_names
from kmeans_lab.instructor.sanitize import is_inserted_cell


def list_statements(cells: Iterable[NotebookNode]) -> list[Statement]:
    """Return the statements of the code `cells` that are not tests, in order."""
    return [
        statement
        for cell in cells
        if cell.cell_type == "code" and not is_test(cell)
        for statement in analyze_cell(cell.source, cell.get("id", ""))
    ]


class Program:
    """The code cells of `notebook`, which is a sanitized submission for `assignment`."""

    def __init__(self, assignment: Assignment, notebook: NotebookNode) -> None:
        self.assignment = assignment
        self.cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
        self.student_cells = list(filter(is_student_cell, self.cells))
        self.indices = {get_grade_id(c): i for i, c in enumerate(self.cells) if get_grade_id(c)}
        """Each nbgrader cell's index in `cells`, by grade id."""
        self.statements = list_statements(self.cells)
        self.student_statements = frozenset(list_statements(self.student_cells))
        written_names = {name for s in self.student_statements for name in s.writes}
        self.shadowed_builtins = written_names & vars(builtins).keys()

    def get_test_names(self, grade_id: str) -> set[str]:
        """Return every name that occurs in test `grade_id`."""
        test = self.assignment.tests[grade_id]
        return find_referenced_names(test.visible + test.hidden)

    def get_preceding_statements(self, grade_id: str) -> list[Statement]:
        """Return the statements that run before the cell `grade_id`."""
        return list_statements(self.cells[: self.indices[grade_id]])

    def find_dependencies(self, grade_id: str, include_later_cells: bool = False) -> set[Statement]:
        """Return the statements that test `grade_id` may depend on."""
        statements = (
            self.statements if include_later_cells else self.get_preceding_statements(grade_id)
        )
        return set(compute_backward_slice(self.get_test_names(grade_id), statements))

    def find_used_names(self, grade_id: str) -> set[str]:
        """Return the variables that test `grade_id` may read, directly or indirectly."""
        return self.get_test_names(grade_id) | find_read_names(self.find_dependencies(grade_id))

    def find_answer_versions(self, grade_id: str) -> list[NotebookNode]:
        """Return the student cells that each write all the tested variables of test `grade_id`."""
        names = self.assignment.tested_variables.get(grade_id)
        return [c for c in self.student_cells if names and names <= find_written_names(c.source)]

    def is_above(self, cell: NotebookNode, grade_id: str) -> bool:
        """Return whether `cell` comes before the cell `grade_id`."""
        return any(cell.id == other.id for other in self.cells[: self.indices[grade_id]])

    def is_task_attempted(self, grade_id: str) -> bool:
        """Return whether the student wrote code in or next to the answer cell of a test."""
        solution = self.assignment.solution_cells.get(grade_id)
        if solution is None or get_grade_id(solution) not in self.indices:
            return False
        index = self.indices[get_grade_id(solution)]
        adjacent_cells = self.cells[max(index - 1, 0) : index + 2]
        return is_student_cell(self.cells[index]) or any(map(is_inserted_cell, adjacent_cells))
