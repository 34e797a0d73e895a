import nbformat
import pytest

from kmeans_lab.instructor.course import Assignment, load_assignment, open_course
from kmeans_lab.instructor.course.task_titles import derive_task_titles
from tests.instructor.course.minimal_course import build_source_notebook, write_minimal_course
from tests.instructor.helpers import unpack_stored_course


def derive_titles(directory, notebook):
    course = write_minimal_course(directory, notebook)
    assignment = Assignment(course, "sums", "sums", course.get_directory("source", "sums"), {})
    return list(derive_task_titles(assignment).values())


@pytest.mark.parametrize(
    ("prose", "question", "expected"),
    [
        ("Add.", "**Question (2 points).** Look. Why?", ["total", "Why?"]),
        ("# A\n## *Sums*", "Explain `a*b*c`. Be brief.", ["Sums › total", "Sums › Explain a*b*c"]),
        ("**Warm-up (1 point).** Add.", "### Essay (2 points)", ["Warm-up", "Essay"]),
        ("```\n# A comment\n```", "", ["total", "why"]),
        ("**Q1 (1 point)**", "**Q1 (2 points)**", ["Q1, part 1", "Q1, part 2"]),
    ],
)
def test_titles_are_derived_from_headings_labels_and_questions(tmp_path, prose, question, expected):
    notebook = build_source_notebook(prose)
    notebook.cells[4] = nbformat.v4.new_markdown_cell(question)
    assert derive_titles(tmp_path, notebook) == expected


@pytest.mark.parametrize("course_format", [1, 2])
def test_stored_course_has_distinct_titles_under_its_headings(tmp_path, course_format):
    course = open_course(unpack_stored_course(tmp_path, course_format))
    titles = derive_task_titles(assignment := load_assignment(course, "blobs"))
    assert titles.keys() == assignment.points.keys() and len(set(titles.values())) == len(titles)
    assert titles["test_run_kmeans_edges"].endswith("move › run_kmeans, edge cases")
    assert "blobs" in titles["three_for_four"]
