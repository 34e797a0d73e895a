"""Questions and rubrics, in built-in and custom assignments."""

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell

from kmeans_lab.instructor.course.assignment import load_assignment
from kmeans_lab.instructor.manual_grading.questions import (
    list_questions,
    parse_rubric,
    split_rubric,
)
from tests.instructor.helpers import run_cli, write_files
from tests.instructor.manual_grading.graders import read_page_data


def test_builtin_rubric_items_sum_to_question_points(course):
    for name in ("blobs", "taxi"):
        for question in list_questions(load_assignment(course, name)):
            full_items = [
                item for item in question.rubric_items if not item.text.startswith("Half")
            ]
            assert sum(item.points for item in full_items) == question.points
            assert question.model_answer and "Marking guide" not in question.model_answer


def test_comparison_question_references_both_results(course):
    questions = {q.grade_id: q for q in list_questions(load_assignment(course, "taxi"))}
    comparison = questions["did_it_change"]
    assert {"best_k", "test_cost", "validated_k"} <= comparison.result_cell_ids
    assert "train_risk" not in comparison.result_cell_ids
    assert comparison.is_result_dependent and not questions["cost_formula"].is_result_dependent


@pytest.mark.parametrize(
    "rubric",
    [
        "**Marking guide.** 1.5 points: the mean. 0.5 point: 3 points in all.",
        "### Marking guide\n- 1,5 points: the mean.\n- **0.5 marks:** 3 points in all.",
        "Marking Guide:\n1. 1.5 pts: the mean.\n2. .5 pt: 3 points in all.",
        "=== BEGIN MARK SCHEME ===\n1.5 points: the mean.\n0.5 points: 3 points in all.\n"
        "=== END MARK SCHEME ===",
    ],
)
def test_parse_rubric_accepts_common_formats(rubric):
    model, rest = split_rubric(f"The mean.\n\n{rubric}")
    items, guidance = parse_rubric(rest, 2)
    assert (model, guidance) == ("The mean.", "")
    assert [(item.text, item.points) for item in items] == [
        ("the mean.", 1.5),
        ("3 points in all.", 0.5),
    ]


def build_nbgrader_cell(create_cell, source, grade_id, **kinds):
    flags = {"grade": False, "solution": False, "task": False, "locked": False, "schema_version": 3}
    return create_cell(source, metadata={"nbgrader": flags | kinds | {"grade_id": grade_id}})


@pytest.mark.slow
def test_page_includes_custom_questions_and_task_cells(course, tmp_path):
    by_hand = {"grade": True, "solution": True, "points": 2}
    solved = "### BEGIN SOLUTION\n{}\n### END SOLUTION".format
    cells = [
        build_nbgrader_cell(new_code_cell, solved("size = 3\nsize"), "size", solution=True),
        new_markdown_cell("# Later\nIs `size` large?"),
        build_nbgrader_cell(new_markdown_cell, "It is small.", "large", **by_hand),
        new_markdown_cell("Print a greeting."),
        build_nbgrader_cell(new_code_cell, solved("print('Hi')"), "greet", **by_hand),
        build_nbgrader_cell(
            new_markdown_cell, "Write a poem.", "poem", task=True, locked=True, points=1
        ),
    ]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    source = nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel})
    write_files(
        course.get_directory("source", "own"), {"own.ipynb": nbformat.writes(source).encode()}
    )
    run_cli("release", course.root)
    for student, size in [("ann", 41), ("bob", 42)]:
        work = nbformat.read(course.get_directory("release", "own") / "own.ipynb", 4)
        answers = {"size": f"size = {size}\nsize", "large": "Yes.", "greet": "print('Ho' * 2)"}
        for cell in work.cells:
            cell.source = answers.get(
                cell.metadata.get("nbgrader", {}).get("grade_id"), cell.source
            )
        work.cells.append(new_markdown_cell(f"Roses are {size}."))
        write_files(tmp_path / "in", {f"{student}.ipynb": nbformat.writes(work).encode()})
    run_cli("grade", course.root, "own", tmp_path / "in")
    run_cli("mark", course.root, "own")
    job = read_page_data(course, name="own")
    large, greet, poem = job["questions"]
    assert [item["worth"] for item in large["items"]] == [2, 1]
    # The same word is judged twice, since it is about different numbers.
    shown = [job["results"][answer["results"][0]] for answer in large["answers"]]
    assert sorted("<pre>41" in html for html in shown) == [False, True]
    (greeting,) = greet["answers"]
    assert greeting["students"] == 2 and "HoHo" in greeting["html"] and "Hi" in greet["model"]
    assert "Write a poem." in poem["html"] and len(poem["answers"]) == 2
    assert all("Roses are" in answer["html"] for answer in poem["answers"])
