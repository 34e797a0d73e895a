"""Whole notebooks in the habits of students. They have no saved outputs to speak for them."""

import tomllib
from pathlib import Path

import pytest

from kmeans_lab.instructor.course import open_course
from kmeans_lab.instructor.course.config import update_settings
from tests.instructor.helpers import (
    SubmissionBuilder,
    read_grades,
    run_cli,
    unpack_stored_course,
    write_files,
)

NOTEBOOKS = [
    notebook
    for path in sorted(Path(__file__).with_name("notebooks").glob("*.toml"))
    for notebook in tomllib.loads(path.read_text(encoding="utf-8"))["notebook"]
]
FULL_SCORES = {
    "blobs": 19,
    "taxi": 41,
}  # The stored course gives one more point for its first task.


def build_submission_files(course, notebook):
    work = SubmissionBuilder(course, notebook["assignment"])
    for key, source in notebook.get("set", {}).items():
        work.set_source(key, source)
    for key, lines in notebook.get("prepend", {}).items():
        work.prepend_lines(key, lines)
    for key, cells in notebook.get("after", {}).items():
        for code in reversed(cells):
            work.insert_cell_after(key, code)
    files = {name: text.encode() for name, text in notebook.get("files", {}).items()}
    return {f"{notebook['name']}/{name}": data for name, data in {**files, "a.ipynb": work}.items()}


def grade_corpus(course, directory):
    """Grade them all, and return each with its row of the grades file."""
    for notebook in NOTEBOOKS:
        write_files(directory / notebook["assignment"], build_submission_files(course, notebook))
    for name in FULL_SCORES:
        run_cli("grade", course.root, name, directory / name)
    return [(n, read_grades(course, n["assignment"])[n["name"]]) for n in NOTEBOOKS]


@pytest.mark.slow
def test_correct_notebooks_receive_full_score_without_review_and_incorrect_score_lower(
    tmp_path, sandbox
):
    root = unpack_stored_course(tmp_path)
    update_settings(root, cell_seconds=15)
    for roster in root.glob("grades/.records/*/*/rosters/*"):
        roster.unlink()
    right, wrong = {}, {}
    for notebook, row in grade_corpus(open_course(root), tmp_path / "in"):
        is_full = float(row["score"]) == FULL_SCORES[notebook["assignment"]]
        (right if notebook["right"] else wrong)[notebook["name"]] = row["status"], is_full
    assert [name for name, result in right.items() if result == ("graded", False)] == []
    assert list(right.values()).count(("graded", True)) >= 0.8 * len(right) >= 0.8 * 60
    assert [name for name, (_, is_full) in wrong.items() if is_full] == []
    assert [status for status, _ in wrong.values()].count("review") <= 2 and len(wrong) >= 30
