"""A score depends only on the notebook and the assignment."""

import random

import pytest
from nbformat.v4 import new_code_cell

from kmeans_lab.instructor.autograde.batch import grade_all_submissions
from kmeans_lab.instructor.course.assignment import load_assignment
from tests.instructor.autograde.helpers import get_review_reasons, list_failed_tests
from tests.instructor.helpers import SubmissionBuilder, read_grades, run_cli, write_files

pytestmark = pytest.mark.slow

RANDOM_DRAWS = """
import random
random.seed()
print(random.random(), random.Random().random(), np.random.rand(), np.random.RandomState().rand())
print(np.random.default_rng().random(), np.random.default_rng().random(), list(set("abcdefgh")))
"""
MANHATTAN_ASSIGN = "def assign_clusters(p, c):\n    return cdist(p, c, 'cityblock').argmin(axis=1)"


def build_heterogeneous_submissions(course):
    return {
        "solution": SubmissionBuilder(course),
        "blank": SubmissionBuilder(course, solved=False),
        "wrong helper": SubmissionBuilder(course).set_source("assign_clusters", MANHATTAN_ASSIGN),
        "missing library": SubmissionBuilder(course).set_source(
            "update_centroids", "from absent import update_centroids"
        ),
        "scaled data": SubmissionBuilder(course).insert_cell_after(
            "start", "X = X / 3\ndf = df**2"
        ),
        "random label": SubmissionBuilder(course).replace_text(
            "one_point", "sums.argmin()", "np.random.default_rng().integers(3)"
        ),
        "later helper": SubmissionBuilder(course)
        .replace_text("update_centroids", "astype(float)", "astype(get_type())")
        .insert_cell_after("three_for_four", "def get_type():\n    return float"),
        "wrong chart": SubmissionBuilder(course).replace_text("first_chart", 'x="x"', 'x="y"'),
    }


def build_long_notebook(course, seed):
    work = SubmissionBuilder(course)
    work.cells[3:3] = [new_code_cell(f"extra_{seed}_{i} = {i}") for i in range(700)]
    return work


def grade_submissions(course, submissions, directory, max_workers):
    """Return each student's row of grades. File names, and so grading order, follow the dict."""
    names = {f"s{index:02}": name for index, name in enumerate(submissions)}
    write_files(directory, {f"{key}.ipynb": submissions[name] for key, name in names.items()})
    grade_all_submissions(load_assignment(course, "blobs"), directory, max_workers=max_workers)
    run_cli("report", course.root, "blobs")
    rows = read_grades(course)
    return {name: rows[key] | {"student": "", "note": ""} for key, name in names.items()}


def test_unseeded_generators_repeat_across_runs_but_differ_from_each_other(
    shared_course, grade_work
):
    work = SubmissionBuilder(shared_course, solved=False).insert_cell_after(
        "three_for_four", RANDOM_DRAWS
    )
    first, second = (grade_work(work).notebook.cells[-1].outputs[0].text for _ in range(2))
    assert first == second
    assert len(set(first.split()[:6])) == 6


def test_total_timeout_flags_every_interrupted_test(shared_course, grade_work, monkeypatch):
    work = SubmissionBuilder(shared_course).insert_cell_after("start", "while True: pass")
    monkeypatch.setattr("kmeans_lab.instructor.autograde.run.MIN_CELL_TIMEOUT", 1_000)
    result = grade_work(work, time_budget=2)
    assert "test_run_kmeans" in list_failed_tests(result) <= set(get_review_reasons(result))


def test_scores_are_independent_of_order_worker_count_and_other_submissions(
    new_course, sandbox, tmp_path
):
    submissions = build_heterogeneous_submissions(new_course(tmp_path))
    expected = {}
    for name, work in submissions.items():
        course = new_course(tmp_path / name)
        expected |= grade_submissions(course, {name: work}, tmp_path / name / "in", 1)
    assert len({(row["status"], row["score"]) for row in expected.values()}) >= 4
    rng = random.Random(19)
    for max_workers in (1, 2, 8):
        course = new_course(directory := tmp_path / str(max_workers))
        long_notebooks = [(f"long {seed}", build_long_notebook(course, seed)) for seed in range(2)]
        items = [*submissions.items(), *long_notebooks]
        rng.shuffle(items)
        actual = grade_submissions(course, dict(items), directory / "in", max_workers)
        assert actual == expected | dict.fromkeys(dict(long_notebooks), expected["solution"])
