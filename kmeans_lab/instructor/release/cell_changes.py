"""Reject changes to graded cells that nbgrader cannot apply once there are submissions."""

from collections.abc import Callable

from nbformat import NotebookNode
from nbgrader.utils import is_grade, is_locked, is_solution, is_task

from kmeans_lab.errors import UserError
from kmeans_lab.instructor.course import Assignment
from kmeans_lab.instructor.notebook.cells import get_grade_id

CELL_KIND_PREDICATES: dict[str, Callable[[NotebookNode], bool]] = {
    "grade": is_grade,
    "solution": is_solution,
    "task": is_task,
    "source": lambda cell: is_solution(cell) or is_locked(cell) or is_task(cell),
}


def reject_cell_changes(drafts: list[Assignment]) -> None:
    """Raise UserError if `drafts` add or remove nbgrader cells of a graded assignment."""
    course, name = drafts[0].course, drafts[0].name
    with course.open_gradebook() as gradebook:
        old_cells = gradebook.list_immutable_cells(name)
    if not old_cells:
        return
    new_cells = {
        (draft.notebook_name, kind, get_grade_id(cell))
        for draft in drafts
        for cell in draft.cells
        for kind, is_kind in CELL_KIND_PREDICATES.items()
        if is_kind(cell)
    }
    if added := {stem for stem, _, _ in new_cells} - {stem for stem, _, _ in old_cells}:
        raise UserError(f"source/{name} has a second notebook, {min(added)}. Move it out.")
    if changed := sorted({grade_id for _, _, grade_id in old_cells ^ new_cells}):
        raise UserError(
            f"{name} has graded submissions, so nbgrader cannot add or remove cells: "
            f"{', '.join(changed)}. Put new tests in a test cell that exists. To drop a test, "
            "set its points to 0."
        )
