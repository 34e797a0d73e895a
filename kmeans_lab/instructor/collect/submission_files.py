"""Build, read and replace the content of a student's directory under submitted/."""

import json
import os
import re
import warnings
from contextlib import suppress
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import nbformat

from kmeans_lab.instructor.collect.selection import NotebookSelection
from kmeans_lab.instructor.course.assignment import Assignment
from kmeans_lab.instructor.lms.adapter import Submission
from kmeans_lab.instructor.lms.files import (
    SECRET_FILE,
    TIMESTAMP_FILE,
    SubmittedFile,
    find_timestamp_file,
    get_timestamp_error,
    list_files,
)
from kmeans_lab.instructor.notebook.reader import SubmittedCell, parse_submitted_cells

type DirectoryContent = dict[str, bytes]
"""The files of one directory under submitted/, by relative path."""


def build_content(
    assignment: Assignment, submission: Submission, selection: NotebookSelection
) -> DirectoryContent:
    """Return the files to store.

    Args:
        assignment: The assignment, after which the notebook is named.
        submission: The source of the submission time and of the exchange's files.
        selection: The notebook and its modules.
    """
    content = {}
    if submission.submitted_at:
        content[TIMESTAMP_FILE] = f"{submission.submitted_at} UTC".encode()
    timestamp_file = (
        None if submission.metadata.adapter_name else find_timestamp_file(submission.files)
    )
    if timestamp_file and get_timestamp_error(submission.files):
        content[TIMESTAMP_FILE] = timestamp_file.read()  # Unchanged, so that grading flags it.
    for file in submission.files:
        if file.parts[-1] == SECRET_FILE and not submission.metadata.adapter_name:
            content[SECRET_FILE] = file.read()
    if notebook := selection.file or selection.failed_file:
        content[f"{assignment.notebook_name}.ipynb"] = read_valid_notebook(notebook)
    else:
        content["unreadable.txt"] = "\n".join(selection.review_reasons).encode()
    return content | selection.modules


def read_directory_files(directory: Path) -> DirectoryContent:
    """Return the files in `directory`, which need not exist."""
    return {file.name: file.load() for file in list_files(directory)} if directory.is_dir() else {}


def _get_versions_directory(directory: Path) -> Path:
    return directory.parent / ".earlier" / directory.name


def list_previous_versions(directory: Path) -> list[Path]:
    """Return the directories that hold the replaced versions of `directory`."""
    return [path for path in _get_versions_directory(directory).glob("*") if path.is_dir()]


def replace_directory(directory: Path, content: DirectoryContent, mtime: float) -> None:
    """Replace `directory`, and keep it as a previous version. A failed write changes nothing.

    Args:
        directory: A student's directory for one assignment.
        content: The new files.
        mtime: The modification time to give them.
    """
    directory.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".", dir=directory.parent) as temporary_directory:
        staged = Path(temporary_directory, directory.name)
        for name, data in content.items():
            (staged / name).parent.mkdir(parents=True, exist_ok=True)
            (staged / name).write_bytes(data)
            os.utime(staged / name, (mtime, mtime))
        if directory.exists():
            paths = (_get_versions_directory(directory) / str(number) for number in count(1))
            os.renames(directory, next(path for path in paths if not path.exists()))
        staged.rename(directory)


def read_valid_notebook(file: SubmittedFile) -> bytes:
    """Return the content of `file` if it passes validation, or else rebuild it from its cells."""
    content = file.read()
    with suppress(Exception), warnings.catch_warnings(action="ignore"):
        nbformat.validate(json.loads(content.decode()))
        return content
    notebook, ids = nbformat.v4.new_notebook(), set()
    for index, cell in enumerate(parse_submitted_cells(content)):
        is_valid_id = re.fullmatch(r"[\w-]{1,64}", cell.id, re.ASCII) and cell.id not in ids
        ids.add(cell.id)
        fields: dict[str, Any] = {
            "id": cell.id if is_valid_id else f"cell-{index}",
            "metadata": {"nbgrader": {"grade_id": cell.grade_id}} if cell.grade_id else {},
        }
        if cell.is_code:
            fields |= {"execution_count": cell.number, "outputs": _build_outputs(cell)}
            notebook.cells.append(nbformat.v4.new_code_cell(cell.text, **fields))
        else:
            notebook.cells.append(
                nbformat.v4.new_markdown_cell(cell.text, attachments=cell.attachments, **fields)
            )
    return json.dumps(notebook, indent=1).encode()


def _build_outputs(cell: SubmittedCell) -> list[nbformat.NotebookNode]:
    """Rebuild the outputs of `cell`, which the autograder compares with its own results."""
    if cell.raised:
        return [nbformat.v4.new_output("error", ename="Error", evalue=cell.printed, traceback=[])]
    return [nbformat.v4.new_output("stream", text=cell.printed)] if cell.printed else []
