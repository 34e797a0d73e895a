"""Run a notebook, and write its slides."""

import re
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode
from nbformat import NotebookNode

from kmeans_lab.errors import UserError
from kmeans_lab.instructor.notebook.reader import read_notebook
from kmeans_lab.instructor.slides.execution import execute_cells
from kmeans_lab.instructor.slides.slide_elements import convert_cell
from kmeans_lab.resources import write_file_atomically
from kmeans_lab.slideshow.page import render_page
lazy from kmeans_lab.instructor.release.create import create_demo

NOTES_PREFIX = re.compile(r"\s*Speaker notes?\b", re.IGNORECASE)  # As in slideshow/slides.js.
HEADING = re.compile(r"\A\s*#{1,3} +([^<\n]+)")


def export_lecture(
    output_path: Path, rides_source: str = "simulated", include_notes: bool = False
) -> list[str]:
    """Export the built-in lecture, as `export_notebook` does.

    Args:
        output_path: The HTML file to write.
        rides_source: "simulated", "download" or the path of a rides file.
        include_notes: Whether the file keeps the speaker notes.
    """
    with TemporaryDirectory(ignore_cleanup_errors=True) as directory:
        notebook_path = create_demo(Path(directory), rides_source)
        return export_notebook(notebook_path, output_path, include_notes)


def export_notebook(
    notebook_path: Path, output_path: Path, include_notes: bool = False
) -> list[str]:
    """Run a notebook, write its slides, and return a message for each part that is missing.

    Args:
        notebook_path: The notebook, which runs in its own directory and is not modified.
        output_path: The HTML file to write.
        include_notes: Whether the file keeps the speaker notes, which its readers can then see.
    """
    if output_path.suffix.lower() not in (".html", ".htm") or output_path.is_dir():
        raise UserError(f"--output must be a file that ends in .html, got {str(output_path)!r}.")
    cells = read_notebook(notebook_path).cells
    for cell in cells:
        if cell.cell_type == "markdown" and not include_notes:
            cell.source = remove_speaker_notes(cell.source)
    execute_cells(cells, notebook_path.parent)
    page, failures = render_slides(cells, notebook_path)
    write_file_atomically(output_path, page.encode())
    return failures


def remove_speaker_notes(source: str) -> str:
    r"""Return the Markdown `source` without the block quotes that are speaker notes.

    >>> remove_speaker_notes("Why?\n\n> **Speaker notes:** wait.\nThen ask.\n\n> A quote.")
    'Why?\n\n\n> A quote.'
    """
    lines = re.split(r"\r\n?|\n", source)
    removed_indices = {
        index
        for node in SyntaxTreeNode(MarkdownIt().parse(source)).walk()
        if node.type == "blockquote" and node.map and NOTES_PREFIX.match(_extract_text(node))
        for index in range(*node.map)
    }
    return "\n".join(line for index, line in enumerate(lines) if index not in removed_indices)


def _extract_text(node: SyntaxTreeNode) -> str:
    return "".join(child.content for child in node.walk() if child.type == "text")


def render_slides(cells: list[NotebookNode], notebook_path: Path) -> tuple[str, list[str]]:
    """Return the page for executed cells, and a message for each part that is missing from it.

    Args:
        cells: The cells, with their outputs.
        notebook_path: The path to which the cells' image paths are relative.
    """
    headings: list[str] = []
    page_cells, failures, failed_numbers = [], [], {}
    for number, cell in enumerate(cells, start=1):
        if cell.cell_type == "markdown" and (match := HEADING.match(cell.source)):
            headings.append(match[1].strip())
        name = f"Cell {number}, under “{headings[-1]}”," if headings else f"Cell {number}"
        parts = convert_cell(cell, notebook_path.parent)
        for part in parts:
            if part.warning:
                part.warning = f"{name} {part.warning}"
                failures.append(part.warning)
                failed_numbers[number] = str(number)
        page_cells.append([asdict(part) for part in parts])
    if not any(page_cells):
        raise UserError(f"{notebook_path} has no Markdown and no output, so it has no slides.")
    numbers = ", ".join(failed_numbers.values())
    warning = numbers and f"These cells of the notebook were not exported in full: {numbers}."
    return render_page([*headings, notebook_path.stem][0], page_cells, warning), failures
