"""Merge marks files with each other, with Formgrader's edits and across resubmissions."""

import csv
import json
import random

import pytest
from playwright.sync_api import expect

from kmeans_lab.instructor.course.assignment import load_assignment
from kmeans_lab.instructor.grades import load_submissions
from kmeans_lab.instructor.manual_grading.merge import find_rubric_conflicts, merge_marks
from tests.instructor.helpers import (
    SubmissionBuilder,
    read_all_files,
    read_grades,
    run_cli,
    set_manual_grade,
    write_files,
)
from tests.instructor.manual_grading.graders import GradingPage, copy_course, read_page_data
from tests.jupyterlab_driver import open_offline_page, run_server

pytestmark = pytest.mark.slow  # The module's course is graded in real kernels.
GRADE_ID = "three_for_four"
ANN, BOB, CY = "ann_11", "bob_12", "cy_13"
ROSTER = b"""Student,ID,Section,blobs (8)
    Points Possible,,,20
Ann,11,A,
Bob,12,A,
Cy,13,A,
"""


def submit_answers(course, directory, answers, *options):
    files = {
        name: SubmissionBuilder(course).set_source(GRADE_ID, text) for name, text in answers.items()
    }
    run_cli("grade", course.root, "blobs", write_files(directory, files), *options)


@pytest.fixture(scope="module")
def graded_course(new_course, tmp_path_factory):
    directory = tmp_path_factory.mktemp("graded")
    course = new_course(directory)
    answers = {
        "ann_11_1_blobs.ipynb": "Apples.",
        "bob_12_2_blobs.ipynb": "Pears.",
        "cy_13_3_blobs.ipynb": " Pears.\n",
    }
    roster = write_files(directory, {"roster.csv": ROSTER}) / "roster.csv"
    submit_answers(course, directory / "in", answers, "--roster", roster)
    run_cli("mark", course.root, "blobs")
    return course


@pytest.fixture
def course(graded_course, tmp_path):
    return copy_course(graded_course, tmp_path)


def write_marks_file(course, name, scores, grader_id=None, saved=1, comment="", rubric_points=None):
    """Write what the page would save, with `scores` given by a word of the answer."""
    job = read_page_data(course)
    marks = {
        answer["id"]: {"score": score, "comment": comment, "worths": rubric_points or {}}
        for word, score in scores.items()
        for answer in job["questions"][0]["answers"]
        if word in answer["html"]
    }
    assert len(marks) == len(scores)
    content = {field: job[field] for field in ("format", "course", "assignment")}
    content |= {"marker": grader_id or name, "changed": saved, "marks": marks}
    path = course.root.parent / f"{name}.json"
    path.write_text(json.dumps(content), encoding="utf-8")
    return path


def merge_files(course, *files):
    return merge_marks(load_assignment(course, "blobs"), list(files))


def read_cell_state(course, student=ANN):
    """Return a student's manual score, whether it is final, and its flags and notes."""
    submissions = load_submissions(load_assignment(course, "blobs"))
    grades = {name: submission.compute_grade() for name, submission in submissions.items()}
    cell = grades[student].cells[GRADE_ID]
    messages = [flag.reason for flag in cell.review_flags] + list(cell.notes)
    messages += find_rubric_conflicts(grades).get(student, [])
    with course.open_gradebook() as gradebook:
        grade = gradebook.find_grade(GRADE_ID, "blobs", "blobs", student)
        assert bool(cell.review_flags) == grade.needs_manual_grade
        return grade.manual_score, not grade.needs_manual_grade, " ".join(messages)


def read_comment(course):
    with course.open_gradebook() as gradebook:
        return gradebook.find_comment(GRADE_ID, "blobs", "blobs", ANN).comment


def read_upload(course):
    with (course.root / "grades/blobs-canvas.csv").open(encoding="utf-8-sig") as file:
        return {row[1]: row[-1] for row in list(csv.reader(file))[2:] if row[-1]}


def test_marks_from_two_graders_propagate_to_csv_upload_and_feedback(course, browser, tmp_path):
    run_cli("mark", course.root, "blobs", "--markers", 2)
    files = []
    for number in (1, 2):
        with open_offline_page(browser) as page:
            grader = GradingPage(page, course, number)
            assert grader.get_text("status") == "0 of 1 marked"
            if grader.get_text("answer") == "Apples.":
                grader.press_keys("f")
            else:
                grader.press_keys("1")
                grader.add_comment("Why <those> two?")
            files.append(grader.save_marks(tmp_path / f"{number}.json"))
    assert "3 merged" in run_cli("report", course.root, "blobs", "--marks", *files)
    again = run_cli("report", course.root, "--marks", files[0], "blobs", "--marks", files[1])
    assert "0 merged. 3 already recorded." in again
    rows = read_grades(course)
    assert [rows[student][GRADE_ID] for student in (ANN, BOB, CY)] == ["2", "1", "1"]
    assert read_upload(course) == {"11": "20", "12": "19", "13": "19"}
    feedback = course.get_directory("feedback", "blobs", CY) / "blobs.html"
    assert "Why &lt;those&gt; two?" in feedback.read_text(encoding="utf-8")
    assert "awaits marking" in run_cli("mark", course.root, "blobs")


def test_disputed_score_is_excluded_from_upload_until_resolved(course, tmp_path):
    first = write_marks_file(course, "first", {"Apples": 2, "Pears": 1})
    second = write_marks_file(course, "second", {"Apples": 1, "Pears": 1})
    run_cli("report", course.root, "blobs", "--marks", first)
    run_cli("report", course.root, "blobs", "--marks", second)
    run_cli("grade", course.root, "blobs", course.root / "submitted")
    row = read_grades(course)[ANN]
    assert row["status"] == "review"
    assert "first.json gives 2 and second.json gives 1" in row["note"]
    assert read_upload(course) == {"12": "19", "13": "19"}
    assert "awaits marking" in run_cli("mark", course.root, "blobs")
    set_manual_grade(course, ANN, 1.5)
    run_cli("report", course.root, "blobs", "--marks", first, second)
    assert (read_grades(course)[ANN]["status"], read_upload(course)["11"]) == ("graded", "19.5")


def test_mark_retracted_on_page_is_removed_from_gradebook(course, browser, tmp_path):
    with open_offline_page(browser) as page:
        grader = GradingPage(page, course)
        if grader.get_text("answer") != "Apples.":
            grader.press_keys("ArrowRight")
        grader.press_keys("1")
        grader.add_comment("Say why.")
        merge_files(course, old := grader.save_marks(tmp_path / "old.json"))
        assert read_comment(course) == "Say why."
        grader.press_keys("1")
        merge_files(course, grader.save_marks(tmp_path / "new.json"))
    run_cli("report", course.root, "blobs", "--marks", old)
    assert (read_grades(course)[ANN][GRADE_ID], read_comment(course)) == ("", None)
    assert read_upload(course) == {}


def test_dispute_is_resolved_when_grader_scores_are_equal(course):
    merge_files(
        course, *(write_marks_file(course, name, {"Apples": n}) for name, n in [("a", 2), ("b", 1)])
    )
    assert read_cell_state(course)[:2] == (None, False)
    merge_files(course, write_marks_file(course, "a", {"Apples": 1}, saved=2))
    assert read_cell_state(course) == (1, True, "")


@pytest.mark.parametrize("seed", range(3))
def test_newest_marks_file_takes_precedence_in_any_merge_order(course, seed):
    files = [
        write_marks_file(course, f"v{n}", {"Apples": n / 2}, "one", saved=n, comment=f"Try {n}.")
        for n in range(4)
    ] * 2
    random.Random(seed).shuffle(files)
    for start in range(0, 8, 2):
        merge_files(course, *files[start : start + 2])
    assert (read_cell_state(course), read_comment(course)) == ((1.5, True, ""), "Try 3.")


def test_merge_preserves_formgrader_score(course):
    file = write_marks_file(course, "a", {"Apples": 2})
    set_manual_grade(course, ANN, 0.5)
    assert "1 held back" in merge_files(course, file)
    merge_files(course, write_marks_file(course, "newer", {"Apples": 1}, "a", saved=2))
    score, is_final, message = read_cell_state(course)
    assert (score, is_final) == (0.5, False) and "Formgrader gives 0.5" in message
    set_manual_grade(course, ANN, 0.5)  # As the Resolve button does.
    merge_files(course, file)
    score, is_final, message = read_cell_state(course)
    assert (score, is_final) == (0.5, True) and "0.5 stands, though newer.json gives 1" in message


def test_formgrader_resolve_button_resolves_dispute(course, browser, tmp_path):
    merge_files(course, write_marks_file(course, "a", {"Apples": 2}, comment="Good."))
    merge_files(course, write_marks_file(course, "b", {"Apples": 1}))
    with course.open_gradebook() as gradebook:
        submission = gradebook.find_submission_notebook("blobs", "blobs", ANN).id
    with (
        run_server(course.root, tmp_path / "home") as (url, token),
        open_offline_page(browser) as page,
    ):
        page.goto(f"{url}formgrader?token={token}")
        page.goto(f"{url}formgrader/submissions/{submission}/")
        expect(page.locator(f"input#{GRADE_ID}")).to_have_value("2")
        expect(page.locator(f"#{GRADE_ID}-comment")).to_have_value("Good.")
        with page.expect_response(lambda response: response.request.method == "PUT"):
            page.get_by_role("button", name="Resolve").click()
    assert read_cell_state(course)[:2] == (2, True)


def test_repeated_merge_preserves_formgrader_correction(course):
    file = write_marks_file(course, "a", {"Apples": 2}, comment="Good.")
    merge_files(course, file)
    set_manual_grade(course, ANN, 1)
    merge_files(course, file)
    assert (read_cell_state(course)[:2], read_comment(course)) == ((1, True), "Well put.")
    merge_files(course, write_marks_file(course, "a", {"Apples": 1}, saved=2, comment="Say why."))
    assert (read_cell_state(course), read_comment(course)) == (
        (1, True, ""),
        "Well put.\n\nSay why.",
    )


def test_marks_for_changed_answer_are_stale(course, tmp_path):
    old = write_marks_file(course, "old", {"Apples": 2, "Pears": 2}, "one", comment="Good.")
    merge_files(
        course, write_marks_file(course, "early", {"Apples": 2}, "one", saved=0, comment="Good.")
    )
    changed = {"ann_11_4_blobs.ipynb": "Plums.", "bob_12_5_blobs.ipynb": "Plums."}
    submit_answers(course, tmp_path / "again", changed)
    run_cli("report", course.root, "blobs", "--marks", old)
    rows = read_grades(course)
    assert [rows[student]["status"] for student in (ANN, BOB, CY)] == ["review", "review", "graded"]
    assert "changed since" in rows[BOB]["note"] and read_upload(course) == {"13": "20"}
    run_cli("mark", course.root, "blobs")
    merge_files(course, old, write_marks_file(course, "new", {"Plums": 1}, "one", saved=2))
    assert read_cell_state(course, ANN) == read_cell_state(course, BOB) == (1, True, "")
    assert read_comment(course) is None


def test_merge_reports_rubric_conflicts_and_out_of_range_scores(course):
    merge_files(
        course,
        write_marks_file(course, "a", {"Apples": 1}, rubric_points={"Merging.": 1}),
        write_marks_file(course, "b", {"Pears": 0.5}, rubric_points={"Merging.": 0.5}),
    )
    assert '"Merging." is worth 0.5 in b.json and 1 in a.json' in read_cell_state(course)[2]
    merge_files(course, write_marks_file(course, "a", {"Apples": 20}, saved=2))
    score, is_final, message = read_cell_state(course)
    assert (score, is_final) == (1, False) and "gives 20 out of 2" in message


def test_merge_skips_unknown_answers_with_warning(course):
    file = write_marks_file(course, "a", {"Apples": 2})
    content = json.loads(file.read_bytes())
    content["marks"]["elsewhere"] = {"score": 1, "comment": "", "worths": {}}
    file.write_text(json.dumps(content), encoding="utf-8")
    assert "1 of its answers are not in this course" in merge_files(course, file)
    assert read_cell_state(course) == (2, True, "")


def test_merge_rejects_all_files_and_reports_each_invalid_file(course, tmp_path):
    good = write_marks_file(course, "good", {"Apples": 2})
    text = good.read_text(encoding="utf-8")
    (answer_id,) = json.loads(text)["marks"]
    bad = {
        "cut": (text[:-20], "is damaged"),
        "list": ("[1]", "is damaged"),
        "word": (text.replace('"score": 2', '"score": "two"'), "is damaged"),
        "nan": (text.replace('"score": 2', '"score": NaN'), "is damaged"),
        "taxi": (text.replace('"blobs"', '"taxi"'), "holds marks for 'taxi'"),
        "term": (
            text.replace(read_page_data(course)["course"], "0"),
            "holds the marks of another course",
        ),
        "page": (text.replace(answer_id, "0"), "comes from a page that this course did not"),
    }
    write_files(tmp_path, {name: content.encode() for name, (content, _) in bad.items()})
    before = read_all_files(course.root)
    paths = [tmp_path / name for name in [*bad, "absent"]]
    message = run_cli("report", course.root, "blobs", "--marks", good, *paths, fails=True)
    for name, (_, cause) in bad.items():
        assert f"{name} {cause}" in message
    assert "absent is not a file" in message and read_all_files(course.root) == before
    assert "go after --marks" in run_cli("report", course.root, "blobs", good, fails=True)
