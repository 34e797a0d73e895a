"""Select the notebook to grade from one student's files."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, field

from nbformat import NotebookNode
from nbgrader.utils import is_solution

from kmeans_lab.instructor.checksums import compute_checksum
from kmeans_lab.instructor.course.assignment import Assignment
from kmeans_lab.instructor.lms.files import SubmittedFile, sanitize_filename
from kmeans_lab.instructor.notebook.reader import SubmittedCell, parse_submitted_cells
from kmeans_lab.instructor.sanitize.matching import identify_cells
from kmeans_lab.instructor.sanitize.rebuild import sanitize_notebook

CANDIDATE_PATTERN = re.compile(r"\.ipynb|\.json$|\.zip$", re.IGNORECASE)
MAX_MODULE_COUNT, MAX_MODULE_BYTES = 200, 1_000_000


@dataclass
class NotebookSelection:
    """The result of `select_notebook`. `file` is None if no notebook can be graded."""

    file: SubmittedFile | None = None
    answer_count: int = 0
    review_reasons: list[str] = field(default_factory=list)
    """The reasons for the status `review`."""
    is_other_assignment: bool = False
    """Whether every readable notebook belongs to another assignment."""
    modules: dict[str, bytes] = field(default_factory=dict)
    """The submitted Python files, by path relative to the notebook's directory."""
    failed_file: SubmittedFile | None = None
    """If `file` is None, the first notebook that raised an internal error."""
    notebook_checksums: list[str] = field(default_factory=list)
    """The checksum of each file that is a notebook of this assignment."""


def _matches_assignment(
    assignment: Assignment, cells: list[SubmittedCell], answers: list[NotebookNode]
) -> bool:
    templates = [assignment.cells, *(other.cells for other in assignment.other_notebooks)]
    match_count, *other_counts = (
        len(set(identify_cells(cells, template)) - {None}) for template in templates
    )
    has_code = any(cell.cell_type == "code" for cell in answers)
    return (match_count > 0 or has_code) and match_count >= max(other_counts, default=0)


def select_notebook(assignment: Assignment, files: list[SubmittedFile]) -> NotebookSelection:
    """Select the notebook with the most answers, and among those the newest.

    Args:
        assignment: The assignment to which the notebook must belong.
        files: One student's files.
    """
    candidates: dict[str, tuple[int, SubmittedFile]] = {}
    reasons, mismatch_reasons, checksums = [], [], []
    failed_file = None
    for file in filter(lambda file: CANDIDATE_PATTERN.search(file.parts[-1]), files):
        try:
            cells = parse_submitted_cells(content := file.read())
            student_cells = [
                cell
                for cell in sanitize_notebook(assignment, cells).cells
                if cell.metadata.role == "theirs"
            ]
            answers = list(filter(is_solution, student_cells))
            matches_assignment = _matches_assignment(assignment, cells, answers)
        except ValueError as error:
            if not file.name.endswith(".json"):
                reasons.append(f"{file.name} cannot be read: {error}.")
            continue
        except Exception as error:  # An internal error flags only this submission.
            reasons.append(f"The grader failed on {file.name}: {error!r}.")
            failed_file = failed_file or file
            continue
        if matches_assignment:
            checksums.append(compute_checksum(content))
            candidates[json.dumps([cell.source for cell in student_cells])] = len(answers), file
        else:
            mismatch_reasons.append(f"{file.name} is not the {assignment.name} assignment.")
    if not candidates:
        names = ", ".join(file.name for file in files[:5]) or "an empty directory"
        reasons = reasons + mismatch_reasons or [f"There is no notebook, only {names}."]
        return NotebookSelection(
            review_reasons=reasons,
            is_other_assignment=bool(mismatch_reasons),
            failed_file=failed_file,
        )
    (answer_count, best), *rest = sorted(
        candidates.values(), key=lambda pair: (-pair[0], -pair[1].mtime)
    )
    if other_names := ", ".join(file.name for answer_count, file in rest if answer_count):
        reasons.append(
            f"Several notebooks hold different work: graded {best.name}, not {other_names}. "
            "To choose one, grade that file with --student."
        )
    return NotebookSelection(
        best,
        answer_count,
        reasons,
        modules=_read_sibling_modules(best, files),
        notebook_checksums=checksums,
    )


def _read_sibling_modules(notebook: SubmittedFile, files: list[SubmittedFile]) -> dict[str, bytes]:
    """Return the Python files in and below the directory of `notebook`, by relative path."""
    directory = notebook.parts[:-1]
    modules: dict[str, bytes] = {}
    for file in sorted(files, key=lambda file: len(file.parts)):
        path = file.parts[len(directory) :]
        if file.parts[: len(directory)] == directory and _is_importable_path(path):
            with suppress(ValueError):  # Skip a corrupt file.
                if file.size <= MAX_MODULE_BYTES and len(modules) < MAX_MODULE_COUNT:
                    modules["/".join(path)] = file.read()
    return modules


def _is_importable_path(path: tuple[str, ...]) -> bool:
    """Return whether `path` names a Python module and is valid on every system."""
    return path[-1].endswith(".py") and all(sanitize_filename(part) == part for part in path)
