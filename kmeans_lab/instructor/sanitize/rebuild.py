"""Assemble the sanitized notebook from the released cells and the student's text."""

import ast
import copy

import nbformat
from nbformat import NotebookNode
from nbgrader.utils import is_locked, is_solution

from kmeans_lab.instructor.course.assignment import Assignment
from kmeans_lab.instructor.notebook.cells import ORIGIN_KEY, CellOrigin, get_grade_id, is_test
from kmeans_lab.instructor.notebook.dataflow import find_written_names
from kmeans_lab.instructor.notebook.reader import SubmittedCell
from kmeans_lab.instructor.notebook.syntax import (
    find_added_statements,
    find_bound_names,
    parse_cell,
    transform_ipython_syntax,
)
from kmeans_lab.instructor.notebook.syntax_errors import isolate_syntax_errors
from kmeans_lab.instructor.sanitize.matching import (
    InsertedCells,
    MatchedCells,
    align_cells,
    remove_whitespace,
)
from kmeans_lab.instructor.sanitize.source_history import update_outdated_cells
from kmeans_lab.instructor.sanitize.written_answers import (
    collect_written_answers,
    extract_added_text,
)

INSERTED_ID_PREFIX = "added-"


def sanitize_notebook(assignment: Assignment, cells: list[SubmittedCell]) -> NotebookNode:
    """Return the released notebook with the student's answers and inserted cells in it.

    Args:
        assignment: Provides the released notebook.
        cells: The submitted cells.

    Returns:
        A notebook in which every cell has a `CellOrigin`.
    """
    released_cells = assignment.cells
    matched, inserted = align_cells(update_outdated_cells(assignment, cells), released_cells)
    recognized_indices = set(matched)
    added_text = _drop_unchanged_cells(assignment, matched, inserted)
    stubs = {"", *(remove_whitespace(cell.source) for cell in released_cells if is_solution(cell))}
    inserted = [[c for c in group if remove_whitespace(c.text) not in stubs] for group in inserted]
    _fill_empty_code_answers(assignment, matched, inserted, added_text)
    collect_written_answers(released_cells, matched, inserted, added_text, recognized_indices)
    notebook = nbformat.v4.new_notebook(metadata=assignment.released.metadata)
    for index, group in enumerate(inserted):
        for offset, cell in enumerate(group):
            create = nbformat.v4.new_code_cell if cell.is_code else nbformat.v4.new_markdown_cell
            empty_cell = create(id=f"{INSERTED_ID_PREFIX}{index}-{offset}")
            notebook.cells.append(_merge_cell(empty_cell, cell))
        if index < len(released_cells):
            notebook.cells.append(_merge_cell(released_cells[index], matched.get(index)))
    return notebook


def is_inserted_cell(cell: NotebookNode) -> bool:
    """Return whether `cell`, of a sanitized notebook, is one that the student inserted."""
    return cell.id.startswith(INSERTED_ID_PREFIX)


def _drop_unchanged_cells(
    assignment: Assignment, matched: MatchedCells, inserted: InsertedCells
) -> MatchedCells:
    """Leave only the student's edits in `matched`. Return the text added to instructor cells."""
    added_text: MatchedCells = {}
    for index in sorted(matched):
        released, submitted = assignment.cells[index], matched.pop(index)
        if submitted.text == released.source:
            continue
        if is_solution(released):
            if not _is_stub(released, submitted):
                matched[index] = submitted
            continue
        history = assignment.source_history.get(released.get("id", ""), [])
        addition = extract_added_text(released, history, submitted)
        if addition.text and not is_test(released):
            added_text[index] = addition
        if released.cell_type == "code" and is_locked(released):
            _move_added_code(assignment, index, submitted, inserted)
        elif released.cell_type == "code":
            matched[index] = submitted
    return added_text


def _fill_empty_code_answers(
    assignment: Assignment, matched: MatchedCells, inserted: InsertedCells, added_text: MatchedCells
) -> None:
    for index, released in enumerate(assignment.cells):
        names = assignment.tested_variables.get(get_grade_id(released))
        if names and is_solution(released) and index not in matched:
            above = added_text.get(index - 1)
            if above and names <= find_bound_names(parse_cell(above.code)):
                inserted[index].append(added_text.pop(index - 1))  # Merged into its question.
            _fill_answer_from_inserted_cell(names, index, matched, inserted)


def _is_stub(released: NotebookNode, submitted: SubmittedCell) -> bool:
    """Return whether an answer cell is empty, or unchanged except for whitespace and comments."""
    if remove_whitespace(submitted.text) in ("", remove_whitespace(released.source)):
        return True
    statements = parse_cell(submitted.code) if released.cell_type == "code" else []
    return bool(statements) and not find_added_statements(statements, parse_cell(released.source))


def _move_added_code(
    assignment: Assignment, index: int, submitted: SubmittedCell, inserted: InsertedCells
) -> None:
    """Move the statements that were added to a locked cell to new cells before and after it."""
    released = assignment.cells[index]
    sources = [
        released.source,
        assignment.released_sources.get(get_grade_id(released), ""),
        *assignment.source_history.get(released.get("id", ""), []),
    ]
    original = [statement for source in sources for statement in parse_cell(source)]
    original_names = find_bound_names(original)
    before: list[str] = []
    after: list[str] = []
    destination = before
    for statement in parse_cell(isolate_syntax_errors(transform_ipython_syntax(submitted.code))):
        names = find_bound_names([statement])
        if find_added_statements([statement], original) and not (names and names <= original_names):
            destination.append(ast.unparse(statement))
        elif not is_test(released):
            destination = after
    inserted[index].append(SubmittedCell("\n".join(before), is_code=True))
    inserted[index + 1].insert(0, SubmittedCell("\n".join(after), is_code=True))


def _fill_answer_from_inserted_cell(
    names: set[str], index: int, matched: MatchedCells, inserted: InsertedCells
) -> None:
    """Fill the empty answer cell at `index` with the nearest inserted cell that sets `names`."""

    def get_sort_key(location: tuple[int, int]) -> tuple[bool, bool, int, int]:
        group, offset = location
        return not inserted[group][offset].is_code, group < index, abs(group - index), -offset

    candidates = [
        (group, offset)
        for group, cells in enumerate(inserted)
        for offset, cell in enumerate(cells)
        if names
        <= (
            find_written_names(cell.text)
            if cell.is_code
            else find_bound_names(parse_cell(cell.code))
        )
    ]
    if not candidates:
        return
    group, offset = min(candidates, key=get_sort_key)
    matched[index] = inserted[group].pop(offset)
    if group in (index, index + 1):  # The neighbouring cells keep their order.
        neighbours = inserted[index] + inserted[index + 1]
        split = offset if group == index else len(inserted[index]) + offset
        inserted[index], inserted[index + 1] = neighbours[:split], neighbours[split:]


def _merge_cell(released: NotebookNode, submitted: SubmittedCell | None) -> NotebookNode:
    cell = copy.deepcopy(released)
    if submitted:
        origin = CellOrigin.STUDENT
        cell.source = submitted.code if cell.cell_type == "code" else submitted.text
        if submitted.attachments and cell.cell_type != "code":
            cell.attachments = submitted.attachments
    else:
        origin = CellOrigin.STUB if is_solution(released) else CellOrigin.INSTRUCTOR
    cell.metadata[ORIGIN_KEY] = origin.value
    return cell
