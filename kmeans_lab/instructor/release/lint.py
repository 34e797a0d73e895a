"""Reject editing mistakes that nbgrader accepts and that the allow-lists cannot correct.

The allow-lists decide what students get. A cell's source and a file that the notebook uses are
always on them, so a solution that was left in one can only be reported.
"""

import io
import re
import zipfile
from collections.abc import Mapping
from difflib import get_close_matches
from itertools import combinations

from nbgrader.preprocessors import ClearHiddenTests, ClearMarkScheme, ClearSolutions
from nbgrader.utils import is_solution

from kmeans_lab.errors import UserError
from kmeans_lab.instructor.course import Assignment, Course
from kmeans_lab.instructor.course.config import SETTINGS_FILE
from kmeans_lab.instructor.course.placeholders import group_cells_by_task
from kmeans_lab.instructor.notebook.cells import get_grade_id
from kmeans_lab.instructor.release.allowed_files import is_in_allow_list

INSTRUCTOR_MARKUP = (
    rb"(BEGIN|END) (SOLUTION|HIDDEN TEST)|(?i:### *(begin|end)[ _]+(solution|hidden[ _]+test))"
    rb"|\bhidden_check\b|Marking guide\.|\*\*Model answer\."
)
MIN_DELIMITER_SIMILARITY = 0.88


def lint_settings(course: Course) -> None:
    """Raise UserError if a `student_files` pattern of `course` matches no file."""
    source_directory = course.get_directory("source")
    paths = [
        path.relative_to(source_directory).as_posix()
        for path in source_directory.glob("*/**/*", recurse_symlinks=True)
    ]
    for pattern in course.student_files:
        if not any(is_in_allow_list(path, [pattern]) for path in paths):
            raise UserError(
                f"{SETTINGS_FILE}: student_files has {pattern!r}, which matches no file. "
                'Paths are relative to source/, as in "blobs/notes.pdf".'
            )


def lint_drafts(drafts: list[Assignment]) -> None:
    """Raise UserError if the generated notebooks `drafts`, or their files, expose an answer."""
    course, location = drafts[0].course, f"source/{drafts[0].name}"
    _reject_extra_notebooks(drafts, location)
    for draft in drafts:
        path = draft.release_directory / f"{draft.notebook_name}.ipynb"
        lint_files(course, location, {path.name: path.read_bytes()})
        _reject_ungraded_tasks(draft, location)
        _reject_misspelled_delimiters(draft, location)
    lint_files(course, location, drafts[0].data_files)


def lint_files(course: Course, location: str, files: Mapping[str, bytes]) -> None:
    """Raise UserError if an allowed file is an exercise, or has the seed or instructor markup.

    Args:
        course: The course whose seed and exercises are secret.
        location: The directory of `files` in the course, for the error message.
        files: The content of each file, by relative path.
    """
    pattern = re.compile(INSTRUCTOR_MARKUP + b"|" + re.escape(course.seed.encode()))
    exercises = {path.read_bytes() for path in course.exercises_directory.glob("*.py")} - {b""}
    for path, content in files.items():
        if content in exercises:
            raise UserError(f"{location}/{path} would show students a solution. Move it out.")
        if match := pattern.search(content.replace(b"\0", b"")):  # UTF-16 pads ASCII with NULs.
            raise UserError(
                f"{location}/{path} would show students {match[0].decode()!r}. Remove that text "
                "or, in a notebook, put it in an answer cell or between the delimiters of hidden "
                "tests."
            )
        if zipfile.is_zipfile(io.BytesIO(content)):  # Office documents are zips too.
            archive = zipfile.ZipFile(io.BytesIO(content))
            members = {member: archive.read(member) for member in archive.namelist()}
            lint_files(course, f"{location}/{path}", members)


def _reject_extra_notebooks(drafts: list[Assignment], location: str) -> None:
    """nbgrader releases every notebook in the directory, including copies and scratch work."""
    for first, second in combinations(drafts, 2):
        if first.points and first.points.keys() == second.points.keys():
            raise UserError(
                f"In {location}, {first.notebook_name}.ipynb and {second.notebook_name}.ipynb "
                "have the same tests. Move the copy out."
            )
    for draft in drafts if len(drafts) > 1 else []:
        path = f"{draft.name}/{draft.notebook_name}.ipynb"
        if not draft.points and not is_in_allow_list(path, draft.course.student_files):
            raise UserError(
                f"source/{path} has no graded cell, so students would get all of it. Move it "
                f'out, or add "{path}" to student_files in {SETTINGS_FILE}.'
            )


def _reject_ungraded_tasks(draft: Assignment, location: str) -> None:
    for heading, graded_cells in group_cells_by_task(draft.cells):
        if not graded_cells:
            raise UserError(
                f"In {location}, no graded cell follows {heading.source[:70]!r}. If its answer is "
                "in a plain cell, students would see it: give that cell a type and points."
            )


def _reject_misspelled_delimiters(draft: Assignment, location: str) -> None:
    config = draft.course.config
    solutions = ClearSolutions(config=config)
    begin, end = solutions.begin_solution_delimeter, solutions.end_solution_delimeter
    for cell in filter(is_solution, draft.source_template.cells):
        if end in cell.source and begin not in cell.source:
            raise UserError(f"In {location}, {get_grade_id(cell)} lacks its ### {begin} line.")
    delimiters = [
        begin.upper(),
        ClearHiddenTests(config=config).begin_test_delimeter.upper(),
        ClearMarkScheme(config=config).begin_mark_scheme_delimeter.upper(),
    ]
    for line in (line for cell in draft.cells for line in cell.source.splitlines()):
        text = line.strip("#= \t").upper()
        if matches := get_close_matches(text, delimiters, cutoff=MIN_DELIMITER_SIMILARITY):
            raise UserError(
                f"{location} would show students the lines after {line.strip()!r}. "
                f"Spell that delimiter {matches[0]!r}."
            )
