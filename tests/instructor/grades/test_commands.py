"""A term's exceptions, through the commands: rosters, single notebooks, sections and totals."""

import csv
import errno
import json
import re
import shutil
from pathlib import Path
from unittest.mock import patch

import pytest
import sqlalchemy

from kmeans_lab.instructor.course.config import update_settings
from kmeans_lab.instructor.release import release_assignments
from tests.instructor.grades.course_driver import CORRECT_CODE
from tests.instructor.helpers import build_zip, run_cli, write_files
from tests.instructor.manual_grading.graders import read_page_data

pytestmark = pytest.mark.slow

ROSTER = """\
Student,ID,SIS Login ID,Section,sums (8),more (9)
Points Possible,,,,3,3
"Doe, Jo",11,jdoe,A/1,,
"Li, Al",12,ali,B,,
"Wu, Cy",13,cwu,B,,
"Ray, Di",14,dray,B,EX,
"""


def grade_download(driver, files, name="sums"):
    directory = driver.root.parent / "download"
    shutil.rmtree(directory, ignore_errors=True)
    roster = write_files(driver.root.parent, {"roster.csv": ROSTER.encode()}) / "roster.csv"
    run_cli("grade", driver.root, name, write_files(directory, files), "--roster", roster)


def grade_single_notebook(driver, student, content):
    path = write_files(driver.root.parent, {"sums (1).ipynb": content}) / "sums (1).ipynb"
    run_cli("grade", driver.root, "sums", path, "--student", student)


def read_csv(driver, name):
    return list(csv.reader((driver.root / "grades" / name).read_text("utf-8").splitlines()))


def read_feedback(driver, student):
    return (driver.root / "feedback" / student / "sums/sums.html").read_text("utf-8")


@pytest.fixture
def class_driver(driver):
    notebook = driver.build_notebook()
    grade_download(driver, {"doejo_11_901_a.ipynb": notebook, "lial_12_902_a.ipynb": notebook})
    return driver


@pytest.mark.parametrize("alias", ["cwu", '"Wu, Cy"'])
def test_extension_before_submission_applies_to_emailed_notebook(class_driver, alias):
    driver = class_driver
    driver.set_due_date("2026-03-01 12:00:00")
    update_settings(driver.root, late_penalty_per_day=0.25)
    extension = f"{alias},sums,due_date,2026-03-05 12:00,Medical note"
    driver.write_adjustments(extension)
    assert "handed in: wucy_13" in driver.run_report()
    grade_single_notebook(driver, "cwu", driver.build_notebook())
    assert "handed in: wucy_13" not in driver.run_report()
    assert "feedback for Cy Wu" in read_feedback(driver, "wucy_13")
    assert driver.run_report_and_read_grade(student="wucy_13") == (
        "review",
        1,
    )  # Its time is unknown.
    driver.write_adjustments(extension, "wucy_13,sums,submitted_at,2026-03-05 13:00,E-mail")
    assert driver.run_report_and_read_grade(student="wucy_13") == ("graded", 0.25)
    for text in (driver.read_row("wucy_13")["note"], read_feedback(driver, "wucy_13")):
        assert "2026-03-05 12:00:00" in text and re.search(r"penalty\D+0\.75", text)


def test_score_for_roster_student_without_submission_is_rejected(class_driver):
    class_driver.write_adjustments(
        "cwu,sums,why,1,Oral exam", "zed,sums,due_date,2026-03-05 12:00,A"
    )
    assert re.findall(r"(?m)^Row (\d+):", class_driver.run_report(fails=True)) == ["2", "3"]


def test_student_option_resolves_two_attached_notebooks(driver):
    notebooks = driver.build_notebook(), driver.build_notebook(code="total = 4", answer="Pears.")
    archive = build_zip({"a.ipynb": notebooks[0], "b.ipynb": notebooks[1]})
    grade_download(driver, {"doejo_11_901_a.zip": archive})
    assert driver.read_row("doejo_11")["status"] == "review"
    grade_single_notebook(driver, "doejo_11", notebooks[0])
    assert driver.run_report_and_read_grade(student="doejo_11") == ("graded", 1)


def test_provisional_upload_omits_stale_score(class_driver):
    class_driver.write_adjustments("doejo_11,sums,why,2,Regrade")
    grade_single_notebook(class_driver, "doejo_11", class_driver.build_notebook(answer="Pears."))
    run_cli("report", class_driver.root, "sums", "--provisional")
    assert [(row[0], row[-1]) for row in read_csv(class_driver, "sums-canvas.csv")[2:]] == [
        ("Li, Al", "1")
    ]


def test_unreadable_submission_is_scored_until_it_is_replaced(driver):
    grade_download(driver, {"doejo_11_901_a.ipynb": b"{"})
    assert driver.read_row("doejo_11")["status"] == "unreadable"
    first_row = "doejo_11,sums,why,1.5,Read the PDF"
    driver.write_adjustments(first_row)
    assert driver.run_report_and_read_grade(student="doejo_11") == ("review", 1.5)
    driver.write_adjustments(first_row, "doejo_11,sums,review,accept,No code")
    assert driver.run_report_and_read_grade(student="doejo_11") == ("graded", 1.5)
    driver.write_adjustments(first_row, "doejo_11,sums,test_total,1,Read the PDF")
    assert driver.run_report_and_read_grade(student="doejo_11") == ("graded", 2.5)
    assert read_csv(driver, "sums-canvas.csv")[2][-1] == "2.5"
    assert "2.5 / 3" in read_feedback(driver, "doejo_11")
    grade_download(driver, {"doejo_11_950_a.ipynb": driver.build_notebook()})
    assert driver.read_row("doejo_11")["status"] == "review"


def test_gradebook_imports_roster_data_and_preserves_edited_records(class_driver):
    with class_driver.course.open_gradebook() as gradebook:
        gradebook.update_or_create_student("lial_12", first_name="Albert")
    class_driver.run_report(roster=class_driver.root.parent / "roster.csv")
    with class_driver.course.open_gradebook() as gradebook:
        names = {s.id: (s.last_name, s.first_name) for s in gradebook.students}
    assert names == {"doejo_11": ("Doe", "Jo"), "lial_12": ("Li", "Albert")}


def test_section_page_grades_only_students_in_that_section(class_driver):
    driver = class_driver
    driver.write_pages()
    run_cli("mark", driver.root, "sums", "--by-section")
    pages = sorted(path.name for path in driver.root.glob("marking/*.html"))
    assert pages == ["sums-marker-section-A_1.html", "sums-marker-section-B.html"]
    driver.run_report(driver.write_marks_file("a", 2, page_id="section-B"))
    assert [driver.read_row(name)["why"] for name in ("doejo_11", "lial_12")] == ["", "2"]
    assert read_page_data(driver.course, "section-B", "sums")["number"] == "section-B"


def test_by_section_requires_roster_with_sections(driver):
    driver.submit_notebook()
    assert "--roster" in run_cli("mark", driver.root, "sums", "--by-section", fails=True)


def test_show_rubric_lists_items_of_effective_score_only(driver):
    driver.submit_notebook()
    driver.write_pages()
    path = driver.write_marks_file("a", 1)
    content = json.loads(path.read_bytes())
    next(iter(content["marks"].values()))["worths"] = {"Mentions <b>apples": 1}
    path.write_text(json.dumps(content))
    driver.run_report(path)
    assert "Mentions" not in read_feedback(driver, "ann")
    update_settings(driver.root, show_rubric=True)
    driver.run_report()
    assert "Mentions &lt;b&gt;apples" in read_feedback(driver, "ann")
    driver.write_adjustments("ann,sums,why,2,Regrade")
    driver.run_report()
    assert "Mentions" not in read_feedback(driver, "ann")


def test_feedback_states_automatic_score_of_regraded_test(driver):
    driver.submit_notebook(code="total = 4")
    driver.write_adjustments("ann,sums,test_total,0.5,Private", "ann,sums,why,1,Private")
    driver.run_report()
    scores = re.findall(r"([\d.]+ / \d), regraded from (\d)", read_feedback(driver, "ann"))
    assert set(scores) == {("0.5 / 1", "0")}


def add_second_assignment(driver):
    shutil.copytree(driver.root / "source/sums", driver.root / "source/more")
    with patch("kmeans_lab.instructor.release.publish.validate_release", return_value=[]):
        release_assignments(driver.course, ["more"])


def test_export_without_roster_links_only_unique_moodle_names(driver, tmp_path):
    def grade_moodle_download(name, *labels):
        notebook = driver.build_notebook(answer="YOUR ANSWER HERE")
        files = {f"{label}_assignsubmission_file/a.ipynb": notebook for label in labels}
        run_cli("grade", driver.root, name, write_files(tmp_path / name, files))
        run_cli("export", driver.root)
        return [(row[0], row[-1]) for row in read_csv(driver, "totals.csv")[1:]]

    add_second_assignment(driver)
    grade_moodle_download("sums", "Al Li_1", "Cy Wu_2", "Jo Doe_3")
    totals = grade_moodle_download("more", "Al Li_2", "Jo Doe_8")
    assert totals == [("Al Li_1", "2"), ("Cy Wu_2", "1"), ("Jo Doe_3", "2")]
    totals = grade_moodle_download("more", "Jo Doe_9")
    assert totals[0] == ("Al Li_1", "2")
    assert [total for name, total in totals if "Doe" in name] == ["not final (1)"] * 3


def test_export_withholds_totals_that_may_be_split_between_two_sources(driver, tmp_path):
    add_second_assignment(driver)
    notebook = driver.build_notebook(answer="YOUR ANSWER HERE")
    for name, file_name in [("sums", "doejo_11_901_a.ipynb"), ("more", "jo@example.org.ipynb")]:
        run_cli("grade", driver.root, name, write_files(tmp_path / name, {file_name: notebook}))
    run_cli("export", driver.root)
    assert [row[-1] for row in read_csv(driver, "totals.csv")[1:]] == ["not final (1)"] * 2


def test_export_writes_numbers_only_for_final_scores(class_driver):
    driver = class_driver
    add_second_assignment(driver)
    grade_download(driver, {"jdoe.ipynb": driver.build_notebook()}, "more")
    driver.write_adjustments("doejo_11,sums,why,2,Marked", "jdoe,more,why,0.5,Marked")
    run_cli("export", driver.root)
    assert read_csv(driver, "totals.csv") == [
        ["student", "name", "more", "sums", "total"],
        ["doejo_11", "Doe, Jo", "1.5", "3", "4.5"],
        ["lial_12", "Li, Al", "", "not final (1)", "not final (1)"],
        ["raydi_14", "Ray, Di", "", "excused", "0"],
        ["wucy_13", "Wu, Cy", "", "", "0"],
    ]


def test_export_withholds_missing_score_while_submission_is_unattributed(driver):
    grade_download(driver, {"homework.ipynb": driver.build_notebook(code=CORRECT_CODE)})
    run_cli("export", driver.root)
    assert ["wucy_13", "Wu, Cy", "not final", "not final (0)"] in read_csv(driver, "totals.csv")


def test_disk_full_error_prints_single_line_and_leaves_no_temporary_file(class_driver, monkeypatch):
    def write_partial_file(path, content):
        path.touch()
        raise OSError(errno.ENOSPC, "No space left on device")

    class_driver.write_adjustments("doejo_11,sums,why,2,Marked")
    paths = set(class_driver.root.rglob("*"))
    monkeypatch.setattr(Path, "write_bytes", write_partial_file)
    (line,) = class_driver.run_report(fails=True).splitlines()
    assert "No space left on device" in line and set(class_driver.root.rglob("*")) == paths


def test_database_full_error_prints_single_line_message(class_driver):
    def limit_size(connection, _):
        connection.execute("PRAGMA max_page_count = 1")

    class_driver.write_adjustments(f"doejo_11,sums,why,2,{'Long. ' * 10_000}")
    sqlalchemy.event.listen(sqlalchemy.Engine, "connect", limit_size)
    try:
        (line,) = class_driver.run_report(fails=True).splitlines()
    finally:
        sqlalchemy.event.remove(sqlalchemy.Engine, "connect", limit_size)
    assert "full" in line


@pytest.mark.parametrize("error", [OSError(errno.EBADF, "Bad file descriptor"), ValueError("Bug")])
def test_internal_error_preserves_its_traceback(driver, error):
    with (
        patch("kmeans_lab.instructor.reports.report.load_class_rows", side_effect=error),
        pytest.raises(type(error)),
    ):
        driver.run_report()
