"""Extract the manually graded questions, with their model answers and rubrics."""

import re
from dataclasses import dataclass
from typing import Any

from nbformat import NotebookNode
from nbgrader.utils import is_grade, is_solution, is_task

from kmeans_lab.instructor.course.assignment import Assignment
from kmeans_lab.instructor.course.task_titles import derive_task_titles
from kmeans_lab.instructor.notebook.cells import get_grade_id, is_test
from kmeans_lab.instructor.notebook.syntax import find_bound_names, parse_cell

RUBRIC_START = re.compile(
    r"[*_#]* ?Marking guide[.:]?[*_]*[.:]?|=== BEGIN MARK SCHEME ===", re.IGNORECASE
)
DELIMITER = re.compile(r"^.*\b(BEGIN|END) (SOLUTION|MARK SCHEME)\b.*\n?", re.MULTILINE)
ITEM_POINTS = re.compile(r"[*_]*(?<![\w.,])(-?\d*[.,]?\d+) (?:points?|marks?|pts?)[*_]*:[*_]*")
QUALIFIER_START = re.compile(r"(?<=[.\n])\s*(?=Half for|No credit)")
HEADING = re.compile(r"^#+ +([^:\n]+)", re.MULTILINE)


@dataclass(frozen=True)
class RubricItem:
    """One criterion for which an answer can earn points."""

    text: str
    points: float


@dataclass(frozen=True)
class Question:
    grade_id: str
    title: str
    points: float
    text: str
    model_answer: str
    """In Markdown."""
    text_attachments: dict[str, Any]
    answer_attachments: dict[str, Any]
    rubric_items: list[RubricItem]
    guidance: str
    """The text of the rubric that belongs to no item."""
    result_cell_ids: set[str]
    """The cells whose outputs accompany an answer, each by its grade id or else its cell id."""
    chart_cell_ids: set[str]
    """The handout's cells that accompany an answer if they display an image, by id as above."""
    is_result_dependent: bool
    """Whether the same text can be correct for one student and incorrect for another."""


def list_questions(assignment: Assignment) -> list[Question]:
    """Return the manually graded questions of `assignment`, in notebook order."""
    return [
        _build_question(assignment, index)
        for index, cell in enumerate(assignment.source.cells)
        if is_task(cell) or (is_grade(cell) and is_solution(cell))
        if get_grade_id(cell) in assignment.points
    ]


def get_cell_id(cell: NotebookNode) -> str:
    """Return the grade id of `cell` or else its own id. Both are the same in every notebook."""
    return get_grade_id(cell) or cell.get("id", "")


def split_rubric(source: str) -> tuple[str, str]:
    """Split a cell's `source` into the model answer and the rubric below it.

    >>> split_rubric("Two blobs merge. **Marking guide.** 1 point: merging.")
    ('Two blobs merge.', '1 point: merging.')
    """
    model_answer, *rubric = RUBRIC_START.split(source, maxsplit=1)
    return DELIMITER.sub("", model_answer).strip(), DELIMITER.sub("", "".join(rubric)).strip()


def parse_rubric(rubric: str, max_score: float) -> tuple[list[RubricItem], str]:
    """Return a rubric's items and the rest of its text.

    >>> parse_rubric("2 points: restarts. Half for one. No credit for luck.", 2)
    ([RubricItem(text='restarts.', points=2.0), RubricItem(text='Half for one.', points=1.0)], \
'No credit for luck.')
    >>> [item.points for item in parse_rubric("1 point: restarts. 1 point: medians.", 4)[0]]
    [2.0, 2.0]

    Args:
        rubric: The rubric's text. If it has no items, two default ones are returned.
        max_score: The question's points. Items that add up to less are scaled up to it.
    """
    rubric = re.sub(r"^\s*([-*]|\d+\.) +", "", rubric, flags=re.MULTILINE)
    preamble, *parts = ITEM_POINTS.split(rubric)
    items, guidance = [], [preamble]
    item_points = [float(number.replace(",", ".")) for number in parts[::2]]
    total = sum(points for points in item_points if points > 0)
    if 0 < total < max_score:
        item_points = [points * max_score / total for points in item_points]
    for points, passage in zip(item_points, parts[1::2], strict=True):
        text, *qualifiers = QUALIFIER_START.split(passage)
        items.append(RubricItem(text.strip(), points))
        for qualifier in qualifiers:
            if qualifier.startswith("Half for"):
                items.append(RubricItem(qualifier.strip(), points / 2))
            else:
                guidance.append(qualifier)
    if not items:
        items = [RubricItem("Right.", max_score), RubricItem("Half right.", max_score / 2)]
    return items, " ".join(guidance).strip()


def _build_question(assignment: Assignment, index: int) -> Question:
    cells = assignment.source.cells
    cell, preceding_cells = cells[index], cells[:index]
    points = assignment.points[get_grade_id(cell)]
    model_answer, rubric = split_rubric(cell.source)
    if is_task(cell):  # A task cell holds the question, and has no model answer.
        text, model_answer, text_cell = model_answer, "", cell
    else:
        text_cell = next(filter(_is_instruction_cell, reversed(preceding_cells)), NotebookNode())
        text = text_cell.get("source", "")
    if cell.cell_type == "code":
        model_answer = f"```python\n{model_answer}\n```"
        rubric = re.sub(r"^\s*# ?", "", rubric, flags=re.MULTILINE)
    items, guidance = parse_rubric(rubric, points)
    referenced_indices = _find_referenced_cells(preceding_cells, text)
    result_indices = referenced_indices | _find_section_answers(preceding_cells)
    return Question(
        grade_id=get_grade_id(cell),
        title=derive_task_titles(assignment)[get_grade_id(cell)],
        points=points,
        text=text,
        model_answer=model_answer,
        text_attachments=text_cell.get("attachments", {}),
        answer_attachments=cell.get("attachments", {}),
        rubric_items=items,
        guidance=guidance,
        result_cell_ids={get_cell_id(cells[i]) for i in result_indices},
        chart_cell_ids=set(map(get_cell_id, _list_section_introduction_cells(preceding_cells))),
        is_result_dependent=bool(referenced_indices or re.search(r"\byour\b", text, re.IGNORECASE)),
    )


def _is_instruction_cell(cell: NotebookNode) -> bool:
    return cell.cell_type == "markdown" and not is_solution(cell)


def _is_code_answer(cell: NotebookNode) -> bool:
    return cell.cell_type == "code" and is_solution(cell)


def _find_referenced_cells(cells: list[NotebookNode], question: str) -> set[int]:
    """Return the indices of the `cells` that `question` names by a variable or a heading."""
    indices = set()
    for variable in re.findall(r"`(\w+)", question):
        binding_indices = [
            index
            for index, cell in enumerate(cells)
            if cell.cell_type == "code" and variable in find_bound_names(parse_cell(cell.source))
        ]
        indices.update(binding_indices[-1:])
    body = HEADING.sub("", question)
    is_section_referenced = False
    for index, cell in enumerate(cells):
        if _is_instruction_cell(cell) and (headings := HEADING.findall(cell.source)):
            title = re.escape(headings[-1].strip())
            is_section_referenced = bool(re.search(rf"\b{title}(?!\.?\w)", body))
        elif is_section_referenced and _is_code_answer(cell):
            indices.add(index)
    return indices


def _find_section_answers(cells: list[NotebookNode]) -> set[int]:
    """Return the indices of the code answers after the last heading in `cells`."""
    indices: set[int] = set()
    for index, cell in enumerate(cells):
        if _is_instruction_cell(cell) and HEADING.search(cell.source):
            indices.clear()
        elif _is_code_answer(cell):
            indices.add(index)
    return indices


def _list_section_introduction_cells(cells: list[NotebookNode]) -> list[NotebookNode]:
    """Return the handout's code cells after the last heading and the last test in `cells`."""
    introductory_cells: list[NotebookNode] = []
    for cell in cells:
        if is_test(cell) or (_is_instruction_cell(cell) and HEADING.search(cell.source)):
            introductory_cells.clear()
        elif cell.cell_type == "code" and not is_solution(cell):
            introductory_cells.append(cell)
    return introductory_cells
