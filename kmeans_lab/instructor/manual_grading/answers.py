"""Read students' answers from the notebooks in autograded/."""

from dataclasses import dataclass

from nbformat import NotebookNode

from kmeans_lab.errors import UserError
from kmeans_lab.instructor.course.assignment import Assignment
from kmeans_lab.instructor.grades.work_checksums import find_answer_cells
from kmeans_lab.instructor.manual_grading.questions import Question, get_cell_id
from kmeans_lab.instructor.notebook.cells import get_grade_id
from kmeans_lab.instructor.notebook.reader import read_notebook


@dataclass(frozen=True)
class Answer:
    cells: list[NotebookNode]
    result_cells: list[NotebookNode]
    """The cells whose outputs the question refers to."""


def load_autograded_cells(assignment: Assignment, student: str) -> list[NotebookNode]:
    """Return the cells of `student`'s notebook for `assignment`, or none if it is unreadable."""
    try:
        return read_notebook(assignment.get_autograded_path(student)).cells
    except FileNotFoundError, UserError:
        return []


def find_answer(question: Question, cells: list[NotebookNode]) -> Answer | None:
    """Return the answer to `question` in an autograded notebook's `cells`, if it has that cell."""
    grade_ids = [get_grade_id(cell) for cell in cells]
    if question.grade_id not in grade_ids:
        return None
    result_cells = [
        cell
        for cell in cells
        if (get_cell_id(cell) in question.result_cell_ids and cell.get("outputs"))
        or (get_cell_id(cell) in question.chart_cell_ids and _has_image(cell))
    ]
    return Answer(find_answer_cells(cells, grade_ids.index(question.grade_id)), result_cells)


def _has_image(cell: NotebookNode) -> bool:
    bundles = (output.get("data", {}) for output in cell.get("outputs", []))
    return any(mime_type.startswith("image/") for bundle in bundles for mime_type in bundle)
