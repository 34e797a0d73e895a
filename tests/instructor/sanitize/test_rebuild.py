import random
import re

import pytest

from kmeans_lab.instructor.course.assignment import load_assignment
from kmeans_lab.instructor.notebook.cells import get_grade_id
from kmeans_lab.instructor.notebook.reader import parse_submitted_cells
from kmeans_lab.instructor.sanitize.rebuild import sanitize_notebook
from tests.instructor.helpers import WRITTEN, SubmissionBuilder


@pytest.fixture(scope="module")
def course(new_course, tmp_path_factory):
    return new_course(tmp_path_factory.mktemp("repair"))


def get_sanitized_sources(course, work):
    content = bytes(work)
    notebook = sanitize_notebook(load_assignment(course, "blobs"), parse_submitted_cells(content))
    return {get_grade_id(cell): cell.source for cell in notebook.cells if get_grade_id(cell)}


@pytest.mark.parametrize("seed", range(12))
def test_shuffling_copying_and_deleting_instructor_cells_preserves_answers(course, seed):
    rng, work = random.Random(seed), SubmissionBuilder(course)
    answers = [cell for cell in work.cells if cell.metadata.get("nbgrader", {}).get("solution")]
    work.cells[:] = answers + rng.choices(
        work.cells + SubmissionBuilder(course, solved=False).cells, k=40
    )
    rng.shuffle(work.cells)
    assert get_sanitized_sources(course, work) == get_sanitized_sources(
        course, SubmissionBuilder(course)
    )


@pytest.mark.parametrize(
    "code", ["They are merged?", "print('merged')", "answer = 'merged'", "# merged"]
)
def test_written_answer_in_code_cell_moves_to_answer_cell(course, code):
    work = SubmissionBuilder(course, solved=False).insert_cell_after("three_for_four", code)
    assert "merged" in get_sanitized_sources(course, work.strip_metadata())["three_for_four"]


@pytest.mark.parametrize("index", [0, -3, -2])
def test_text_added_to_instructor_cell_moves_to_answer_cell(course, index):
    work = SubmissionBuilder(course, solved=False)
    work.cells[index].source += "\n# merged"
    assert "merged" in get_sanitized_sources(course, work)["three_for_four"]


@pytest.mark.parametrize(("solved", "answer"), [(True, WRITTEN), (False, "YOUR ANSWER HERE")])
def test_edited_question_is_not_treated_as_answer(course, solved, answer):
    work = SubmissionBuilder(course, solved=solved)
    work.replace_text(work.cells[-2].id.removeprefix("blobs-"), "asked for", "requested")
    assert get_sanitized_sources(course, work)["three_for_four"] == answer


def test_code_cell_is_preferred_to_markdown_code_and_edited_stub(course):
    correct_source = SubmissionBuilder(course)["run_kmeans"].source
    work = SubmissionBuilder(course, solved=False).replace_text(
        "run_kmeans", "YOUR CODE HERE", "see below"
    )
    work.insert_cell_after("run_kmeans", text="def run_kmeans(): pass").insert_cell_after(
        "run_kmeans", correct_source
    )
    assert get_sanitized_sources(course, work)["run_kmeans"] == correct_source


def test_hidden_statement_equal_to_visible_statement_is_preserved(course):
    assignment = load_assignment(course, "blobs")
    assignment.released_sources["test_run_kmeans"] = (
        "f()\n### BEGIN HIDDEN TESTS\nx = 2\nf()\n### END HIDDEN TESTS"
    )
    assert len(assignment.tests["test_run_kmeans"][1]) == 2


def test_joined_cells_preserve_different_attachments_with_same_name(course):
    work = SubmissionBuilder(course).set_source("three_for_four", "![one](attachment:image.png)")
    work.insert_cell_after("three_for_four", text='<img src="attachment:image.png">')
    for cell, data in zip(work.cells[-2:], ("AAAA", "BBBB"), strict=True):
        cell.attachments = {"image.png": {"image/png": data}}
    cells = parse_submitted_cells(bytes(work))
    answer = sanitize_notebook(load_assignment(course, "blobs"), cells).cells[-1]
    names = re.findall(r"attachment:([\w.-]+)", answer.source)
    assert [answer.attachments[name]["image/png"] for name in names] == ["AAAA", "BBBB"]
