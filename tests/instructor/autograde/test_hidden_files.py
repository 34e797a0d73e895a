import pytest

from kmeans_lab.instructor.autograde import grade_notebook
from kmeans_lab.instructor.course.assignment import load_assignment
from tests.instructor.autograde.helpers import list_failed_tests
from tests.instructor.helpers import SourceEditor, SubmissionBuilder, run_cli

pytestmark = pytest.mark.slow


def test_hidden_file_exists_only_while_hidden_tests_run(course, kernels):
    (course.get_directory("source", "blobs") / "expected.txt").write_text("2")
    hidden = "assert winner == int(open('expected.txt').read())"
    source = SourceEditor(course)
    source["test_one_point"].source += f"\n### BEGIN HIDDEN TESTS\n{hidden}\n### END HIDDEN TESTS"
    source.save()
    run_cli("release", course.root)
    work = SubmissionBuilder(course).insert_cell_after(
        "three_for_four", "import os\nprint(os.listdir())"
    )
    result = grade_notebook(load_assignment(course, "blobs"), bytes(work), {}, kernels)
    assert not list_failed_tests(result)
    assert "expected.txt" not in result.notebook.cells[-1].outputs[0].text
