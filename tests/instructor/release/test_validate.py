import pytest

from kmeans_lab.instructor.autograde.grader import grade_notebook
from kmeans_lab.instructor.course import load_assignment
from kmeans_lab.instructor.kernel import sandbox
from tests.instructor.course.minimal_course import (
    build_source_notebook,
    wrap_hidden_tests,
    write_minimal_course,
)
from tests.instructor.helpers import SubmissionBuilder, read_all_files, run_cli

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("test", "expected"),
    [
        ("assert (total == 3", "assert (total == 3\n    SyntaxError"),
        ("assert total == 3" + wrap_hidden_tests("assert totl == 3"), "assert totl == 3"),
        (
            wrap_hidden_tests("from kmeans_lab.instructor import reference"),
            "no solution can be imported",
        ),
        ("assert len('abc') == 3", "A blank notebook passes test_total"),
    ],
)
def test_release_rejects_faulty_test_and_quotes_its_line(test, expected, tmp_path, monkeypatch):
    notebook = build_source_notebook()
    notebook.cells[3].source = test
    write_minimal_course(tmp_path, notebook).open_gradebook().close()
    if "reference" in test:
        monkeypatch.setattr(sandbox, "_has_landlock", lambda: False)
    files_before = read_all_files(tmp_path)
    assert expected in run_cli("release", tmp_path, fails=True)
    assert read_all_files(tmp_path) == files_before


def test_release_rejects_solution_that_imports_withheld_module(tmp_path):
    notebook = build_source_notebook(solution="from answers import total")
    write_minimal_course(tmp_path, notebook, {"answers.py": b"total = 3"})
    output = run_cli("release", tmp_path, fails=True)
    assert "answers.py" in output and "student_files" in output
    assert not (tmp_path / "release").exists()


@pytest.mark.parametrize(
    ("source", "expected"),
    [("0.5", 0.5), ("np.float64(0)", 0), ("np.nan", 0), ("len(X) == 7", 0), ("assert (1", 0)],
)
def test_last_expression_of_custom_test_is_its_score(source, expected, course, kernels):
    assignment = load_assignment(course, "blobs")
    cell = next(cell for cell in assignment.cells if cell.id == "blobs-test_one_point")
    cell.source = assignment.released_sources["test_one_point"] = source
    results = grade_notebook(assignment, bytes(SubmissionBuilder(course)), {}, kernels)
    assert results.scores["test_one_point"] == expected
    assert bool(results.review_flags) == source.startswith("assert")


def test_hidden_check_accepts_keyword_arguments(course, kernels):
    assignment = load_assignment(course, "blobs")
    call = "hidden_check(run_kmeans, name='run_kmeans', part='basics', seed='spring')"
    source = "check(run_kmeans, 'basics')" + wrap_hidden_tests(call)
    assignment.released_sources["test_run_kmeans"] = source
    results = grade_notebook(assignment, bytes(SubmissionBuilder(course)), {}, kernels)
    assert sum(results.scores.values()) == 18
