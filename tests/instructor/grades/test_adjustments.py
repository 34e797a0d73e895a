"""adjustments.csv: overrides, accepted flags and invalid rows."""

import re

import pytest

from tests.instructor.grades.course_driver import CORRECT_CODE


def test_override_is_reported_and_removed_with_its_row(driver):
    driver.submit_notebook(code="total = 4")
    driver.write_adjustments("ann,sums,test_total,0.5,Regrade request")
    assert driver.run_report_and_read_grade() == ("graded", 0.5)
    assert "Regrade request" in driver.read_row()["note"]
    driver.write_adjustments()
    assert driver.run_report_and_read_grade() == ("graded", 0)


def test_override_is_stale_after_resubmission_until_row_changes(driver):
    driver.submit_notebook(code="total = 4")
    driver.write_adjustments("ann,sums,test_total,1,Regrade")
    driver.submit_notebook(code="total = 5")
    assert driver.run_report_and_read_grade() == ("review", 1)
    driver.write_adjustments("ann,Sums,test_total,1.0,Regrade\u00a0")
    assert driver.run_report_and_read_grade() == ("review", 1)
    driver.write_adjustments("ann,sums,test_total,1,Checked again")
    assert driver.run_report_and_read_grade() == ("graded", 1)


def test_flag_acceptance_does_not_apply_to_later_submission(driver):
    driver.submit_notebook(code=f"{CORRECT_CODE}\n# flag::internal")
    driver.write_adjustments("ann,sums,review,accept,Checked")
    assert driver.run_report_and_read_grade() == ("graded", 1)
    driver.submit_notebook(code="total = 4\n# flag::internal")
    assert driver.run_report_and_read_grade() == ("review", 0)


def test_dispute_is_resolved_by_score_but_not_by_acceptance(driver):
    driver.submit_notebook()
    driver.write_pages()
    driver.run_report(driver.write_marks_file("a", 2), driver.write_marks_file("b", 1))
    driver.write_adjustments("ann,sums,review,accept,Checked")
    assert driver.run_report_and_read_grade() == ("review", 1)
    driver.write_adjustments("ann,sums,why,1.5,Midpoint")
    assert driver.run_report_and_read_grade() == ("graded", 2.5)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (
            "Student;Assignment;Field;Value;Reason\r\nZoë;sums;why;1,5;Late, sick\r\n;;;;\r\n",
            "utf-8-sig",
        ),
        ("student\tassignment\tfield\tvalue\treason\nZoë\tsums\twhy\t1.5\tA b\n", "utf-16"),
        ('reason,student,assignment,field,value\n"A, b", Zoë ,sums,why,"1,5"\n', "utf-8"),
        ("Term 1\n\nstudent,assignment,field,value,reason\nZoe\u0308,Sums,why,1.5,A\n", "utf-8"),
    ],
)
def test_read_adjustments_accepts_spreadsheet_formats(driver, text, encoding):
    driver.submit_notebook("Zoë")
    (driver.root / "adjustments.csv").write_bytes(text.encode(encoding))
    assert driver.run_report_and_read_grade(student="Zoë") == ("graded", 2.5)


def test_invalid_rows_are_reported_and_nothing_is_applied(driver):
    driver.submit_notebook()
    invalid_rows = [
        "anne,sums,why,1,Unknown student",
        "ann,sum,why,1,Unknown assignment",
        "ann,sums,how,1,Unknown field",
        "ann,sums,why,3,Above the points",
        "ann,sums,why,1,",
        "ann,sums,why,1,5,Unquoted comma",
        "ann,sums,due_date,2026-10-05 23:30 CEST,Ambiguous zone",
        "ann,sums,review,maybe,Unknown value",
        "ann,sums,review,accept,REASON",
        "*,sums,why,1,Only a submission time can be given to all",
        "ann,sums,test_total,1,Contradicts row 2",
    ]
    driver.write_adjustments("ann,sums,test_total,0,Valid", *invalid_rows)
    output = driver.run_report(fails=True)
    assert re.findall(r"(?m)^Row (\d+):", output) == [str(number) for number in range(3, 14)]
    with driver.course.open_gradebook() as gradebook:
        assert gradebook.find_grade("test_total", "sums", "sums", "ann").manual_score is None
