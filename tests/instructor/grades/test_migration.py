"""States that format 2 stored in marks.json and the gradebook keep their meaning."""

import json

import pytest

from kmeans_lab.instructor.course import load_assignment, open_course
from kmeans_lab.instructor.grades import apply_adjustments, load_submissions
from tests.instructor.helpers import unpack_stored_course

STUDENT, GRADE_ID = "twostudent_12", "three_for_four"
COMMENT = "Say why they merge."


@pytest.mark.parametrize(
    ("other_score", "merged_columns", "columns", "comment", "expected_status"),
    [
        pytest.param(None, [1, False], (1, False), COMMENT, "graded", id="merged"),
        pytest.param(None, [1, False], (1.5, False), "Edited.", "graded", id="corrected"),
        pytest.param(None, [1, False], (1, False), None, "graded", id="comment deleted"),
        pytest.param(2, [1, True], (1, True), COMMENT, "review", id="graders dispute"),
        pytest.param(2, [1, True], (1, False), COMMENT, "graded", id="dispute resolved"),
        pytest.param(None, [], (0.5, True), COMMENT, "review", id="Formgrader disputes"),
    ],
)
def test_migration_preserves_score_status_and_comment(
    tmp_path, other_score, merged_columns, columns, comment, expected_status
):
    course = open_course(unpack_stored_course(tmp_path, course_format=2))
    path = course.root / "grades/.records/blobs/blobs/marks.json"
    entries = json.loads(path.read_bytes())
    (entry,) = (entry for entry in entries if entry["student"] == STUDENT)
    entry["replaceable"] = merged_columns
    if other_score:
        entry["marks"].append(entry["marks"][0] | {"marker": "other", "score": other_score})
    path.write_text(json.dumps(entries), encoding="utf-8")
    names = GRADE_ID, "blobs", "blobs", STUDENT
    with course.open_gradebook() as gradebook:
        grade = gradebook.find_grade(*names)
        grade.manual_score, grade.needs_manual_grade = columns
        gradebook.find_comment(*names).manual_comment = comment
        gradebook.db.commit()

    assignment = load_assignment(course, "blobs")
    apply_adjustments(assignment)
    assert load_submissions(assignment)[STUDENT].compute_grade().status == expected_status
    with course.open_gradebook() as gradebook:
        grade = gradebook.find_grade(*names)
        assert (grade.manual_score, grade.needs_manual_grade) == columns
        assert gradebook.find_comment(*names).manual_comment == comment
