"""Match submitted cells to released cells, and locate the cells that the student inserted."""

from collections import Counter
from typing import Any

from nbformat import NotebookNode
from nbgrader.utils import is_solution

from kmeans_lab.instructor.notebook.cells import get_grade_id, is_test
from kmeans_lab.instructor.notebook.reader import SubmittedCell

type MatchedCells = dict[int, SubmittedCell]
"""The student's version of each released cell, by the released cell's index."""
type InsertedCells = list[list[SubmittedCell]]
"""Item i holds the student's own cells just before released cell i."""


def remove_whitespace(text: str) -> str:
    """Return `text` in a form that compares equal across reformatting."""
    return "".join(text.split())


def identify_cells(
    cells: list[SubmittedCell], released_cells: list[NotebookNode]
) -> list[int | None]:
    """Return, for each of `cells`, its index in `released_cells`, or None if it is new."""
    released_keys = [
        _get_match_keys(
            get_grade_id(cell), cell.get("id", ""), cell.source, cell.cell_type == "code"
        )
        for cell in released_cells
    ]
    counts = Counter(key for keys in released_keys for key in keys)
    indices = {key: i for i, keys in enumerate(released_keys) for key in keys if counts[key] == 1}
    submitted_keys = (_get_match_keys(c.grade_id, c.id, c.text, c.is_code) for c in cells)
    return [next((indices[k] for k in keys if k in indices), None) for keys in submitted_keys]


def align_cells(
    cells: list[SubmittedCell], released_cells: list[NotebookNode]
) -> tuple[MatchedCells, InsertedCells]:
    """Split `cells` into one match for each of `released_cells`, and the cells between them."""
    indices = identify_cells(cells, released_cells)
    best: dict[int, tuple[Any, SubmittedCell]] = {}
    previous_index = -1
    for cell, index in zip(cells, indices, strict=True):
        if index is not None:  # Among copies, prefer one that was edited and has not moved.
            released = released_cells[index]
            is_edited = remove_whitespace(cell.text) not in ("", remove_whitespace(released.source))
            has_same_id = cell.id == released.get("id")
            rank = is_edited and is_solution(released), has_same_id, previous_index == index - 1
            if index not in best or rank > best[index][0]:
                best[index] = rank, cell
            previous_index = index
    matched = {index: cell for index, (_, cell) in best.items()}
    inserted: InsertedCells = [[] for _ in range(len(released_cells) + 1)]
    position = 0
    for cell, index in zip(cells, indices, strict=True):
        if index is not None and matched[index] is cell:
            position = index + 1
        elif index is None or _is_relevant_copy(cell, matched[index], released_cells[index]):
            inserted[position].append(cell)
    return matched, inserted


def _get_match_keys(grade_id: str, cell_id: str, text: str, is_code: bool) -> list[tuple[int, str]]:
    """Return the non-empty keys that identify a cell, most reliable first."""
    first_check = text.partition("\n")[0] if text.startswith("check(") else ""
    prefix = first_check if is_code else remove_whitespace(text)[:50]
    keys = grade_id, cell_id, remove_whitespace(text), prefix
    return [(priority, key) for priority, key in enumerate(keys) if key]


def _is_relevant_copy(copy: SubmittedCell, original: SubmittedCell, released: NotebookNode) -> bool:
    """An exact copy of code is relevant too: students paste one to reset their variables."""
    is_executable = copy.is_code and not is_test(released)
    return is_executable or copy.text not in (original.text, released.source)
