import ast

import nbformat
import pytest

from kmeans_lab.instructor.autograde import grade_notebook
from kmeans_lab.instructor.release.generate import generate_drafts
from tests.instructor.autograde.helpers import get_review_reasons, list_failed_tests
from tests.instructor.course.minimal_course import (
    build_source_notebook,
    serialize_notebook,
    write_minimal_course,
)
from tests.instructor.helpers import SubmissionBuilder

pytestmark = pytest.mark.slow

RESULT_NAMES = ("lots", "train_risk", "test_risk")


def read_printed_value(result):
    """Return the Python literal that the notebook's last cell printed."""
    return ast.literal_eval(result.notebook.cells[-1].outputs[0].text)


def build_short_taxi_submission(course):
    work = SubmissionBuilder(course, "taxi")
    for grade_id in ("search", "validated_search"):
        work.set_source(grade_id, "")
    return work


@pytest.fixture(scope="module")
def literals(shared_course, grade_work):
    work = build_short_taxi_submission(shared_course)
    work.insert_cell_after(
        "test_geometric_median_edges", "print([lots.tolist(), train_risk, test_risk])"
    )
    work.cells.append(work.cells.pop(work.get_cell_index("test_geometric_median_edges") + 1))
    return dict(zip(RESULT_NAMES, read_printed_value(grade_work(work)), strict=True))


def test_literal_results_without_functions_are_flagged(literals, shared_course, grade_work):
    work = (
        build_short_taxi_submission(shared_course)
        .set_source("run_kmeans", "")
        .set_source("mean_distance", "")
    )
    for name, value in literals.items():
        work.set_source(name, f"typed = np.array({value})\n{name} = typed")
    assert set(get_review_reasons(grade_work(work))) == {f"test_{name}" for name in RESULT_NAMES}


def test_literal_copied_from_own_output_is_not_flagged(literals, shared_course, grade_work):
    work = build_short_taxi_submission(shared_course).insert_cell_before(
        "train_risk", "mean_distance(train, lots)"
    )
    result = grade_work(work.set_source("train_risk", f"train_risk = {literals['train_risk']:.4f}"))
    assert result.scores["test_train_risk"] == 1 and result.review_flags == []


def test_literals_are_flagged_only_in_data_dependent_tasks(shared_course, grade_work):
    work = SubmissionBuilder(shared_course)
    values = "[np.array(first_centroids).tolist(), first_distances, sums.tolist()]"
    work.insert_cell_after("three_for_four", f"print({values})")
    centroids, distances, sums = read_printed_value(grade_work(work))
    labels = [row.index(min(row)) for row in distances]
    work.set_source(
        "pencil_first",
        f"first_distances = {distances}\nfirst_labels = {labels}\nfirst_centroids = {centroids}",
    )
    result = grade_work(work.set_source("one_point", f"sums = {sums}\nwinner = 2"))
    assert not list_failed_tests(result)
    assert set(get_review_reasons(result)) == {"test_one_point"}


@pytest.mark.parametrize(("answer", "flag_count"), [("[4, 7, 9]", 1), ("sorted(values)", 0)])
def test_literal_list_of_small_integers_is_flagged(tmp_path, kernels, answer, flag_count):
    notebook = build_source_notebook(
        code="values = list({9, 4, 7})", solution="total = sorted(values)"
    )
    notebook.cells[3].source = "assert total == [4, 7, 9]"
    course = write_minimal_course(tmp_path / "course", notebook)
    (draft,) = generate_drafts(course, "sums", tmp_path / "draft")
    notebook = nbformat.from_dict(draft.released)
    notebook.cells[2].source = f"total = {answer}"
    result = grade_notebook(draft, serialize_notebook(notebook), {}, kernels)
    assert (result.scores, len(result.review_flags)) == ({"test_total": 1}, flag_count)
