"""Render the placeholders in a notebook's Markdown from its constants, data and points."""

import copy
import re
from pathlib import Path
from typing import Any

import jinja2
from nbformat import NotebookNode

from kmeans_lab.errors import UserError
from kmeans_lab.instructor.notebook.syntax import extract_constants
from kmeans_lab.templating import ENVIRONMENT
lazy from kmeans_lab import datasets

PLACEHOLDER = re.compile(r"\{\{ ([^\\\n]+?) \}\}")
RIDES_VARIABLE = "rides_story"
"""The variable that describes the rides. Stored source notebooks use this name."""
# Double braces without such a name are LaTeX.
VARIABLE_NAME = re.compile(rf"\b[A-Z_]{{3,}}\b|{RIDES_VARIABLE}")
POINTS_PATTERN = r"\d+(?:\.\d+)? points?"
TOTAL_POINTS = re.compile(rf"(?<=\*\*){POINTS_PATTERN}")
TASK_HEADING = re.compile(rf"(\*\*[^*\n]*\(){POINTS_PATTERN}(?=\)[^*\n]*\*\*)")


def render_placeholders(notebook: NotebookNode, data_directory: Path) -> NotebookNode:
    """Return a copy of `notebook` with its `{{ placeholders }}` and stated points rendered.

    Args:
        notebook: A source notebook.
        data_directory: The directory of the file that the notebook's RIDES_FILE names.
    """
    notebook = copy.deepcopy(notebook)
    variables = extract_constants(notebook.cells)
    markdown_cells = [cell for cell in notebook.cells if cell.cell_type == "markdown"]
    if "RIDES_FILE" in variables and any(RIDES_VARIABLE in cell.source for cell in markdown_cells):
        variables[RIDES_VARIABLE] = _describe_rides(data_directory / variables["RIDES_FILE"])
    for cell in markdown_cells:
        cell.source = PLACEHOLDER.sub(
            lambda match: _render_placeholder_match(match, variables), cell.source
        )
    _update_stated_points(notebook.cells)
    return notebook


def group_cells_by_task(cells: list[NotebookNode]) -> list[tuple[NotebookNode, list[NotebookNode]]]:
    """Pair each task heading in `cells` with the graded cells before the next heading."""
    tasks: list[tuple[NotebookNode, list[NotebookNode]]] = []
    for cell in cells:
        if cell.cell_type == "markdown" and TASK_HEADING.search(cell.source):
            tasks.append((cell, []))
        if tasks and "points" in cell.metadata.get("nbgrader", {}):
            tasks[-1][1].append(cell)
    return tasks


def format_points(points: float) -> str:
    """Return `points` with its unit, such as "1 point" or "2.5 points"."""
    return "1 point" if points == 1 else f"{points:g} points"


def _render_placeholder_match(match: re.Match[str], variables: dict[str, Any]) -> str:
    if not VARIABLE_NAME.search(match[1]):
        return match[0]
    try:
        value = ENVIRONMENT.compile_expression(match[1], undefined_to_none=False)(variables)
        return f"{value:,.10g}" if isinstance(value, int | float) else str(value)
    except (jinja2.TemplateError, ArithmeticError, TypeError) as error:
        raise UserError(
            f"The placeholder {match[0]} cannot be rendered: {error}. Its variable must be set "
            "to a literal value, in a cell that is not an answer."
        ) from None


def _describe_rides(path: Path) -> str:
    rides = datasets.taxi_rides(path)
    location = " in New York" if datasets.basemap_for(rides) else ""
    if rides.attrs["simulated"]:
        return (
            f"We have {len(rides):,} **simulated** rides{location}, "
            "drawn from a model of real ones."
        )
    return f"We have {len(rides):,} rides{location}."


def _sum_points(cells: list[NotebookNode]) -> float:
    return sum(float(cell.metadata.get("nbgrader", {}).get("points", 0)) for cell in cells)


def _update_stated_points(cells: list[NotebookNode]) -> None:
    """Make the task headings, and the total in the first cell, agree with the cell metadata."""
    for heading, graded_cells in group_cells_by_task(cells):
        if len(TASK_HEADING.findall(heading.source)) == 1:
            points = format_points(_sum_points(graded_cells))
            heading.source = TASK_HEADING.sub(rf"\g<1>{points}", heading.source)
    if cells and cells[0].cell_type == "markdown":
        total = format_points(_sum_points(cells))
        cells[0].source = TOTAL_POINTS.sub(total, cells[0].source, count=1)
