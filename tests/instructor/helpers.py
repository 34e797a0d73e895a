"""Make submissions: a notebook as a student who did everything right would hand it in."""

import csv
import io
import tarfile
import zipfile
from pathlib import Path

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell
from typer.testing import CliRunner

from kmeans_lab.instructor.cli import app

WRITTEN = "Two of the blobs have to share one centroid."


class SubmissionBuilder:
    def __init__(self, course, name="blobs", solved=True):
        self.name = name
        self.notebook = nbformat.read(course.get_directory("release", name) / f"{name}.ipynb", 4)
        self.cells = self.notebook.cells
        source = nbformat.read(course.get_directory("source", name) / f"{name}.ipynb", 4)
        for cell, solution in zip(self.cells, source.cells, strict=True):
            if solved and cell.metadata.get("nbgrader", {}).get("solution"):
                lines = [line for line in solution.source.splitlines() if "SOLUTION" not in line]
                cell.source = "\n".join(lines) if cell.cell_type == "code" else WRITTEN

    def get_cell_index(self, grade_id):
        return next(
            i
            for i, cell in enumerate(self.cells)
            if cell.id.endswith(f"s-{grade_id}") or cell.id == f"{self.name}-{grade_id}"
        )

    def __getitem__(self, grade_id):
        return self.cells[self.get_cell_index(grade_id)]

    def set_source(self, grade_id, source):
        self[grade_id].source = source
        return self

    def replace_text(self, grade_id, old, new):
        assert old in self[grade_id].source
        return self.set_source(grade_id, self[grade_id].source.replace(old, new))

    def prepend_lines(self, grade_id, lines):
        return self.set_source(grade_id, f"{lines}\n{self[grade_id].source}")

    def insert_cell_before(self, grade_id, code):
        self.cells.insert(self.get_cell_index(grade_id), new_code_cell(code))
        return self

    def insert_cell_after(self, grade_id, code=None, text=None):
        self.cells.insert(
            self.get_cell_index(grade_id) + 1,
            new_code_cell(code) if text is None else new_markdown_cell(text),
        )
        return self

    def pop(self, grade_id):
        return self.cells.pop(self.get_cell_index(grade_id))

    def strip_metadata(self):
        self.notebook.nbformat_minor, self.notebook.metadata = 4, {}
        for cell in self.cells:
            cell.metadata = {}
            del cell["id"]
        return self

    def __bytes__(self):
        return nbformat.v4.writes(self.notebook).encode()


class SourceEditor(SubmissionBuilder):
    """The instructor's own notebook, to edit in the same ways."""

    def __init__(self, course, name="blobs"):
        self.path = course.get_directory("source", name) / f"{name}.ipynb"
        self.notebook = nbformat.read(self.path, 4)
        self.name, self.cells = name, self.notebook.cells

    def save(self):
        nbformat.write(self.notebook, self.path)


def unpack_stored_course(directory, course_format=1):
    """Unpack a course of an earlier format, with a late submission in `late` beside it."""
    with tarfile.open(Path(__file__).parent / f"stored/format{course_format}.tar.xz") as archive:
        archive.extractall(directory, filter="data")
    return directory / "course"


def build_zip(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, bytes(content))
    return buffer.getvalue()


def write_files(directory, files):
    for name, content in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(bytes(content))
    return directory


def run_cli(*args, fails=False):
    result = CliRunner().invoke(app, list(map(str, args)), catch_exceptions=False)
    assert (result.exit_code != 0) == fails, result.output
    return result.output


def read_grades(course, name="blobs"):
    with (course.root / "grades" / f"{name}.csv").open(encoding="utf-8", newline="") as file:
        return {row["student"]: row for row in csv.DictReader(file)}


def read_all_files(directory):
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}


def set_manual_grade(course, student, score):
    with course.open_gradebook() as gradebook:
        grade = gradebook.find_grade("three_for_four", "blobs", "blobs", student)
        grade.manual_score, grade.needs_manual_grade = score, False
        gradebook.find_comment(
            "three_for_four", "blobs", "blobs", student
        ).manual_comment = "Well put."
        gradebook.db.commit()
