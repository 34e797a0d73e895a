"""A released notebook of an assignment, with its tests, data files and model solution."""

import ast
import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from nbformat import NotebookNode
from nbgrader.utils import is_locked, is_solution
lazy from nbgrader.preprocessors import ClearHiddenTests

from kmeans_lab.errors import UserError
from kmeans_lab.instructor.checksums import compute_checksum
from kmeans_lab.instructor.course.file_references import (
    find_referenced_files,
    list_supporting_files,
)
from kmeans_lab.instructor.course.history import load_history
from kmeans_lab.instructor.course.model import Course
from kmeans_lab.instructor.course.placeholders import render_placeholders
from kmeans_lab.instructor.notebook.cells import get_grade_id, is_test
from kmeans_lab.instructor.notebook.reader import read_notebook
from kmeans_lab.instructor.notebook.syntax import (
    extract_constants,
    find_bound_names,
    find_delimited_statements,
    find_referenced_names,
    parse_cell,
    parse_cell_or_raise_error,
)


class TestCell(NamedTuple):
    """The statements of a test cell, or the error that prevents parsing it."""

    visible: list[ast.stmt]
    hidden: list[ast.stmt]
    syntax_error: str = ""


@dataclass(frozen=True, eq=False)
class Assignment:
    """One notebook of the assignment `name`."""

    course: Course
    name: str
    notebook_name: str
    release_directory: Path
    released_sources: dict[str, str]
    """The source of each nbgrader cell at release, hidden tests included, by grade id."""

    @cached_property
    def released(self) -> NotebookNode:
        """The notebook that students get."""
        return read_notebook(self.release_directory / f"{self.notebook_name}.ipynb")

    @cached_property
    def source_template(self) -> NotebookNode:
        """The instructor's notebook, before its placeholders are rendered."""
        return read_notebook(self.get_directory("source") / f"{self.notebook_name}.ipynb")

    @cached_property
    def source(self) -> NotebookNode:
        """The instructor's notebook, with the solutions and the model answers."""
        return render_placeholders(self.source_template, self.get_directory("source"))

    @property
    def cells(self) -> list[NotebookNode]:
        return self.released.cells

    def get_directory(self, step: str, student: str = ".") -> Path:
        """Return this assignment's directory for nbgrader's `step` and the id `student`."""
        return self.course.get_directory(step, self.name, student)

    def get_autograded_path(self, student: str) -> Path:
        """Return the path of the autograded notebook of `student`."""
        return self.get_directory("autograded", student) / f"{self.notebook_name}.ipynb"

    @cached_property
    def points(self) -> dict[str, float]:
        """The maximum score of each graded cell, by grade id."""
        graded = [cell for cell in self.cells if "points" in cell.metadata.get("nbgrader", {})]
        return {get_grade_id(cell): float(cell.metadata.nbgrader.points) for cell in graded}

    @cached_property
    def tests(self) -> dict[str, TestCell]:
        """The autograder test cells, by grade id."""
        delimiters = ClearHiddenTests(config=self.course.config)
        tests = {}
        for cell in filter(is_test, self.cells):
            grade_id = get_grade_id(cell)
            full_source = self.released_sources[grade_id]
            hidden = find_delimited_statements(
                full_source, delimiters.begin_test_delimeter, delimiters.end_test_delimeter
            )
            try:
                parse_cell_or_raise_error(full_source)
                tests[grade_id] = TestCell(list(parse_cell_or_raise_error(cell.source)), hidden)
            except SyntaxError as error:
                message = f"{(error.text or '').strip()}\nSyntaxError: {error.msg}"
                tests[grade_id] = TestCell([], [], message)
        return tests

    @cached_property
    def constants(self) -> dict[str, Any]:
        """The variables that the released notebook sets to literal values."""
        return extract_constants(self.cells)

    @cached_property
    def data_files(self) -> dict[str, bytes]:
        """The files that students get beside the notebook, by relative path."""
        return {
            path.relative_to(self.release_directory).as_posix(): path.read_bytes()
            for path in sorted(self.release_directory.rglob("*"))
            if path.is_file() and path.suffix not in (".whl", ".ipynb")
        }

    @cached_property
    def hidden_files(self) -> dict[str, bytes]:
        """The files of `source/<name>/` that tests use and students do not get, by path."""
        files = list_supporting_files(self.get_directory("source"))
        tests = [self.released_sources[get_grade_id(cell)] for cell in filter(is_test, self.cells)]
        paths = find_referenced_files(tests, files) - self.data_files.keys()
        return {path: files[path].read_bytes() for path in sorted(paths)}

    @cached_property
    def hidden_file_checksums(self) -> dict[str, str]:
        """The checksum of each of `hidden_files`, by relative path."""
        return {path: compute_checksum(content) for path, content in self.hidden_files.items()}

    @cached_property
    def locked_variables(self) -> set[str]:
        """The variables that locked cells set, and that no other cell sets again."""
        locked_names, other_names = set[str](), set[str]()
        for cell in self.source_template.cells:
            if cell.cell_type == "code":
                names = locked_names if is_locked(cell) and not is_test(cell) else other_names
                names |= find_bound_names(parse_cell(cell.source))
        return locked_names - other_names

    @cached_property
    def solution_cells(self) -> dict[str, NotebookNode]:
        """The last code solution cell before each test, by the test's grade id."""
        solutions, latest = {}, None
        for cell in self.source_template.cells:
            if is_solution(cell) and cell.cell_type == "code":
                latest = cell
            elif is_test(cell) and latest:
                solutions[get_grade_id(cell)] = latest
        return solutions

    @cached_property
    def tested_variables(self) -> dict[str, set[str]]:
        """The tested variables of a solution cell, by its grade id and by those of its tests."""
        variables: dict[str, set[str]] = {}
        for grade_id, solution in self.solution_cells.items():
            variables[grade_id] = find_bound_names(
                parse_cell(solution.source)
            ) & find_referenced_names(parse_cell(self.released_sources.get(grade_id, "")))
            variables.setdefault(get_grade_id(solution), set()).update(variables[grade_id])
        return variables

    @cached_property
    def source_history(self) -> dict[str, list[str]]:
        """Every source that a cell has been released with, by cell id."""
        return load_history(self.course, self.name).cell_sources

    @cached_property
    def other_notebooks(self) -> list[NotebookNode]:
        """The course's other notebooks, which a student might submit by mistake."""
        own_path = self.get_directory("release") / f"{self.notebook_name}.ipynb"
        paths = self.course.get_directory("release").glob("*/*.ipynb")
        return [read_notebook(path) for path in paths if not path.samefile(own_path)]

    @cached_property
    def checksum(self) -> str:
        """A stored checksum of the cells, limits, data files and custom exercises."""
        limits = [self.course.cell_seconds, self.course.memory_mb]
        sources = "".join(self.released_sources.values())
        exercise_paths = sorted(self.course.exercises_directory.glob("*.py"))
        exercises = [path.read_bytes() for path in exercise_paths if path.stem in sources]
        reads_solutions = any(b"load_solution" in content for content in exercises)
        return compute_checksum(
            json.dumps([self.cells, self.released_sources, *limits], sort_keys=True),
            *(content for path, content in self.data_files.items() if not path.endswith(".md")),
            *exercises,
            *(cell.source for cell in self.solution_cells.values() if reads_solutions),
            *(path + checksum for path, checksum in self.hidden_file_checksums.items()),
        )


def load_assignment(course: Course, name: str, notebook_name: str | None = None) -> Assignment:
    """Load a released assignment.

    Args:
        course: The course that contains it.
        name: The assignment's name.
        notebook_name: The notebook's file name without its suffix. Required if there are several.

    Raises:
        UserError: If it is not released, or a test or hidden file has changed since its release.
    """
    if name not in (released_names := course.list_assignments()):
        if name in course.list_assignments("source"):
            raise UserError(f"{name} is not released. Run kmeans-lab release.")
        raise UserError(
            f"{name!r} is not released in this course. Choose from {', '.join(released_names)}."
        )
    release_directory = course.get_directory("release", name)
    stems = [path.stem for path in release_directory.glob("*.ipynb")]
    if notebook_name is None and len(stems) > 1:
        raise UserError(f"{name} has several notebooks, {stems}. Use nbgrader autograde for it.")
    notebook_name = notebook_name or stems[0]
    with course.open_gradebook() as gradebook:
        sources = gradebook.load_cell_sources(name, notebook_name)
    if sources is None:
        raise UserError(f"The gradebook does not contain {name}. Run kmeans-lab release.")
    assignment = Assignment(course, name, notebook_name, release_directory, sources)
    _reject_edited_tests(assignment)
    _reject_edited_hidden_files(assignment)
    return assignment


def _reject_edited_tests(assignment: Assignment) -> None:
    for cell in filter(is_test, assignment.source_template.cells):
        grade_id = get_grade_id(cell)
        released_source = assignment.released_sources.get(grade_id, "")
        # nbgrader expands AUTOTEST lines at release, so such a source always differs.
        is_unchanged = released_source.strip() == cell.source.strip() or "AUTOTEST" in cell.source
        if not is_unchanged or assignment.points.get(grade_id) != cell.metadata.nbgrader.points:
            raise UserError(
                f"The test {grade_id} was edited after {assignment.name} was released. "
                "Run kmeans-lab release."
            )


def _reject_edited_hidden_files(assignment: Assignment) -> None:
    """Hidden files are read from source/, so a lost or edited one would fail correct answers."""
    history = load_history(assignment.course, assignment.name)
    expected = history.hidden_file_checksums.get(assignment.notebook_name, {})
    if changed := expected.items() ^ assignment.hidden_file_checksums.items():
        raise UserError(
            f"source/{assignment.name}/{min(changed)[0]}, which hidden tests use, was changed or "
            "removed after the release. Restore it, or run kmeans-lab release."
        )
