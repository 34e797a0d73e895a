"""Summarize the results of a whole class."""

import statistics
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from markupsafe import Markup

from kmeans_lab.checks.catalog import find_exercise
from kmeans_lab.instructor.checker import Checker
from kmeans_lab.instructor.course.assignment import Assignment
from kmeans_lab.instructor.course.task_titles import derive_task_titles
from kmeans_lab.instructor.grades.adjustments import (
    ADJUSTMENTS_FILE,
    ALL_STUDENTS,
    REASON_PLACEHOLDER,
)
from kmeans_lab.instructor.grades.computation import NO_DUE_DATE_FLAG, UNKNOWN_TIME_FLAG
from kmeans_lab.instructor.notebook.rendering import compute_script_hash
from kmeans_lab.instructor.reports.rows import GradeRow
from kmeans_lab.instructor.reports.student_table import StudentEntry
from kmeans_lab.instructor.similarity import SimilarityMatch
from kmeans_lab.templating import render_template

MAX_LISTED_MISTAKES = 15
SCRIPT_PATH = Path(__file__).with_name("table_sorting.js")


@dataclass(frozen=True)
class CommonMistake:
    test: str
    name: str
    count: int
    hint: str
    task: str
    """The title of `test`."""


def select_submission_rows(students: list[StudentEntry]) -> list[GradeRow]:
    """Return the rows of `students` without those of team members, so that a team counts once."""
    return [student.row for student in students if not student.row.team]


def select_scored_rows(rows: list[GradeRow]) -> list[GradeRow]:
    """Return the `rows` that have a score."""
    return [row for row in rows if row.score is not None]


def build_class_warnings(assignment: Assignment, rows: list[GradeRow]) -> list[str]:
    """Return the warnings about `assignment` that concern many of `rows` and have one remedy."""
    name, warnings = assignment.name, _build_failing_test_warnings(assignment, rows)
    flag_counts = Counter(flag for row in rows if row.grade for flag in row.grade.review_flags)
    if flag_counts[NO_DUE_DATE_FLAG]:
        warnings.append(
            f"{NO_DUE_DATE_FLAG.reason} Set one in Formgrader or, in the course's directory, with "
            f'`nbgrader db assignment add {name} --duedate "YYYY-MM-DD HH:MM UTC"`. Then run '
            "kmeans-lab report. To exempt the assignment, give a date in the far future."
        )
    if flag_counts[UNKNOWN_TIME_FLAG] > 1:
        warnings.append(
            f"Submissions that may be late: {flag_counts[UNKNOWN_TIME_FLAG]}. Give each late one a "
            f"submitted_at row in {ADJUSTMENTS_FILE}, and all the others one row with a time by "
            f"the due date: `{ALL_STUDENTS},{name},submitted_at,TIME,{REASON_PLACEHOLDER}`."
        )
    return warnings


def _build_failing_test_warnings(assignment: Assignment, rows: list[GradeRow]) -> list[str]:
    """Return a warning for each test of `assignment` that all `rows` fail, as it may be faulty."""
    records = [row.record for row in select_scored_rows(rows)]
    warnings = []
    for test in assignment.points:
        errors = Counter(r.test_errors[test] for r in records if test in r.test_errors)
        if len(records) > 1 and all(test in record.mistakes for record in records):
            warning = (
                f"The whole class fails {test} (all {len(records)}). Check the test itself, and "
                "that the class got this course's handout."
            )
            if errors:
                line = " ".join(errors.most_common(1)[0][0].split())
                warning += f" Most often it stops at: {line}"
            warnings.append(warning)
    return warnings


def find_common_mistakes(
    assignment: Assignment, rows: list[GradeRow], checker: Checker
) -> list[CommonMistake]:
    """Return the mistakes that have a hint, most frequent first.

    Args:
        assignment: The assignment to report.
        rows: One row for each submission.
        checker: Supplies the hints.
    """
    titles = derive_task_titles(assignment)
    counts: Counter[tuple[str, str]] = Counter()
    for row in select_scored_rows(rows):
        # The same mistake in a function's basic cases and edge cases counts once.
        counts.update(
            {(test.removesuffix("_edges"), name) for test, name in row.record.mistakes.items()}
        )
    return [
        CommonMistake(test, name, count, hint, titles.get(test) or titles[f"{test}_edges"])
        for (test, name), count in sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))
        if (hint := _select_hint(test, name, rows, checker))
    ]


def _select_hint(test: str, mistake: str, rows: list[GradeRow], checker: Checker) -> str:
    """Return the hint for `mistake` as `test` words it, or "" if the mistake has none.

    A pencil task rewords the hints of functions, so the students' most frequent one is used. A
    function's stored hint is not used, since it can name a student's parameter.
    """
    hint = checker.get_hint(test, mistake)
    if not hint or find_exercise(test.removeprefix("test_"), checker.exercises_directory):
        return hint
    stored_hints = [
        message.hint
        for row in select_scored_rows(rows)
        if row.record.mistakes.get(test) == mistake
        if (message := row.record.failure_messages.get(test)) and message.hint
    ]
    return statistics.mode(stored_hints) if stored_hints else hint


def render_class_report(
    assignment: Assignment,
    students: list[StudentEntry],
    mistakes: list[CommonMistake],
    matches: list[SimilarityMatch],
) -> str:
    """Return the HTML of the class report.

    Args:
        assignment: The assignment to report.
        students: The rows of the table of students.
        mistakes: The common mistakes, most frequent first.
        matches: The pairs of similar submissions.
    """
    rows = select_submission_rows(students)
    script = SCRIPT_PATH.read_text(encoding="utf-8")
    totals = [row.score for row in rows if row.score is not None]
    max_score = sum(assignment.points.values())
    counts, edges = np.histogram(np.minimum(totals, max_score), bins=10, range=(0, max_score))
    questions = []
    for grade_id, points in assignment.points.items():
        scores = [score for row in rows if (score := row.scores.get(grade_id)) is not None]
        pending_count = sum(grade_id in row.pending_grade_ids for row in rows)
        passed_count = sum(score >= points for score in scores)
        questions.append((grade_id, passed_count, len(scores), pending_count))
    return render_template(
        "instructor/templates/report.html",
        title=f"{assignment.name}: class report",
        warnings=build_class_warnings(assignment, rows),
        rows=rows,
        students=students,
        titles=derive_task_titles(assignment),
        script=Markup(script),
        script_hash=compute_script_hash(script),
        max_score=max_score,
        totals=totals,
        median=float(np.median(totals)) if totals else 0,
        bins=list(zip(edges.tolist(), edges[1:].tolist(), counts.tolist(), strict=False)),
        questions=questions,
        mistakes=mistakes[:MAX_LISTED_MISTAKES],
        matches=matches,
    )
