import pytest

from tests.instructor.helpers import SubmissionBuilder

pytestmark = pytest.mark.slow


def find_output_types(result, code):
    cell = next(cell for cell in result.notebook.cells if code in cell.source)
    return [mime_type for output in cell.outputs for mime_type in output.get("data", ["stream"])]


def test_only_instructor_cells_that_need_no_answer_have_outputs(shared_course, grade_work):
    result = grade_work(SubmissionBuilder(shared_course))
    assert find_output_types(result, "charts.points(X, model.labels_)") == ["stream", "image/png"]
    assert find_output_types(result, "= run_kmeans(X, start)") == []
