"""Derive a title for each graded cell from the words of the handout."""

import re
import textwrap
from collections import Counter
from functools import lru_cache

from nbformat import NotebookNode
from nbgrader.utils import is_solution, is_task

from kmeans_lab.instructor.course.assignment import Assignment
from kmeans_lab.instructor.course.placeholders import POINTS_PATTERN
from kmeans_lab.instructor.notebook.cells import get_grade_id, is_test
from kmeans_lab.instructor.notebook.syntax import (
    find_bound_names,
    find_referenced_names,
    parse_cell,
)

SEPARATOR = " › "
MAX_SUBJECT_LENGTH = 72
MAX_VARIABLE_COUNT = 3
CODE_BLOCK_OR_COMMENT = re.compile(r"```.*?```|<!--.*?-->", re.DOTALL)
HEADING = re.compile(r"^#{1,6} +(.+)", re.MULTILINE)
TASK_LABEL = re.compile(rf"\*\*([^*\n]*\({POINTS_PATTERN}\)[^*\n]*)\*\*")
GENERIC_LABEL = re.compile(r"(\w+ )?(task|question)|", re.IGNORECASE)


@lru_cache(maxsize=16)
def derive_task_titles(assignment: Assignment) -> dict[str, str]:
    """Return a distinct title for each graded cell of `assignment`, by grade id.

    A title is the heading of the cell's section, followed by the first of these that exists:
    the task's own label, as in `**Warm-up (2 points).**`; the variables that a test checks;
    the question or first sentence of the instructions.
    """
    titles, section, instructions = {}, "", ""
    for cell in assignment.cells:
        if cell.cell_type == "markdown" and not is_solution(cell):
            instructions = CODE_BLOCK_OR_COMMENT.sub("", cell.source)
            section = _strip_markup([section, *HEADING.findall(instructions)][-1])
        if (grade_id := get_grade_id(cell)) in assignment.points:
            subject = _derive_subject(assignment, cell, HEADING.sub("", instructions))
            title = SEPARATOR.join(filter(None, [section, subject])) or grade_id
            titles[grade_id] = f"{title}, edge cases" if grade_id.endswith("_edges") else title
            if is_solution(cell) or is_task(cell):
                instructions = ""
    totals, numbers = Counter(titles.values()), Counter[str]()
    for grade_id, title in titles.items():
        if totals[title] > 1:
            numbers[title] += 1
            titles[grade_id] = f"{title}, part {numbers[title]}"
    return titles


def _derive_subject(assignment: Assignment, cell: NotebookNode, instructions: str) -> str:
    if labels := list(TASK_LABEL.finditer(instructions)):
        if not GENERIC_LABEL.fullmatch(label := _strip_markup(labels[-1][1])):
            return label
        instructions = instructions[labels[-1].end() :]
    if is_test(cell) and (variables := _list_checked_variables(assignment, cell)):
        return ", ".join(variables[:MAX_VARIABLE_COUNT])
    sentences = re.split(r"(?<=[.?!])\s+|\n\s*\n", instructions.strip())
    sentence = next((text for text in sentences if text.endswith("?")), sentences[0])
    return textwrap.shorten(_strip_markup(sentence), MAX_SUBJECT_LENGTH, placeholder="…")


def _list_checked_variables(assignment: Assignment, test: NotebookNode) -> list[str]:
    """Use only the visible part of `test`, since students read the title."""
    grade_id = get_grade_id(test)
    if (solution := assignment.solution_cells.get(grade_id)) is None:
        return []
    names = find_bound_names(parse_cell(solution.source))
    names &= find_referenced_names(parse_cell(test.source))
    if (name := grade_id.removeprefix("test_")) in names:
        return [name]
    return sorted(names, key=lambda name: (test.source.find(name), name))


def _strip_markup(text: str) -> str:
    """Return Markdown `text` without links' targets, emphasis, backticks and stated points."""
    text = re.sub(r"!?\[([^\]]*)\]\([^)]*\)", r"\1", text)
    text = re.sub(r"(?<!\w)(\*{1,2})(\S[^*]*?)\1(?!\w)", r"\2", text)
    text = re.sub(rf"`| ?\({POINTS_PATTERN}\)|</?(?:a|b|i|em|font|span|strong)\b[^<>]*>", "", text)
    return " ".join(text.split()).rstrip(" .:#")
