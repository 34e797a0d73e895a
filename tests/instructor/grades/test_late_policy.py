"""Late penalties, extensions and submission times."""

import subprocess
import sys

import pytest

from kmeans_lab.instructor.course.config import update_settings
from tests.instructor.helpers import read_grades, run_cli, write_files

pytestmark = pytest.mark.slow

PLUGIN = """
from nbgrader.plugins import BasePlugin


class SubMarks(BasePlugin):
    def late_submission_penalty(self, student_id, score, total_seconds_late):
        return total_seconds_late / 3600 / 4
"""
ZERO_POLICY = "c.LateSubmissionPlugin.penalty_method = 'zero'"


@pytest.fixture
def driver(driver):
    driver.set_due_date("2026-03-01 12:00:00")
    update_settings(driver.root, late_penalty_per_day=0.25)
    return driver


@pytest.mark.parametrize(
    ("timestamp", "expected"),
    [
        ("2026-03-01 12:00:00", 3),
        ("2026-03-01 12:00:01", 2.25),
        ("2026-03-02 12:00:00", 2.25),
        ("2026-03-02 12:00:01", 1.5),
        ("2026-04-01 12:00:00", 0),
    ],
)
def test_daily_penalty_rounds_partial_days_up(driver, timestamp, expected):
    driver.submit_notebook(timestamp=timestamp)
    driver.set_formgrader_score("why", 2)
    assert driver.run_report_and_read_grade() == ("graded", expected)


def test_extension_removes_penalty_until_its_row_is_deleted(driver):
    driver.submit_notebook(timestamp="2026-03-02 10:00:00")
    driver.write_adjustments("ann,sums,due_date,2026-03-02 12:00 +0100,Medical note")
    assert driver.run_report_and_read_grade() == ("graded", 1)
    feedback = (driver.root / "feedback/ann/sums/sums.html").read_text(encoding="utf-8")
    assert "2026-03-02 11:00:00" in feedback and "Medical" not in feedback
    driver.write_adjustments()
    assert driver.run_report_and_read_grade() == ("graded", 0.25)


def test_nbgrader_extension_removes_penalty(driver):
    driver.submit_notebook(timestamp="2026-03-02 10:00:00")
    with driver.course.open_gradebook() as gradebook:
        gradebook.grant_extension("sums", "ann", days=1)
    assert driver.run_report_and_read_grade() == driver.run_report_and_read_grade() == ("graded", 1)


@pytest.mark.parametrize("timestamp", [None, "2026-03-01 10:00:00"])
def test_replacement_after_due_date_does_not_inherit_submission_time(driver, timestamp):
    driver.submit_notebook(code="total = 4", timestamp="2026-03-01 10:00:00")
    driver.submit_notebook(timestamp=timestamp)
    assert driver.run_report_and_read_grade() == ("review", 1)
    driver.write_adjustments("ann,sums,submitted_at,2026-03-02 10:00,Time of the e-mail")
    assert driver.run_report_and_read_grade() == ("graded", 0.25)
    driver.submit_notebook(answer="Pears.")
    assert driver.run_report_and_read_grade()[0] == "review"


def test_ambiguous_time_zone_is_flagged_without_penalty(driver):
    driver.submit_notebook(timestamp="2026-03-01 13:30:00 CEST")
    assert driver.run_report_and_read_grade() == ("review", 1)
    driver.write_adjustments("ann,sums,submitted_at,2026-03-01 13:30 +0200,Confirmed")
    assert driver.run_report_and_read_grade() == ("graded", 1)


def test_policy_in_jupyter_config_directory_is_loaded_and_applied(driver, tmp_path, monkeypatch):
    (tmp_path / "nbgrader_config.py").write_text(ZERO_POLICY)
    monkeypatch.setenv("JUPYTER_CONFIG_DIR", str(tmp_path))
    driver.submit_notebook(timestamp="2026-03-01 13:00:00")
    assert driver.run_report_and_read_grade() == ("graded", 0)


@pytest.mark.parametrize(
    "config",
    [
        "c.AssignLatePenalties.plugin_class = 'late.SubMarks'",
        "import late\nc.AssignLatePenalties.plugin_class = late.SubMarks",
    ],
)
def test_plugin_in_course_directory_is_loaded_and_applied(driver, config, monkeypatch):
    monkeypatch.delitem(sys.modules, "late", raising=False)
    update_settings(driver.root, late_penalty_per_day=0)
    (driver.root / "late.py").write_text(PLUGIN)
    (driver.root / "nbgrader_config.py").write_text(config)
    driver.submit_notebook(timestamp="2026-03-01 14:00:00")
    assert driver.run_report_and_read_grade() == ("graded", 0.5)


def test_nbgrader_autograde_applies_daily_penalty_and_flags_ambiguous_time(driver):
    driver.submit_notebook("ann", timestamp="2026-03-01 13:00:00 UTC")
    driver.submit_notebook("bob", timestamp="2026-03-01 13:30:00 CEST")
    (driver.root / "nbgrader_config.py").write_text(
        "c.Autograde.sanitize_preprocessors = ['kmeans_lab.instructor.plugins.Grade']\n"
        "c.Autograde.autograde_preprocessors = ['nbgrader.preprocessors.AssignLatePenalties']"
    )
    command = [sys.executable, "-m", "nbgrader", "autograde", "sums", "--force"]
    subprocess.run(command, cwd=driver.root, check=True)
    with driver.course.open_gradebook() as gradebook:
        ann, bob = (gradebook.find_submission("sums", student) for student in ("ann", "bob"))
        assert (ann.late_submission_penalty, bob.timestamp) == (0.75, None)
    assert driver.run_report_and_read_grade(student="bob") == ("review", 1)


@pytest.mark.parametrize(("year", "expected_status"), [(2026, "review"), (2999, "graded")])
def test_extension_clears_lms_late_flag_only_if_collected_before_it(driver, year, expected_status):
    files = {"doejo_LATE_11_901_sums.ipynb": driver.build_notebook()}
    run_cli("grade", driver.root, "sums", write_files(driver.root.parent / "download", files))
    driver.write_adjustments(f"doejo_11,sums,due_date,{year}-03-02 12:00,Medical note")
    run_cli("report", driver.root, "sums")
    assert read_grades(driver.course, "sums")["doejo_11"]["status"] == expected_status


def grade_download(driver, *names):
    files = dict.fromkeys(names, driver.build_notebook())
    run_cli("grade", driver.root, "sums", write_files(driver.root.parent / "download", files))
    return {name: row["status"] for name, row in read_grades(driver.course, "sums").items()}


def test_late_penalty_without_due_date_is_flagged_until_one_is_set(driver):
    driver.set_due_date(None)
    driver.submit_notebook(timestamp="2026-03-01 13:00:00")
    assert driver.run_report_and_read_grade() == ("review", 1)
    driver.set_due_date("2026-03-01 12:00:00")
    assert driver.run_report_and_read_grade() == ("graded", 0.25)


@pytest.mark.parametrize(("year", "expected"), [(2026, "review"), (2999, "graded")])
def test_first_submission_without_time_is_flagged_if_collected_after_due_date(
    driver, year, expected
):
    driver.set_due_date(f"{year}-03-01 12:00:00")
    driver.submit_notebook("copied")
    names = ["plain.ipynb", "Jo Doe_7_assignsubmission_file/a.ipynb"]
    names += [f"{name}_a.ipynb" for name in ("li_al12_question_5_902", "wucy_13_903", "ng_14_904")]
    assert grade_download(driver, *names) == {
        **dict.fromkeys(["copied", "plain", "Jo Doe_7", "li_al_12"], expected),
        **dict.fromkeys(["wucy_13", "ng_14"], "graded"),  # Canvas states that they are on time.
    }


def test_submission_time_for_all_students_excludes_own_rows_and_later_work(driver):
    assert grade_download(driver, "ann.ipynb", "bob.ipynb") == {"ann": "review", "bob": "review"}
    own_row = "bob,sums,submitted_at,2026-03-01 13:00,Late in the LMS"
    driver.write_adjustments("*,sums,submitted_at,2026-03-01 12:00,On time in the LMS", own_row)
    assert grade_download(driver, "cy.ipynb") == {"ann": "graded", "bob": "graded", "cy": "review"}
    assert [driver.read_row(student)["score"] for student in ("ann", "bob")] == ["1", "0.25"]
    driver.write_adjustments(own_row)
    assert driver.run_report_and_read_grade() == ("review", 1)
