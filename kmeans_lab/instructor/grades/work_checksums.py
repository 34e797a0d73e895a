"""Identify the work that a decision about a cell judges, so that a change to it is noticed."""

from collections.abc import Mapping, Sequence
from itertools import takewhile
from pathlib import Path

from nbformat import NotebookNode
from nbgrader.utils import is_solution, is_task

from kmeans_lab.instructor.checksums import compute_checksum, compute_json_checksum
from kmeans_lab.instructor.notebook.cells import get_grade_id, is_student_cell, is_test


def find_answer_cells(cells: Sequence[NotebookNode], index: int) -> list[NotebookNode]:
    """Return the cells that answer the question at `index` in an autograded notebook's `cells`.

    A task has no answer cell. Its answer is the student's cells just below it, or else all of them.
    """
    if not is_task(cells[index]):
        return [cells[index]]
    following_cells = list(takewhile(is_student_cell, cells[index + 1 :]))
    return following_cells or list(filter(is_student_cell, cells))


def extract_cell_content(cells: Sequence[NotebookNode]) -> list[object]:
    """Return the text and the attachments of `cells`, without insignificant whitespace."""
    return [(_split_source(cell), cell.get("attachments")) for cell in cells]


def compute_submission_checksums(
    cells: Sequence[NotebookNode], auto_scores: Mapping[str, float | None], directory: Path
) -> dict[str, str]:
    """Return a checksum for each grade id that can have a score or a comment.

    An answer's checksum covers its text and images. A test can call any code, so its checksum
    covers all of the student's code, and the automatic score that a manual one would override.

    Args:
        cells: The cells of the autograded notebook.
        auto_scores: The automatic scores by grade id.
        directory: The submission's directory, which holds the student's Python modules.
    """
    code_cells = [cell for cell in cells if cell.cell_type == "code" and is_student_cell(cell)]
    modules = [compute_checksum(path.read_bytes()) for path in sorted(directory.rglob("*.py"))]
    code_checksum = compute_json_checksum([extract_cell_content(code_cells), modules])
    checksums = {}
    content: list[object]
    for index, cell in enumerate(cells):
        if is_test(cell):
            content = [code_checksum, float(auto_scores.get(get_grade_id(cell)) or 0)]
        elif is_solution(cell) or is_task(cell):
            content = [extract_cell_content(find_answer_cells(cells, index))]
        else:
            continue
        checksums[get_grade_id(cell)] = compute_json_checksum(content)
    return checksums


def _split_source(cell: NotebookNode) -> list[str]:
    if cell.cell_type == "code":  # Indentation is significant.
        return [line.rstrip() for line in cell.source.splitlines() if line.strip()]
    return cell.source.split()
