import errno
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest

from kmeans_lab.instructor.autograde.grader import grade_notebook
from kmeans_lab.instructor.course import load_assignment
from kmeans_lab.instructor.release import publish, release_assignments
from tests.instructor.course.minimal_course import build_source_notebook, write_minimal_course
from tests.instructor.helpers import (
    SourceEditor,
    SubmissionBuilder,
    read_all_files,
    read_grades,
    run_cli,
    set_manual_grade,
    write_files,
)
from tests.instructor.release.handouts import read_zip
from tests.instructor.release.test_create import write_rio_rides


def read_handout_text(course, name):
    """Return the cell sources of the zip and the one-file handout, which must be equal."""
    files = read_zip((course.root / f"handout/{name}.zip").read_bytes())
    cells = nbformat.reads(files[f"{name}/{name}.ipynb"].decode(), 4).cells
    assert nbformat.read(course.root / f"handout/{name}.ipynb", 4).cells[1:] == cells
    return "\n".join(cell.source for cell in cells)


@pytest.mark.slow
def test_release_publishes_edited_source(tmp_path):
    release_assignments(write_minimal_course(tmp_path))
    course = write_minimal_course(tmp_path, build_source_notebook("# Due on Friday"))
    run_cli("release", tmp_path)
    assert "Due on Friday" in read_handout_text(course, "sums")


def test_rejected_release_changes_no_file(course):
    def assert_release_fails(expected):
        files_before = read_all_files(course.root)
        assert expected in run_cli("release", course.root, fails=True)
        assert read_all_files(course.root) == files_before

    with course.open_gradebook() as gradebook:
        gradebook.add_student("ann")
        gradebook.add_submission("taxi", "ann")
    source = SourceEditor(course, "taxi")
    source.pop("test_geometric_median_edges")
    source.save()
    assert_release_fails("cannot add or remove cells: test_geometric_median_edges")
    source.cells[2].source = "### BEGIN SOLUTION"
    source.save()
    assert_release_fails("no end solution")


@pytest.mark.slow
def test_full_disk_preserves_previous_release_and_leaves_no_temporary_file(tmp_path, monkeypatch):
    def write_file_unless_zip(path, content):
        if content.startswith(b"PK"):
            write_bytes(path, content[:10])
            raise OSError(errno.ENOSPC, "No space left on device")
        return write_bytes(path, content)

    monkeypatch.setattr(publish, "validate_release", lambda *_: [])
    release_assignments(write_minimal_course(tmp_path))
    write_minimal_course(tmp_path, build_source_notebook("# Due on Friday"))
    files_before, paths_before = read_all_files(tmp_path), set(tmp_path.rglob("*"))
    write_bytes = Path.write_bytes
    monkeypatch.setattr(Path, "write_bytes", write_file_unless_zip)
    assert "No space left" in run_cli("release", tmp_path, fails=True)
    assert (read_all_files(tmp_path), set(tmp_path.rglob("*"))) == (files_before, paths_before)


@pytest.mark.slow
def test_release_propagates_new_prices_and_rides(course, kernels):
    outdated = SubmissionBuilder(course, "taxi").replace_text(
        "test_cost", "**PRICES", "10_000, 100_000, 3"
    )
    source_directory = course.get_directory("source", "taxi")
    (source_directory / ".DS_Store").write_text("Finder's metadata")
    write_rio_rides(source_directory / load_assignment(course, "taxi").constants["RIDES_FILE"])
    SourceEditor(course, "taxi").replace_text("prices", "10_000", "25_000").save()
    output = run_cli("release", course.root)  # It fails unless the solution gets the full score.
    assert "Released taxi" in output and "this line fails" not in output
    text = read_handout_text(course, "taxi")
    assert "25,000" in text and "10,000 a month" not in text and "We have 3,000 rides." in text
    assert "{{" not in text and "R = 25000 K" in (course.root / "marking/taxi.md").read_text(
        "utf-8"
    )
    assert "pyproj" in (course.root / "handout/taxi.ipynb").read_text("utf-8")
    assert not list(course.get_directory("release").rglob(".DS_Store"))
    results = grade_notebook(load_assignment(course, "taxi"), bytes(outdated), {}, kernels)
    [flag] = results.review_flags
    assert flag.grade_id == "test_test_cost" and "PRICES" in flag.reason


@pytest.mark.slow
def test_release_skips_unchanged_assignment_and_restores_missing_output(course):
    files_before, path = read_all_files(course.root), course.root / "handout/taxi.zip"
    assert run_cli("release", course.root).count("is unchanged") == 2
    assert read_all_files(course.root) == files_before
    path.unlink()
    assert "blobs is unchanged" in run_cli("release", course.root)
    assert path.read_bytes() == files_before[path]


@pytest.mark.slow
def test_release_flags_manual_grades_when_question_points_change(course, tmp_path):
    submissions = {
        "answered.ipynb": SubmissionBuilder(course),
        "blank.ipynb": SubmissionBuilder(course, solved=False),
        "stripped.ipynb": SubmissionBuilder(course, solved=False).strip_metadata(),
    }
    grade_arguments = ("grade", course.root, "blobs", write_files(tmp_path / "in", submissions))
    run_cli(*grade_arguments)
    set_manual_grade(course, "answered", 2)
    source = SourceEditor(course)
    question = source.cells[source.cells.index(source["three_for_four"]) - 1]
    old_source, question.source = question.source, "**Question (2 points).** Why three?"
    source["three_for_four"].metadata.nbgrader.points = 4
    source.save()
    rubric_path = course.root / "marking/blobs.md"
    rubric_path.write_text("My own notes.")

    assert "points have changed: 1" in run_cli("release", course.root)
    assert "**22 points" in read_handout_text(course, "blobs")
    assert "(4 points).** Why three?" in rubric_path.read_text(encoding="utf-8")
    assert rubric_path.with_name("blobs-old-1.md").read_text() == "My own notes."
    run_cli(*grade_arguments)
    rows = read_grades(course)
    assert rows["answered"]["status"] == "review" and "out of 2" in rows["answered"]["note"]
    for student in ("blank", "stripped"):
        assert rows[student]["three_for_four"] == "0"
        path = course.get_directory("autograded", "blobs", student) / "blobs.ipynb"
        assert not any(old_source[-40:] in cell.source for cell in nbformat.read(path, 4).cells)
    set_manual_grade(course, "answered", 4)
    run_cli("report", course.root, "blobs")
    row = read_grades(course)["answered"]
    assert (row["status"], row["score"]) == ("graded", "22")


@pytest.mark.slow
def test_formgrader_generate_matches_release_command(course):
    def run_generate_command():
        command = [sys.executable, "-m", "nbgrader", "generate_assignment", "blobs", "--force"]
        return subprocess.run(command, cwd=course.root, capture_output=True, text=True)

    rubric = (course.root / "marking/blobs.md").read_bytes()
    write_files(course.get_directory("source", "blobs"), {"guide.md": rubric})
    source = SourceEditor(course)
    introduction = source.cells[0].source
    source.cells[0].source = f"{introduction}\n\n[Guide](guide.md)"
    source.save()
    assert "guide.md would show students" in run_generate_command().stderr
    assert not list(course.get_directory("release").rglob("guide.md"))
    source.cells[0].source = f"{introduction}\n\nDue on Friday."
    source.save()
    assert run_generate_command().returncode == 0 and "Due on Friday" in read_handout_text(
        course, "blobs"
    )
    assert not list(course.get_directory("release").rglob("guide.md"))
    assert "Due on Friday" in load_assignment(course, "blobs").cells[0].source
    assert "blobs is unchanged" in run_cli("release", course.root)
