"""Decisions are recorded once, survive interruptions, and go stale with the work they judged."""

import re
import subprocess
import sys
from itertools import count
from pathlib import Path

import pytest
import sqlalchemy

from kmeans_lab.instructor.grades import lock_course
from tests.instructor.grades.course_driver import CORRECT_CODE

pytestmark = pytest.mark.slow


def test_manual_test_score_is_stale_after_resubmission_with_different_incorrect_code(driver):
    driver.submit_notebook(code="total = 4")
    driver.set_formgrader_score("test_total", 1)
    assert driver.run_report_and_read_grade() == ("graded", 1)
    driver.submit_notebook(code="total = 4", answer="Pears.")
    assert driver.run_report_and_read_grade() == ("graded", 1)
    driver.submit_notebook(code="total = 5")
    assert driver.run_report_and_read_grade() == ("review", 1)
    driver.set_formgrader_score("test_total", None)
    assert driver.run_report_and_read_grade() == ("graded", 0)


def test_formgrader_edit_before_resubmission_applies_to_previous_submission(driver):
    driver.submit_notebook()
    driver.set_formgrader_score("why", 2, extra_credit=0.5)
    driver.submit_notebook(answer="Pears.")
    assert driver.run_report_and_read_grade() == ("review", 3.5)
    driver.submit_notebook()
    assert driver.run_report_and_read_grade() == ("graded", 3.5)


@pytest.mark.parametrize("order", [(0, 1), (1, 0), (0, 1, 0)])
def test_retracted_mark_remains_retracted_in_any_merge_order(driver, order):
    driver.submit_notebook()
    driver.write_pages()
    files = [driver.write_marks_file("a", 2, "Good."), driver.write_marks_file("a", None, time=2)]
    for index in order:
        driver.run_report(files[index])
    assert (driver.read_row()["why"], driver.read_comment()) == ("", None)


def test_dispute_reports_both_files_and_preserves_both_comments(driver):
    driver.submit_notebook()
    driver.write_pages()
    files = [driver.write_marks_file("a", 2, "Good."), driver.write_marks_file("b", 1, "Vague.")]
    assert driver.run_report_and_read_grade(*files) == ("review", 1)
    assert all(path.as_posix() in driver.read_row()["note"] for path in files)
    driver.set_formgrader_score("why", 1.5)
    assert driver.run_report_and_read_grade(*files) == ("graded", 2.5)
    assert driver.read_comment() == "Good.\n\nVague."


def test_saving_same_mark_again_does_not_reopen_dispute(driver):
    driver.submit_notebook()
    driver.write_pages()
    driver.run_report(driver.write_marks_file("a", 2))
    driver.set_formgrader_score("why", 1)
    assert driver.run_report_and_read_grade(driver.write_marks_file("a", 2, time=2)) == (
        "graded",
        2,
    )


@pytest.mark.parametrize(
    "flags", [["test_total:typed in"], ["test_total:first", "test_total:second"], [":internal"]]
)
def test_autograde_flags_are_resolved_by_suggested_adjustment_row(driver, flags):
    driver.submit_notebook(code="\n".join([CORRECT_CODE, *(f"# flag:{flag}" for flag in flags)]))
    assert driver.run_report_and_read_grade() == ("review", 1)
    note = driver.read_row()["note"]
    assert all(flag.partition(":")[2] in note for flag in flags)
    driver.write_adjustments(re.findall("`(.*?)`", note)[0].replace("REASON", "Checked"))
    assert driver.run_report_and_read_grade() == ("graded", 1)


def test_saving_flagged_cell_in_formgrader_accepts_its_flag(driver):
    driver.submit_notebook(code=f"{CORRECT_CODE}\n# flag:test_total:typed in")
    driver.set_formgrader_score("test_total", None)
    assert driver.run_report_and_read_grade() == ("graded", 1)


def test_interrupted_merge_never_produces_final_disputed_grade(create_driver, monkeypatch):
    original = create_driver()
    original.submit_notebook()
    original.write_pages()
    files = [
        original.write_marks_file("a", 2, "Good."),
        original.write_marks_file("b", 1, "Vague."),
    ]
    original.run_report(files[0])
    remaining_writes = -1

    def count_write(*_):
        nonlocal remaining_writes
        remaining_writes -= 1
        if remaining_writes == 0:
            raise SystemExit(9)

    def count_statement(connection, cursor, statement, *_):
        if statement.startswith(("INSERT", "UPDATE", "DELETE")):
            count_write()

    replace_file = Path.replace
    monkeypatch.setattr(Path, "replace", lambda *paths: count_write() or replace_file(*paths))
    sqlalchemy.event.listen(sqlalchemy.Engine, "before_cursor_execute", count_statement)
    try:
        for write_index in count(1):
            driver, remaining_writes = create_driver(original.root), write_index
            try:
                driver.run_report(files[1], fails=True)
            except AssertionError:  # The command finished before this write.
                break
            state = driver.run_report_and_read_grade()[0], driver.read_comment()
            assert state in [("graded", "Good."), ("review", "Good.\n\nVague.")]
            assert driver.run_report_and_read_grade(files[1]) == ("review", 3)
    finally:
        sqlalchemy.event.remove(sqlalchemy.Engine, "before_cursor_execute", count_statement)
    assert write_index > 6 and remaining_writes > 0


def test_concurrent_merges_record_both_graders(driver):
    driver.submit_notebook()
    driver.write_pages()
    files = [driver.write_marks_file("a", 2, "Good."), driver.write_marks_file("b", 1, "Vague.")]
    code = "from kmeans_lab.instructor.cli import app; app()"
    command = [sys.executable, "-c", code, "report", driver.root, "sums", "--marks"]
    with lock_course(driver.course):
        processes = [subprocess.Popen([*command, path], stderr=subprocess.PIPE) for path in files]
        assert all(b"Waiting" in process.stderr.readline() for process in processes)
    for process in processes:
        process.communicate()
    assert [process.returncode for process in processes] == [0, 0]
    assert (driver.read_row()["status"], driver.read_comment()) == ("review", "Good.\n\nVague.")
