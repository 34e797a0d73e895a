"""Feedback, uploads and the class report."""

import html
import io
import re
import shutil
import zipfile
from dataclasses import replace

import nbformat
import pytest

from kmeans_lab import KMeansStepper
from kmeans_lab.exercises.manual_calculation_mistakes import FARTHEST
from kmeans_lab.instructor.course import open_course
from kmeans_lab.instructor.course.assignment import load_assignment
from kmeans_lab.instructor.course.task_titles import derive_task_titles
from kmeans_lab.instructor.grades import open_grade_store
from kmeans_lab.instructor.grades.records import FailureMessage
from kmeans_lab.instructor.reports.dollar_signs import LITERAL_DOLLAR_SIGN
from kmeans_lab.instructor.reports.feedback import render_student_feedback
from tests.instructor.helpers import (
    SubmissionBuilder,
    build_zip,
    read_grades,
    run_cli,
    set_manual_grade,
    write_files,
)
from tests.jupyterlab_driver import open_offline_page

pytestmark = pytest.mark.slow  # The module's course is graded in real kernels.
WORKSHEET = b"""\
Identifier,Full name,Group,Grade,Maximum Grade
Participant 5,Jo Doe,Team A,,20.00
Participant 6,Al Li,Team A,,20.00
"""
LIMITED_RUN = """\
def run_kmeans(points, initial_centroids):
    centroids = initial_centroids
    for _ in range(100):
        centroids = update_centroids(points, assign_clusters(points, centroids), centroids)
    return centroids, assign_clusters(points, centroids)
"""


@pytest.fixture(scope="module")
def graded_course(new_course, tmp_path_factory):
    """Three submissions, all of which truncate the centroids."""
    directory = tmp_path_factory.mktemp("returns")
    course = new_course(directory)
    work = SubmissionBuilder(course).replace_text("update_centroids", "astype(float)", "copy()")
    work.set_source("three_for_four", "It costs $5 or $6.")
    download = {
        "group_2_LATE_201_901_my work.ipynb": work,
        "group_2_LATE_201_905_mykm.py": b"",
        "anon_aB3xZ_902_work.zip": build_zip({"blobs.ipynb": work}),
        "Team A_3_assignsubmission_file/blobs.ipynb": work,
    }
    run_cli("grade", course.root, "blobs", write_files(directory / "in", download))
    return course


@pytest.fixture
def course(graded_course, tmp_path):
    return open_course(shutil.copytree(graded_course.root, tmp_path / "course"))


def get_page_path(course, student="group_2_201"):
    return course.get_directory("feedback", "blobs", student) / "blobs.html"


def read_page_header(course, student="group_2_201"):
    page = get_page_path(course, student).read_text(encoding="utf-8")
    header = page.partition("<header>")[2].partition("</header>")[0]
    return " ".join(html.unescape(re.sub("<.*?>", " ", header)).split())


def read_feedback_zip(course, service):
    with zipfile.ZipFile(course.root / f"grades/blobs-{service}-feedback.zip") as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_feedback_lists_score_and_failed_tasks_first(course):
    header = read_page_header(course)
    assert header.startswith("Score: 16 / 20 This score is not final")
    assert (
        header.index("What to mend")
        < header.index("integer-truncation")
        < header.index("All scores")
    )
    assert "has not been marked yet" in header
    set_manual_grade(course, "group_2_201", 1.5)
    run_cli("report", course.root, "blobs")
    header = read_page_header(course)
    assert header.startswith("Score: 17.5 / 20 What to mend") and "Well put." in header


def test_canvas_feedback_matches_submitted_file_types(course):
    set_manual_grade(course, "group_2_201", 1.5)
    run_cli("report", course.root, "blobs")
    files = read_feedback_zip(course, "canvas")
    assert set(files) == {
        "group2_201_901_blobs-feedback.ipynb",
        "anon_aB3xZ_902_blobs-feedback.zip",
    }
    notebook = nbformat.reads(files["group2_201_901_blobs-feedback.ipynb"].decode(), 4)
    nbformat.validate(notebook)
    summary = notebook.cells[0].source
    assert summary.startswith("# Score: 17.5 / 20") and "Well put." in summary
    answer = f"It costs {LITERAL_DOLLAR_SIGN}5 or {LITERAL_DOLLAR_SIGN}6."
    assert answer in [cell.source for cell in notebook.cells]
    inner = zipfile.ZipFile(io.BytesIO(files["anon_aB3xZ_902_blobs-feedback.zip"]))
    assert inner.read("blobs-feedback.html") == get_page_path(course, "anon_aB3xZ").read_bytes()


def test_team_score_is_uploaded_for_each_member(course, tmp_path):
    set_manual_grade(course, "Team A_3", 2)
    assert not (course.root / "grades/blobs-moodle-feedback.zip").exists()
    run_cli(
        "report",
        course.root,
        "blobs",
        "--roster",
        write_files(tmp_path, {"w.csv": WORKSHEET}) / "w.csv",
    )
    rows = read_grades(course)
    assert [rows[name]["score"] for name in ("Team A_3", "Jo Doe", "Al Li")] == ["18"] * 3
    upload = (course.root / "grades/blobs-moodle.csv").read_text(encoding="utf-8")
    assert upload.count(",Team A,18,") == 2
    assert read_feedback_zip(course, "moodle") == {
        f"{name}_assignsubmission_file/blobs-feedback.html": get_page_path(
            course, "Team A_3"
        ).read_bytes()
        for name in ("Team A_3", "Jo Doe_5", "Al Li_6")
    }


def test_report_rewrites_only_changed_files(course):
    def get_modification_times():
        paths = [*course.root.glob("feedback/*/*/*"), *course.root.glob("grades/*.*")]
        return {path: path.stat().st_mtime_ns for path in paths if path.is_file()}

    run_cli("report", course.root, "blobs")
    before = get_modification_times()
    run_cli("report", course.root, "blobs")
    assert get_modification_times() == before
    set_manual_grade(course, "Team A_3", 2)
    get_page_path(course).unlink()
    run_cli("report", course.root, "blobs")
    changed = {path for path, date in get_modification_times().items() if date != before[path]}
    assert {get_page_path(course), get_page_path(course, "Team A_3")} <= changed
    assert get_page_path(course, "anon_aB3xZ") not in changed


@pytest.mark.parametrize("changed", ["work", "tests"])
def test_stale_submission_preserves_previous_feedback(course, changed):
    before = get_page_path(course).read_bytes()
    if changed == "work":
        write_files(
            course.get_directory("submitted", "blobs", "group_2_201"),
            {"blobs.ipynb": SubmissionBuilder(course)},
        )
    else:
        write_files(course.get_directory("release", "blobs"), {"more.csv": b"1"})
    assert "Run kmeans-lab grade" in run_cli("report", course.root, "blobs")
    assert get_page_path(course).read_bytes() == before


def test_feedback_omits_review_flag_reasons(course):
    assignment, grade_id = load_assignment(course, "blobs"), "test_update_centroids_edges"
    with open_grade_store(assignment) as store, store.edit_submissions() as submissions:
        for submission in submissions.values():
            submission.state.record = replace(
                submission.record,
                cell_flag_reasons={grade_id: "hidden reason"},
                test_errors={grade_id: "hidden line"},
            )
    summary = run_cli("report", course.root, "blobs")
    assert "hidden line" in summary.splitlines()[0] and "hidden reason" in summary
    assert read_grades(course)["group_2_201"]["status"] == "review"
    assert "0 / 2, not final" in read_page_header(course)
    for content in [
        get_page_path(course).read_bytes(),
        *read_feedback_zip(course, "canvas").values(),
    ]:
        assert b"hidden reason" not in content and b"hidden line" not in content


def test_feedback_hides_stale_comment(course, tmp_path):
    set_manual_grade(course, "group_2_201", 2)
    again = {
        "group_2_201_950_a.ipynb": SubmissionBuilder(course).set_source(
            "three_for_four", "No idea."
        )
    }
    run_cli("grade", course.root, "blobs", write_files(tmp_path / "in", again))
    header = read_page_header(course)
    assert "2 / 2, not final" in header and "has changed since it was marked" in header
    assert "Well put." not in get_page_path(course).read_text(encoding="utf-8")


def test_formgrader_feedback_applies_current_late_penalty(course):
    with (course.root / "nbgrader_config.py").open("a") as config:
        config.write("c.LateSubmissionPlugin.penalty_method = 'zero'")
    with course.open_gradebook() as gradebook:
        gradebook.update_or_create_assignment("blobs", duedate="2026-03-01 10:00:00")
        gradebook.update_or_create_submission(
            "blobs", "group_2_201", timestamp="2026-03-01 10:00:15"
        )
    run_cli("report", course.root, "blobs")
    set_manual_grade(course, "group_2_201", 2)
    page = render_student_feedback(
        load_assignment(open_course(course.root), "blobs"), "group_2_201"
    )
    run_cli("report", course.root, "blobs")
    assert "Score: 0 / 20" in page and page == get_page_path(course).read_text(encoding="utf-8")
    row = read_grades(course)["group_2_201"]
    assert row["score"] == "0" and "Late by 15 seconds." in row["note"]


def test_report_warns_first_about_test_failed_by_all(course):
    message = "The whole class fails test_update_centroids_edges"
    assert run_cli("report", course.root, "blobs").startswith(message)
    page = (course.root / "grades/blobs.html").read_text(encoding="utf-8")
    assert page.count("The whole class") == 1 and page.index(message) < page.index("The median")


def test_review_notebook_replays_most_frequent_mistake(course):
    path = course.root / "grades/blobs-review.ipynb"
    notebook = nbformat.read(path, 4)
    nbformat.validate(notebook)
    text = "\n".join(cell.source for cell in notebook.cells)
    assert "| integer-truncation | 3 of 3 (100%) |" in text and "this mistake = [[" in text
    assert not any(private in text for private in [*read_grades(course), "copy()", course.seed])
    imports, shown = (cell.source for cell in notebook.cells if cell.cell_type == "code")
    names = {}
    exec(imports, names)
    assert isinstance(eval(shown, names), KMeansStepper)
    # The lecturer's own edits stay for as long as the class's mistakes do.
    path.write_text("edited")
    run_cli("report", course.root, "blobs")
    assert path.read_text() == "edited"


def test_pencil_mistake_is_reported_with_its_own_hint_and_edited_notebook_is_kept(course):
    def record_pencil_mistake(student):
        assignment = load_assignment(course, "blobs")
        with open_grade_store(assignment) as store, store.edit_submissions() as submissions:
            record = submissions[student].record
            record.mistakes["test_pencil_first"] = FARTHEST.name
            record.failure_messages["test_pencil_first"] = FailureMessage("", FARTHEST.hint)
        run_cli("report", course.root, "blobs")
        return list(course.root.glob("grades/blobs-review-old-*"))

    assert record_pencil_mistake("Team A_3") == []
    path = course.root / "grades/blobs-review.ipynb"
    notebook = nbformat.read(path, 4)
    assert FARTHEST.hint in (course.root / "grades/blobs.html").read_text(encoding="utf-8")
    (section,) = (cell.source for cell in notebook.cells if FARTHEST.hint in cell.source)
    assert "```" not in section
    notebook.cells.append(nbformat.v4.new_markdown_cell("My notes."))
    nbformat.write(notebook, path)
    (backup_path,) = record_pencil_mistake("anon_aB3xZ")
    assert nbformat.read(backup_path, 4) == notebook != nbformat.read(path, 4)


def test_corrupt_autograded_notebook_flags_only_its_student(course):
    write_files(course.get_directory("autograded", "blobs", "group_2_201"), {"blobs.ipynb": b"{"})
    run_cli("report", course.root, "blobs")
    statuses = {student: row["status"] for student, row in read_grades(course).items()}
    assert statuses == {"group_2_201": "review", "anon_aB3xZ": "graded", "Team A_3": "graded"}


def test_feedback_page_does_not_overflow_mobile_viewport(browser, course):
    with open_offline_page(browser) as page:
        page.set_viewport_size({"width": 360, "height": 640})
        page.goto(get_page_path(course).as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        assert page.get_by_text("What to mend").bounding_box()["y"] < 400


def test_class_report_sorts_students_and_links_to_feedback(browser, course):
    set_manual_grade(course, "Team A_3", 2)
    set_manual_grade(course, "anon_aB3xZ", 0.5)
    run_cli("report", course.root, "blobs")
    with open_offline_page(browser) as page:
        page.goto((course.root / "grades/blobs.html").as_uri())
        students, expected = (
            page.locator("#students tbody th"),
            ["group_2_201", "anon_aB3xZ", "Team A_3"],
        )
        page.get_by_role("button", name="Score").click()
        assert students.all_inner_texts() == expected
        page.get_by_role("button", name="Score").click()
        assert students.all_inner_texts() == expected[::-1]
        assert "not final" in page.locator("#students tbody tr").last.inner_text()
        page.get_by_role("link", name="Feedback").first.click()
        assert page.locator(".total").inner_text() == "Score: 18 / 20"


def test_feedback_displays_handout_charts_and_task_titles(course):
    assignment = load_assignment(course, "blobs")
    page = get_page_path(course).read_text(encoding="utf-8")
    before_question = page.partition("The library scikit-learn")[2].partition("Question (")[0]
    assert "<img" in before_question
    header = read_page_header(course)
    assert all(title in header for title in derive_task_titles(assignment).values())
    assert "three_for_four" not in header


def test_two_mistakes_are_each_reported_in_corresponding_task(new_course, tmp_path):
    course = new_course(tmp_path)
    work = SubmissionBuilder(course).replace_text("update_centroids", "astype(float)", "copy()")
    work.set_source("run_kmeans", LIMITED_RUN)
    path = write_files(tmp_path, {"work.ipynb": work}) / "work.ipynb"
    run_cli("grade", course.root, "blobs", path, "--student", "ann")
    titles = derive_task_titles(load_assignment(course, "blobs"))
    expected = {
        (titles["test_update_centroids"], "integer-truncation"),
        (titles["test_run_kmeans"], "round-limit"),
    }
    feedback = get_page_path(course, "ann").read_text(encoding="utf-8")
    pairs = re.findall(
        r"(?s)<h3><a [^>]*>(.*?)(?:, edge cases)?</a>(?:(?!<h3>).)*?Hint \((.*?)\)",
        feedback.partition("</header>")[0],
    )
    assert set(pairs) == expected
    report = (course.root / "grades/blobs.html").read_text(encoding="utf-8")
    pairs = re.findall(r"<tr><td>1</td><td>(.*?)</td><td>(.*?)</td>", report)
    assert {(task, name) for name, task in pairs} == expected
    cells = nbformat.read(course.root / "grades/blobs-review.ipynb", 4).cells
    pairs = re.findall(r"(?m)^## \d\. (.*): (.*)", "\n".join(cell.source for cell in cells))
    assert set(pairs) == expected
