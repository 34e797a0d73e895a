import errno
import shutil

import nbformat
import numpy as np
import pandas as pd
import pytest

from kmeans_lab.instructor.course import open_course
from kmeans_lab.instructor.release import copy_course, create, create_demo
from kmeans_lab.instructor.release.allowed_fields import filter_notebook
from tests.instructor.course.minimal_course import write_minimal_course
from tests.instructor.helpers import (
    SourceEditor,
    SubmissionBuilder,
    read_all_files,
    read_grades,
    run_cli,
    write_files,
)


def write_rio_rides(path):
    rng = np.random.default_rng(0)
    degrees = rng.normal((-43.2, -22.9), 0.05, (9, 2))[rng.integers(9, size=3000)]
    degrees += rng.normal(0, 0.01, (3000, 2))
    pd.DataFrame(degrees, columns=["Longitude", "Latitude"]).to_csv(path, index=False)
    return path


def test_init_rejects_existing_course(course):
    files_before = read_all_files(course.root)
    assert "nothing was changed" in run_cli("init", course.root, fails=True)
    assert read_all_files(course.root) == files_before


def test_init_with_missing_rides_file_creates_nothing(tmp_path):
    output = run_cli("init", tmp_path / "new", "--rides", tmp_path / "absent.csv", fails=True)
    assert "absent.csv" in output
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize(
    "options",
    [
        ["--assignments", "blobs,pallete"],
        ["--assignments", ""],
        ["--assignments", "wine", "--rides", "rides.csv"],
        ["--assignments", "wine", "--from", "old"],
    ],
)
def test_init_rejects_invalid_assignment_options(tmp_path, options):
    assert "Error" in run_cli("init", tmp_path / "new", *options, fails=True)
    assert not (tmp_path / "new").exists()


def test_init_writes_only_chosen_assignments(tmp_path, monkeypatch):
    monkeypatch.setattr(create, "release_assignments", lambda course: [])
    run_cli("init", tmp_path, "--assignments", "wine, blobs")
    assert open_course(tmp_path).list_assignments("source") == ["blobs", "wine"]
    assert (tmp_path / "exercises/scale_columns.py").exists()
    assert not (tmp_path / "exercises/quantize_image.py").exists()


@pytest.mark.parametrize(
    "path", ["exercises/best_k.py", "source/wine/notes.txt", "exercises/broken.py"]
)
@pytest.mark.slow
def test_rejected_add_leaves_sources_unchanged(tmp_path, path):
    write_minimal_course(write_files(tmp_path, {path: b"mine"}))
    files_before = read_all_files(tmp_path)
    run_cli("add", tmp_path, "wine", fails=True)
    (tmp_path / "gradebook.db").unlink(missing_ok=True)
    assert read_all_files(tmp_path) == files_before


def test_failed_write_leaves_no_partial_course(tmp_path, monkeypatch):
    def move_files_until_disk_is_full(source, destination):
        move(source, destination)
        if len(list(root.iterdir())) == 3:
            raise OSError(errno.ENOSPC, "No space left on device")

    root, move = write_files(tmp_path / "new", {"notes.txt": b"mine"}), shutil.move
    monkeypatch.setattr(create, "release_assignments", lambda course: [])
    monkeypatch.setattr(shutil, "move", move_files_until_disk_is_full)
    with pytest.raises(OSError):
        copy_course(root, write_minimal_course(tmp_path / "old"))
    assert list(root.iterdir()) == [root / "notes.txt"]


def test_create_demo_omits_solutions_and_preserves_edits(tmp_path):
    lecture_path = create_demo(tmp_path)
    assert b"SOLUTION" not in (tmp_path / "taxi/taxi.ipynb").read_bytes()
    notebook = nbformat.read(tmp_path / "taxi/taxi.ipynb", 4)
    assert filter_notebook(notebook) == notebook
    lecture_path.write_text("my notes")
    files_before = read_all_files(tmp_path)
    create_demo(tmp_path)
    assert read_all_files(tmp_path) == files_before


@pytest.mark.slow
def test_init_with_custom_rides_produces_solution_full_score(course, tmp_path):
    run_cli("init", tmp_path / "rio", "--rides", write_rio_rides(tmp_path / "rio.csv"))
    rio = open_course(tmp_path / "rio")
    submission = SubmissionBuilder(rio, "taxi")
    assert b"We have 3,000 rides." in bytes(submission) and b"New York" not in bytes(submission)
    submissions = write_files(tmp_path / "in", {"ann.ipynb": submission})
    run_cli("grade", rio.root, "taxi", submissions, *([] if course.sandbox else ["--no-sandbox"]))
    assert read_grades(rio, "taxi")["ann"]["score"] == "41"


@pytest.mark.slow
def test_init_from_course_preserves_edits_and_resets_seed_and_students(course, tmp_path):
    submissions = write_files(tmp_path / "in", {"ann.ipynb": SubmissionBuilder(course)})
    run_cli("grade", course.root, "blobs", submissions)
    SourceEditor(course).set_source("three_for_four", "A model answer of my own.").save()
    run_cli("init", tmp_path / "spring", "--from", course.root)
    spring = open_course(tmp_path / "spring")
    assert spring.seed != course.seed and spring.cell_seconds == course.cell_seconds
    assert "of my own" in (spring.root / "marking/blobs.md").read_text(encoding="utf-8")
    old_problem, new_problem = (SubmissionBuilder(c)["pencil_problem"] for c in (course, spring))
    assert new_problem.source != old_problem.source
    contents = read_all_files(spring.root).values()
    assert not any(course.seed.encode() in content for content in contents)
    with spring.open_gradebook() as gradebook:
        assert (gradebook.students, spring.nbgrader_directory.course_id) == ([], "spring")
    assert not (spring.root / "grades").exists() and not spring.list_students("blobs")
