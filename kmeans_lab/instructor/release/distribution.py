"""Build a release's files: the release directory, the zip, the one-file handout and the rubric."""

import re
from pathlib import Path
from urllib.parse import quote

from nbformat import NotebookNode
from nbgrader.utils import is_grade, is_solution, is_task

from kmeans_lab.instructor.checker import Checker
from kmeans_lab.instructor.course import Assignment, Course
from kmeans_lab.instructor.notebook.cells import get_grade_id
from kmeans_lab.instructor.release.allowed_files import INSTRUCTIONS_FILE
from kmeans_lab.instructor.release.lint import lint_files
from kmeans_lab.instructor.release.requirements import (
    STUDENT_REQUIRES_PYTHON,
    get_student_requirements,
)
from kmeans_lab.instructor.release.standalone import build_standalone_notebook
from kmeans_lab.instructor.release.wheel import build_wheel, build_zip, collect_package_files
from kmeans_lab.templating import render_template

WHEEL_NAME = re.compile(rb"kmeans_lab-\S+?\.whl")


def build_release_files(drafts: list[Assignment]) -> dict[Path, bytes]:
    """Return the content of every file that a release writes, by absolute path.

    Args:
        drafts: The generated notebooks of one assignment.
    """
    draft = drafts[0]
    course, name = draft.course, draft.name
    exercise_files = Checker(course.exercises_directory).build_student_files()
    lint_files(course, "exercises", exercise_files)
    package_files = collect_package_files() | exercise_files
    released = _build_release_directory(draft, package_files)
    files = {course.get_directory("release", name) / path: released[path] for path in released}
    files[course.root / "handout" / f"{name}.zip"] = build_zip(
        {f"{name}/{path}": content for path, content in released.items()}
    )
    if len(drafts) == 1:
        data_files = {
            path: content for path, content in draft.data_files.items() if path != INSTRUCTIONS_FILE
        }
        files[get_standalone_path(course, name)] = build_standalone_notebook(
            draft.released, package_files, data_files
        )
    files[get_rubric_path(course, name)] = _build_rubric(drafts)
    return files


def get_standalone_path(course: Course, name: str) -> Path:
    """Return the path of the one-file handout of the assignment `name` in `course`."""
    return course.root / "handout" / f"{name}.ipynb"


def get_rubric_path(course: Course, name: str) -> Path:
    """Return the path of the rubric of the assignment `name` in `course`."""
    return course.root / "marking" / f"{name}.md"


def _build_release_directory(
    draft: Assignment, package_files: dict[str, bytes]
) -> dict[str, bytes]:
    files = {
        path.relative_to(draft.release_directory).as_posix(): path.read_bytes()
        for path in sorted(draft.release_directory.rglob("*"))
        if path.is_file()
    }
    requirements = get_student_requirements(draft.data_files)
    wheel_name, wheel = build_wheel(package_files, requirements, STUDENT_REQUIRES_PYTHON)
    default_instructions = render_template(
        f"instructor/templates/{INSTRUCTIONS_FILE}",
        wheel=wheel_name,
        notebook=f"{draft.notebook_name}.ipynb",
    )
    instructions = files.get(INSTRUCTIONS_FILE, default_instructions.encode())
    instructions = WHEEL_NAME.sub(wheel_name.encode(), instructions)
    return files | {wheel_name: wheel, INSTRUCTIONS_FILE: instructions}


def _build_rubric(drafts: list[Assignment]) -> bytes:
    sections = [
        f"# Marking the written answers of {drafts[0].name}",
        "Each release writes this anew. To change it, edit the answer cells in source/.",
    ]
    for draft in drafts:
        question = ""
        for cell in draft.source.cells:
            text = _inline_attachments(cell)
            if is_task(cell):
                sections += [f"## {get_grade_id(cell)}", text]
            elif is_grade(cell) and is_solution(cell):
                sections += [f"## {get_grade_id(cell)}", question, f"**Model answer.** {text}"]
            elif cell.cell_type == "markdown":
                question = text
    return ("\n\n".join(sections) + "\n").encode()


def _inline_attachments(cell: NotebookNode) -> str:
    """Return the source of `cell`, with a data URI for each link to one of its attachments."""
    source = cell.source
    # The longest name goes first, because another may be its prefix.
    for name in sorted(cell.get("attachments", {}), key=len, reverse=True):
        for mime_type, data in cell.attachments[name].items():
            for link in (name, quote(name)):
                source = source.replace(f"attachment:{link}", f"data:{mime_type};base64,{data}")
    return source
