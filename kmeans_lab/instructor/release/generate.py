"""Generate an assignment's student version with nbgrader, restricted to the allow-lists."""

import copy
import logging
import re
from pathlib import Path
from typing import Any

import nbformat
from nbconvert.exporters import NotebookExporter
from nbformat import NotebookNode
from nbgrader.converters import GenerateAssignment, NbGraderException
from nbgrader.coursedir import CourseDirectory

from kmeans_lab.errors import UserError
from kmeans_lab.instructor.course import Assignment, Course
from kmeans_lab.instructor.course.placeholders import render_placeholders
from kmeans_lab.instructor.notebook.cells import get_grade_id
from kmeans_lab.instructor.notebook.reader import read_notebook
from kmeans_lab.instructor.release.allowed_fields import filter_notebook
from kmeans_lab.instructor.release.allowed_files import select_student_files
from kmeans_lab.resources import write_file_atomically

MAX_CAUSE_LENGTH = 500


def generate_drafts(course: Course, name: str, output_directory: Path) -> list[Assignment]:
    """Generate an assignment without changing the course, and return its notebooks.

    Args:
        course: The course that contains it.
        name: The assignment's name.
        output_directory: A temporary directory, which must outlive the result.
    """
    _run_nbgrader(course, name, output_directory / "cleared")
    _run_nbgrader(course, name, output_directory / "tests", keep_hidden_tests=True)
    release_directory = output_directory / "students" / name
    drafts = []
    for path in sorted((output_directory / "cleared" / name).glob("*.ipynb")):
        content = nbformat.v4.writes(filter_notebook(read_notebook(path))) + "\n"
        write_file_atomically(release_directory / path.name, content.encode())
        cells = read_notebook(output_directory / "tests" / name / path.name).cells
        sources = {get_grade_id(cell): cell.source for cell in cells}
        drafts.append(Assignment(course, name, path.stem, release_directory, sources))
    for relative_path, source_path in select_student_files(drafts).items():
        write_file_atomically(release_directory / relative_path, source_path.read_bytes())
    return drafts


def save_cells_to_gradebook(course: Course, name: str, output_directory: Path) -> None:
    """Store an assignment's cells in the gradebook.

    Args:
        course: The course that contains it.
        name: The assignment's name.
        output_directory: A temporary directory for nbgrader's output, which is not used.
    """
    _run_nbgrader(course, name, output_directory / "gradebook", save_cells=True)


class _PlaceholderExporter(NotebookExporter):
    def from_notebook_node(self, nb: NotebookNode, resources: Any = None, **options: Any) -> Any:
        notebook = render_placeholders(nb, Path(resources["metadata"]["path"]))
        return super().from_notebook_node(notebook, resources, **options)


class _ExceptionLogHandler(logging.Handler):
    """Keeps the first exception that nbgrader logs, since the one that it raises has no cause."""

    cause = ""

    def emit(self, record: logging.LogRecord) -> None:
        if (text := record.getMessage()).startswith("Traceback") and not self.cause:
            exception = re.split(r"\n(?=[\w.]+(?:Error|Exception)\b)", text)[-1]
            self.cause = exception[:MAX_CAUSE_LENGTH].strip()


def _run_nbgrader(
    course: Course,
    name: str,
    output_directory: Path,
    save_cells: bool = False,
    keep_hidden_tests: bool = False,
) -> None:
    config = copy.deepcopy(course.config)
    config.GenerateAssignment.exporter_class = _PlaceholderExporter
    config.CourseDirectory.ignore = ["*"]  # Convert the notebooks, and copy no other file.
    config.SaveCells.enabled = save_cells
    if keep_hidden_tests:
        config.ClearHiddenTests.enabled = False
    directory = CourseDirectory(
        config=config, assignment_id=name, release_directory=str(output_directory)
    )
    log, handler = logging.Logger("release"), _ExceptionLogHandler()
    log.addHandler(handler)
    try:
        GenerateAssignment(directory, config=config, log=log, no_database=not save_cells).start()
    except NbGraderException as error:
        raise UserError(f"source/{name} cannot be released. {handler.cause or error}") from None
