"""Failures that come from the handout, and not from the student's answer."""

import pytest

from kmeans_lab.instructor.autograde.saved_outputs import SavedOutputs
from kmeans_lab.instructor.notebook.reader import SubmittedCell
from kmeans_lab.instructor.notebook.syntax import parse_cell
from kmeans_lab.instructor.release.sources import build_notebook, load_sampled_rides
from tests.instructor.autograde.helpers import get_review_reasons, list_failed_tests
from tests.instructor.helpers import SubmissionBuilder


@pytest.mark.parametrize(
    ("codes", "expected"),
    [
        (["DATA = {'file': 'rides.csv', 'share': 1 / 2}"], False),
        (['DATA = {\n  "file": "rides.csv", "share": 1/2,  # Reformatted.\n}'], False),
        (["DATA = {'file': '/content/drive/rides.csv', 'share': 1 / 2}"], False),
        (["DATA = {'file': 'rides.csv', 'share': 1 / 2}", "DATA = 3"], False),
        (["print(DATA)"], False),
        (["DATA = {'file': 'other.csv', 'share': 1 / 2}"], True),
        (["DATA = {'file': 'rides.csv', 'share': 3 / 2}"], True),
    ],
)
def test_has_other_definition_ignores_formatting_and_directories(codes, expected):
    (statement,) = parse_cell("DATA = {'file': 'rides.csv', 'share': 1 / 2}")
    saved_outputs = SavedOutputs([SubmittedCell(code, is_code=True) for code in codes])
    assert saved_outputs.has_other_definition("DATA", statement) == expected


@pytest.mark.slow
def test_pencil_answers_for_another_course_are_flagged(shared_course, grade_work):
    work = SubmissionBuilder(shared_course)
    other = build_notebook("blobs", load_sampled_rides("simulated"), seed="another course")
    (problem,) = (cell.source for cell in other.cells if cell.id == work["pencil_problem"].id)
    work.set_source("pencil_first", "first_distances = [[1, 2]] * 6\nfirst_labels = [0] * 6")
    work.prepend_lines("pencil_first", "first_centroids = [[1, 1], [2, 2]]")
    own_mistake = grade_work(work)
    assert "test_pencil_first" in list_failed_tests(own_mistake)
    assert not own_mistake.review_flags
    reasons = get_review_reasons(grade_work(work.set_source("pencil_problem", problem)))
    assert "PENCIL_POINTS" in reasons["test_pencil_first"]
