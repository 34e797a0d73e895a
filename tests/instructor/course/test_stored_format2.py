"""A format 2 course: a roster, review flags, merged marks, resubmissions and a custom exercise."""

import pytest

from kmeans_lab.instructor.course import open_course
from tests.instructor.helpers import read_grades, run_cli, unpack_stored_course
from tests.sandbox_support import get_sandbox_error

OPTIONS = ["--no-sandbox"] if get_sandbox_error() else []
# Status, total score, the written answer's score and the custom exercise's score.
EXPECTED_ROWS = {
    "onestudent_11": ("graded", "23", "2", "2"),
    "twostudent_12": ("graded", "19", "1", "0"),
    "threestudent_13": ("review", "20", "2", "0"),
    "fourstudent_14": ("graded", "23", "2", "2"),
    "fivestudent_15": ("review", "23", "2", "2"),
    "sixstudent_16": ("unreadable", "", "", ""),
}
EXPECTED_COMMENTS = {"onestudent_11": "Well put.", "twostudent_12": "Say why they merge."}
EXPECTED_UPLOAD = [
    '"One, Student",11,s11,A,23',
    '"Two, Student",12,s12,B,19',
    '"Four, Student",14,s14,B,23',
]


@pytest.fixture
def course_root(tmp_path):
    root = unpack_stored_course(tmp_path, course_format=2)
    for path in [*root.glob("grades/*.csv"), *root.glob("feedback/*/*/*.html")]:
        path.unlink()
    return root


def assert_grades_unchanged(root):
    course = open_course(root)
    rows = read_grades(course)
    columns = "status", "score", "three_for_four", "test_inertia"
    actual = {student: tuple(rows[student][name] for name in columns) for student in EXPECTED_ROWS}
    assert actual == EXPECTED_ROWS
    assert "absent_library" in rows["threestudent_13"]["note"]
    assert "three_for_four" in rows["fivestudent_15"]["note"]
    for student, comment in EXPECTED_COMMENTS.items():
        page = root / "feedback" / student / "blobs/blobs.html"
        assert comment in page.read_text(encoding="utf-8")
    upload = (root / "grades/blobs-canvas.csv").read_text(encoding="utf-8").splitlines()
    assert upload[2:] == EXPECTED_UPLOAD
    taxi_rows = read_grades(course, "taxi")
    assert [taxi_rows[name]["score"] for name in EXPECTED_COMMENTS] == ["41", "0"]


def test_report_preserves_scores_flags_and_comments(course_root):
    for assignment in ("blobs", "taxi"):
        run_cli("report", course_root, assignment)
    assert_grades_unchanged(course_root)


def test_merging_stored_marks_file_again_changes_no_grade(course_root):
    run_cli("report", course_root, "blobs", "--marks", course_root.parent / "marks.json")
    run_cli("report", course_root, "taxi")
    assert_grades_unchanged(course_root)


@pytest.mark.slow
def test_release_and_regrade_preserve_grades_and_accept_new_submission(course_root):
    run_cli("release", course_root)
    run_cli("grade", course_root, "blobs", course_root.parent / "late", *OPTIONS)
    run_cli("grade", course_root, "taxi", course_root / "submitted", *OPTIONS)
    assert_grades_unchanged(course_root)
    assert read_grades(open_course(course_root))["sevenstudent_17"]["score"] == "21"
