"""Move written answers into their answer cells, wherever the student typed them."""

import ast
import re
from dataclasses import replace
from difflib import get_close_matches
from itertools import count
from typing import Any
from urllib.parse import quote

from nbformat import NotebookNode
from nbgrader.utils import is_solution

from kmeans_lab.instructor.notebook.reader import SubmittedCell
from kmeans_lab.instructor.notebook.syntax import parse_cell
from kmeans_lab.instructor.sanitize.matching import InsertedCells, MatchedCells

MISPLACED_ANSWER_NOTICE = SubmittedCell(
    "*The answer cell is empty. This is from elsewhere in the notebook:*", is_code=False
)


def extract_added_text(
    released: NotebookNode, history: list[str], submitted: SubmittedCell
) -> SubmittedCell:
    """Return the prose or comments in `submitted` that are not in `released` or its `history`."""
    original_lines = "\n".join([released.source, *history]).splitlines()
    lines = submitted.text.replace(released.source, "").splitlines()
    if released.cell_type == "code":
        lines = [line.partition("#")[2] for line in lines if line not in original_lines]
    # A line that is almost an original one is an edited copy, not an answer.
    added = [s for s in lines if s.strip() and not get_close_matches(s, original_lines, 1, 0.9)]
    return replace(submitted, text="\n\n".join(added), is_code=False)


def collect_written_answers(
    released_cells: list[NotebookNode],
    matched: MatchedCells,
    inserted: InsertedCells,
    added_text: MatchedCells,
    recognized_indices: set[int],
) -> None:
    """Join each written answer with adjacent text. Give an empty one all candidate text.

    Args:
        released_cells: The released notebook's cells.
        matched: The student's answers. Updated in place.
        inserted: The student's own cells. Updated in place.
        added_text: The text that the student added to instructor cells.
        recognized_indices: The released cells that the submission still contains.
    """
    answer_indices = [
        i for i, cell in enumerate(released_cells) if is_solution(cell) and cell.cell_type != "code"
    ]
    all_prose = [cell for group in inserted for cell in group if _is_prose(cell)]
    for i in answer_indices:
        before, after = (list(filter(_is_prose, inserted[group])) for group in (i, i + 1))
        answer = matched.get(i) or added_text.pop(i - 1, None)
        if parts := [*before, *filter(None, [answer]), *after]:
            matched[i] = _join_cells(parts)
        for group in (i, i + 1):
            inserted[group] = [cell for cell in inserted[group] if cell not in parts]
    unassigned_prose = [cell for group in inserted for cell in group if _is_prose(cell)]
    for i in answer_indices:
        # If its question was deleted, an answer may have been joined to another question.
        prose = unassigned_prose if i - 1 in recognized_indices else all_prose
        candidates = [*inserted[i], *inserted[i + 1], *prose, *added_text.values()]
        if i not in matched and candidates:
            matched[i] = _join_cells([MISPLACED_ANSWER_NOTICE, *candidates])
    for i, cell in added_text.items():
        if released_cells[i].cell_type != "code":
            inserted[i + 1].insert(0, cell)


def _is_prose(cell: SubmittedCell) -> bool:
    statements = parse_cell(cell.text) if cell.is_code else []
    return all(isinstance(s, ast.Expr) and isinstance(s.value, ast.Constant) for s in statements)


def _join_cells(cells: list[SubmittedCell]) -> SubmittedCell:
    """Join `cells` as Markdown. Different attachments with the same name get distinct names."""
    texts = []
    attachments: dict[str, Any] = {}
    all_names = {name for cell in cells for name in cell.attachments}
    for cell in cells:
        text = _convert_to_markdown(cell) if cell.is_code else cell.text
        for name, bundle in cell.attachments.items():
            if attachments.setdefault(name, bundle) != bundle:
                new_name = next(n for i in count(2) if (n := f"image-{i}") not in all_names)
                all_names.add(new_name)
                attachments[new_name] = bundle
                reference = rf"attachment:({re.escape(name)}|{re.escape(quote(name))})(?![\w.-])"
                text = re.sub(reference, f"attachment:{new_name}", text)
        texts.append(text)
    return SubmittedCell("\n\n".join(texts), is_code=False, attachments=attachments)


def _convert_to_markdown(cell: SubmittedCell) -> str:
    return re.sub(r"(?m)^# ?", "", cell.text) if _is_prose(cell) else f"```\n{cell.text}\n```"
