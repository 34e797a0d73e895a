"""Update cells from an earlier handout, so that outdated text is not taken for an answer."""

from dataclasses import replace

from nbgrader.utils import is_solution

from kmeans_lab.instructor.course.assignment import Assignment
from kmeans_lab.instructor.notebook.reader import SubmittedCell
from kmeans_lab.instructor.sanitize.matching import remove_whitespace


def update_outdated_cells(
    assignment: Assignment, cells: list[SubmittedCell]
) -> list[SubmittedCell]:
    """Return `cells` with each earlier source of `assignment` replaced by the current one."""
    current_cells = {cell.get("id"): cell for cell in assignment.cells}
    current_sources = {remove_whitespace(cell.source) for cell in assignment.cells}
    for cell_id, sources in assignment.source_history.items():
        current = current_cells.get(cell_id)
        new = current.source if current else ""
        is_prose = bool(current and current.cell_type != "code" and not is_solution(current))
        for old in sorted(sources, key=len, reverse=True):
            if old.strip() and remove_whitespace(old) not in current_sources:
                cells = [_replace_source(cell, old, new, is_prose) for cell in cells]
    return cells


def _replace_source(cell: SubmittedCell, old: str, new: str, is_prose: bool) -> SubmittedCell:
    if remove_whitespace(cell.text) == remove_whitespace(old):
        return replace(cell, text=new)
    if is_prose and cell.text.startswith(old) and not cell.text.startswith(new):
        return replace(cell, text=new + cell.text.removeprefix(old))
    return cell
