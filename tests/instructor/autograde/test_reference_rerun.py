"""A mistake is charged once, whatever the form of the later test or of the shared code."""

import pytest
from nbformat.v4 import new_code_cell

from kmeans_lab.instructor.autograde import grade_notebook
from kmeans_lab.instructor.course.assignment import load_assignment
from tests.instructor.autograde.helpers import get_review_reasons, list_failed_tests
from tests.instructor.helpers import SourceEditor, SubmissionBuilder, run_cli

pytestmark = pytest.mark.slow

ASSIGN_TESTS = {"test_assign_clusters", "test_assign_clusters_edges"}
MANHATTAN_ASSIGN = "def assign_clusters(p, c):\n    return cdist(p, c, 'cityblock').argmin(axis=1)"
CUSTOM_CELLS = [
    ("rent", None, "RENT: int = 10\nLIMIT = float('inf')\nDOUBLE = lambda value: 2 * value"),
    ("total_rent", "answer", "def total_rent(k):\n    {}return min(DOUBLE(RENT) * k / 2, LIMIT){}"),
    ("test_total_rent", 1, "assert total_rent(3) == 30"),
    ("yearly_rent", "answer", "def yearly_rent(k):\n    {}return 12 * total_rent(k){}"),
    ("test_yearly_rent", 4, "ok = yearly_rent(2) == 240\n4 if ok else 2"),
]
SHARED_CODE = {
    "function": ("def measure(p, c):\n    return cdist(p, c, 'cityblock')", "measure"),
    "method": (
        "class Metric:\n    def measure(self, p, c):\n        return cdist(p, c, 'cityblock')",
        "Metric().measure",
    ),
    "constant": ("METRIC = 'cityblock'", "(lambda p, c: cdist(p, c, METRIC))"),
    "module": (
        "%%writefile mine.py\nfrom scipy.spatial.distance import cdist\n"
        "def measure(p, c):\n    return cdist(p, c, 'cityblock')",
        "measure",
    ),
}


@pytest.fixture(scope="module")
def custom_course(new_course, tmp_path_factory):
    course = new_course(tmp_path_factory.mktemp("custom"))
    source = SourceEditor(course)
    for grade_id, kind, code in CUSTOM_CELLS:
        is_answer, is_test = kind == "answer", isinstance(kind, int)
        metadata = {"schema_version": 3, "grade_id": grade_id, "task": False}
        metadata |= {"solution": is_answer, "grade": is_test, "locked": not is_answer}
        code = code.format("### BEGIN SOLUTION\n    ", "\n    ### END SOLUTION")
        cell = new_code_cell(code, id=f"blobs-{grade_id}")
        cell.metadata.nbgrader = metadata | ({"points": kind} if is_test else {})
        source.cells.append(cell)
    source.save()
    run_cli("release", course.root)
    return course


@pytest.mark.parametrize(("months", "expected_score"), [(12, 4), (11, 2)])
def test_partial_credit_is_scored_with_reference_function(
    months, expected_score, custom_course, kernels
):
    work = SubmissionBuilder(custom_course).set_source(
        "total_rent", "def total_rent(k):\n    return k"
    )
    work.replace_text("yearly_rent", "12", str(months))
    assignment = load_assignment(custom_course, "blobs")
    result = grade_notebook(assignment, bytes(work), {}, kernels)
    assert result.scores["test_total_rent"] == 0
    assert result.scores["test_yearly_rent"] == expected_score
    assert result.review_flags == []


@pytest.mark.parametrize("kind", SHARED_CODE)
def test_incorrect_shared_code_flags_second_failed_task(kind, shared_course, grade_work):
    definition, call = SHARED_CODE[kind]
    imports = "from mine import measure\n" if kind == "module" else ""
    work = SubmissionBuilder(shared_course).insert_cell_after("start", definition)
    work.set_source(
        "closest_centroid_index",
        f"{imports}def closest_centroid_index(z, c):\n    return {call}([z], c).argmin()",
    )
    work.set_source(
        "assign_clusters",
        f"{imports}def assign_clusters(p, c):\n    return {call}(p, c).argmin(axis=1)",
    )
    assert set(get_review_reasons(grade_work(work))) == ASSIGN_TESTS


def test_two_independent_mistakes_are_each_reported_without_review(shared_course, grade_work):
    work = SubmissionBuilder(shared_course).set_source("assign_clusters", MANHATTAN_ASSIGN)
    work.replace_text("run_kmeans", "while True", "for _ in range(20)")
    work["run_kmeans"].source += "\n    return centroids, labels"
    alone = grade_work(
        SubmissionBuilder(shared_course).set_source("run_kmeans", work["run_kmeans"].source)
    )
    result = grade_work(work)
    assert list_failed_tests(result) == ASSIGN_TESTS | list_failed_tests(alone)
    mistakes = [
        r.test_results["test_run_kmeans_edges"].check_result.mistake for r in (result, alone)
    ]
    assert mistakes[0] == mistakes[1] is not None
    assert result.review_flags == []


@pytest.mark.parametrize(
    "code",
    [
        "X = (X - X.mean(axis=0)) / X.std(axis=0)\ndf = (df - df.mean()) / df.std()",
        "alias = X\nalias /= 3\ndf.drop(index=range(100), inplace=True)",
    ],
)
def test_modified_instructor_variables_preserve_full_score(code, shared_course, grade_work):
    result = grade_work(SubmissionBuilder(shared_course).insert_cell_after("start", code))
    assert (list_failed_tests(result), result.review_flags) == (set(), [])


def test_edited_instructor_cell_preserves_full_score(shared_course, grade_work):
    work = SubmissionBuilder(shared_course)
    cell = next(cell for cell in work.cells if cell.source.startswith("df = pd.DataFrame"))
    cell.source = "df = pd.DataFrame(X / X.std(axis=0), columns=['x', 'y']) ** 2"
    result = grade_work(work)
    assert (list_failed_tests(result), result.review_flags) == (set(), [])


def test_failed_grader_step_flags_submission(shared_course, grade_work, monkeypatch):
    from kmeans_lab.instructor.kernel.client import KernelClient

    install = KernelClient.install_reference
    monkeypatch.setattr(
        KernelClient,
        "install_reference",
        lambda self, names, code, inputs: install(self, names, "invalid syntax", inputs),
    )
    result = grade_work(
        SubmissionBuilder(shared_course).set_source("assign_clusters", MANHATTAN_ASSIGN)
    )
    assert [flag.grade_id for flag in result.review_flags] == [""]
