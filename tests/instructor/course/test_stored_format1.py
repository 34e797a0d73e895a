"""A course that format 1 made: edited, graded, marked, with a roster and a late notebook."""

import pytest

from kmeans_lab.instructor.course import open_course
from tests.instructor.helpers import read_grades, run_cli, unpack_stored_course
from tests.sandbox_support import get_sandbox_error

OPTIONS = ["--no-sandbox"] if get_sandbox_error() else []
EXPECTED_ROWS = {
    "onestudent_11": ("graded", "21", "2"),
    "twostudent_12": ("graded", "18.5", "1.5"),
    "threestudent_13": ("unreadable", "", ""),
    "fivestudent_15": ("graded", "14", ""),
}


@pytest.fixture
def stored(tmp_path):
    return unpack_stored_course(tmp_path)


def assert_grades_unchanged(root):
    course = open_course(root)
    rows = read_grades(course)
    for student, expected in EXPECTED_ROWS.items():
        row = rows[student]
        assert (row["status"], row["score"], row["three_for_four"]) == expected
    page = course.get_directory("feedback", "blobs", "twostudent_12") / "blobs.html"
    assert "Well put." in page.read_text(encoding="utf-8")
    upload = (root / "grades/blobs-canvas.csv").read_text(encoding="utf-8").splitlines()
    assert upload[2:] == ['"One, Student",11,A,21', '"Two, Student",12,A,18.5']


def test_report_preserves_scores_and_comments(stored):
    for name in ("blobs", "taxi"):
        (stored / f"grades/{name}.csv").unlink()
        run_cli("report", stored, name)
    assert_grades_unchanged(stored)
    assert read_grades(open_course(stored), "taxi")["Student One_5"]["score"] == "41"


@pytest.mark.slow
def test_release_and_regrade_preserve_grades_and_accept_new_submission(stored):
    run_cli("release", stored)
    run_cli("grade", stored, "blobs", stored.parent / "late", *OPTIONS)
    run_cli("grade", stored, "taxi", stored / "submitted", *OPTIONS)
    assert_grades_unchanged(stored)
    assert read_grades(open_course(stored))["fourstudent_14"]["score"] == "19"
    assert read_grades(open_course(stored), "taxi")["Student One_5"]["score"] == "41"
