"""Load the rows of a whole class, with the review flags that depend on other students."""

from dataclasses import dataclass

from kmeans_lab.instructor.course.assignment import Assignment
from kmeans_lab.instructor.grades import open_grade_store
from kmeans_lab.instructor.lms.rosters import load_rosters
from kmeans_lab.instructor.reports import uploads
from kmeans_lab.instructor.reports.rows import (
    GradeRow,
    build_grade_rows,
    build_rows_without_submission,
    flag_shared_accounts,
)


@dataclass(frozen=True)
class ClassRows:
    submitted: list[GradeRow]
    """One row for each submission."""
    missing: list[GradeRow]
    """One row for each known student without a submission."""
    mappings: list[uploads.RosterMapping]
    """The matches of `submitted` in each roster."""


def load_class_rows(assignment: Assignment) -> ClassRows:
    """Return the current rows of `assignment`."""
    with open_grade_store(assignment) as store:
        rows = build_grade_rows(assignment, store.load_submissions())
        absent_students = store.list_known_students() - {row.student for row in rows}
    flag_shared_accounts(rows)
    mappings = [uploads.match_roster(roster, rows) for roster in load_rosters(assignment)]
    uploads.add_match_warnings(rows, mappings)
    absent_rows = build_rows_without_submission(assignment, absent_students)
    return ClassRows(rows, uploads.build_missing_submission_rows(absent_rows, mappings), mappings)
