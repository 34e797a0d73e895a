"""Read adjustments.csv, the table of extensions, submission times, overrides and accepted flags.

A row becomes a decision about the work that is autograded when the row is first read.
Deleting the row withdraws the decision, and editing it makes a new one.
A submitted_at row for ALL_STUDENTS concerns each submission whose time is unknown at that point.
"""

import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from kmeans_lab.errors import UserError
from kmeans_lab.instructor.course.assignment import Assignment
from kmeans_lab.instructor.grades.computation import UNKNOWN_TIME_FLAG
from kmeans_lab.instructor.grades.decisions import Decision, DecisionKind, DecisionSource
from kmeans_lab.instructor.grades.store import open_grade_store
from kmeans_lab.instructor.grades.student_lookup import StudentLookup
from kmeans_lab.instructor.grades.submission import StoredSubmission
from kmeans_lab.instructor.lms.timestamps import parse_timestamp
from kmeans_lab.resources import write_file_atomically
lazy from kmeans_lab.datasets.grid import normalize_heading, read_grid
lazy from kmeans_lab.datasets.number_parsing import parse_number

ADJUSTMENTS_FILE = "adjustments.csv"
ALL_STUDENTS = "*"
REASON_PLACEHOLDER = "REASON"
"""Stands for the reason in the rows that reports suggest."""
COLUMNS = ("student", "assignment", "field", "value", "reason")
HEADER = ",".join(COLUMNS).encode()
FIELD_KINDS = {
    "due_date": DecisionKind.DUE_DATE,
    "submitted_at": DecisionKind.SUBMITTED_AT,
    "review": DecisionKind.ACCEPT,
}


@dataclass(frozen=True)
class Adjustment:
    """The content of a row. A row is the same one for as long as this is equal."""

    kind: DecisionKind
    reason: str
    grade_id: str = ""
    score: float | None = None
    timestamp: datetime | None = None


def create_adjustments_file(course_root: Path) -> None:
    """Write adjustments.csv with only its header in `course_root`, unless the file exists."""
    if not (path := course_root / ADJUSTMENTS_FILE).exists():
        write_file_atomically(path, HEADER + b"\n")


def apply_adjustments(
    assignment: Assignment, is_before_grading: bool = False, student: str | None = None
) -> list[str]:
    """Record adjustments.csv and Formgrader's edits, and update nbgrader's rows.

    Args:
        assignment: The assignment whose rows are applied.
        is_before_grading: Whether new work is about to be collected. Scores and accepted flags
            are then tied to the work that their author saw. Submission times are left for the
            new work, and a row may name a student who is not known yet.
        student: The only student to update. By default, all are.

    Returns:
        Messages that confirm which rows were read.

    Raises:
        UserError: If any row is invalid. Each is named, and nothing is applied.
    """
    with open_grade_store(assignment) as store, store.edit_submissions(student) as submissions:
        students = StudentLookup(assignment, store.list_known_students())
        adjustments = read_adjustments(assignment, students, is_before_grading)
        class_times = adjustments.get(ALL_STUDENTS, [])
        # One student's log cannot tell whether a row for the class has been read before.
        new_class_times = (
            [] if student else _select_unrecorded_adjustments(class_times, submissions.values())
        )
        for owner, submission in submissions.items():
            rows = adjustments.get(owner, [])
            has_own_time = any(row.kind is DecisionKind.SUBMITTED_AT for row in rows)
            _withdraw_deleted_rows(submission, rows if has_own_time else rows + class_times)
            if not submission.record.submission_checksum:  # Nothing has been autograded yet.
                continue
            new_rows = _select_unrecorded_adjustments(rows, [submission])
            if is_before_grading or (new_rows and submission.is_outdated):
                new_rows = [row for row in new_rows if row.kind is not DecisionKind.SUBMITTED_AT]
            if new_class_times and not has_own_time and _has_unknown_time(submission):
                new_rows += new_class_times
            _record_adjustments(submission, new_rows)
    return _describe_adjustments(adjustments, students.submitter_ids)


def read_adjustments(
    assignment: Assignment, students: StudentLookup, is_before_grading: bool = False
) -> dict[str, list[Adjustment]]:
    """Return the rows of adjustments.csv that concern `assignment`, by student id.

    Args:
        assignment: The assignment whose rows are read.
        students: Resolves the `student` column.
        is_before_grading: Whether a row may name a student whose work is not collected yet.
    """
    path = assignment.course.root / ADJUSTMENTS_FILE
    # Most courses have only the header, which does not justify importing the CSV sniffer.
    if not path.is_file() or path.read_bytes().strip() in (b"", HEADER):
        return {}
    headings, rows = _read_table(path)
    assignments = assignment.course.list_assignments("source")
    adjustments: dict[str, list[Adjustment]] = defaultdict(list)
    errors = []
    for line_number, *cells in rows:
        pairs = [(heading, cell.strip()) for heading, cell in zip(headings, cells, strict=True)]
        row = dict(pairs)
        try:
            if any(cell and not heading for heading, cell in pairs):
                raise UserError("it has too many cells. Quote a value that contains a comma")
            if _resolve_assignment(row["assignment"], assignments) == assignment.name:
                adjustment = _parse_row(row, assignment)
                student = _resolve_student(row["student"], students, adjustment, is_before_grading)
                if student is not None:
                    _validate_consistency(adjustment, adjustments[student])
                    adjustments[student].append(adjustment)
        except UserError as error:
            errors.append(f"Row {line_number}: {str(error).rstrip('.')}.")
    if errors:
        raise UserError("\n".join([f"Nothing in {path} was applied.", *errors]))
    return adjustments


def _describe_adjustments(
    adjustments: dict[str, list[Adjustment]], submitter_ids: set[str]
) -> list[str]:
    row_count = sum(map(len, adjustments.values()))
    messages = [f"Rows of {ADJUSTMENTS_FILE} for this assignment: {row_count}."] * bool(row_count)
    if waiting := sorted(adjustments.keys() - submitter_ids - {ALL_STUDENTS}):
        messages.append(f"Extensions that apply once work is handed in: {', '.join(waiting)}.")
    return messages


def _read_table(path: Path) -> tuple[list[str], list[tuple[Any, ...]]]:
    """Return the headings, and each row after its line number. Rows above them must be titles."""
    rows = list(read_grid(path).itertuples())
    index = next((i for i, (_, *cells) in enumerate(rows) if sum(map(bool, cells)) > 2), 0)
    headings = [normalize_heading(heading) for heading in rows[index][1:]]
    if any(headings.count(column) != 1 for column in COLUMNS):
        raise UserError(
            f"The first row of {path} must be {','.join(COLUMNS)}, got {rows[index][1:]}."
        )
    return headings, rows[index + 1 :]


def _resolve_assignment(value: str, names: Collection[str]) -> str:
    """Return the one of `names` that `value` spells, even if a spreadsheet has capitalized it."""
    matches = [name for name in names if normalize_heading(name) == normalize_heading(value)]
    if len(matches) == 1:
        return matches[0]
    _validate_choice("assignment", value, names)
    return value


def _parse_row(row: dict[str, str], assignment: Assignment) -> Adjustment:
    name, value, reason = row["field"], row["value"], row["reason"]
    # Another spelling of the same reason would be a new decision, and would confirm changed work.
    reason = " ".join(unicodedata.normalize("NFC", reason).split())
    if not reason:
        raise UserError("reason must not be empty")
    if reason.strip("`.") == REASON_PLACEHOLDER:
        raise UserError(f"reason must be your own text, got the placeholder {reason!r}")
    if name in assignment.points:
        score, max_score = parse_number(value), assignment.points[name]
        if score is None or not 0 <= score <= max_score:
            raise UserError(f"value must be a score from 0 to {max_score:g}, got {value!r}")
        return Adjustment(DecisionKind.SCORE, reason, name, score)
    _validate_choice("field", normalize_heading(name), [*FIELD_KINDS, *assignment.points])
    if (kind := FIELD_KINDS.get(normalize_heading(name))) is None:
        raise UserError(f"field must be {normalize_heading(name)!r}, got {name!r}")
    if kind is not DecisionKind.ACCEPT:
        return Adjustment(kind, reason, timestamp=parse_timestamp(value))
    if value.casefold() != "accept":
        raise UserError(f"value must be 'accept', got {value!r}")
    return Adjustment(kind, reason)


def _validate_choice(column: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        suggestions = get_close_matches(value, sorted(choices), cutoff=0.4)
        advice = f". Did you mean {' or '.join(map(repr, suggestions))}" if suggestions else ""
        raise UserError(f"{column} {value!r} is unknown{advice}")


def _resolve_student(
    query: str, students: StudentLookup, adjustment: Adjustment, is_before_grading: bool
) -> str | None:
    if query == ALL_STUDENTS:
        if adjustment.kind is not DecisionKind.SUBMITTED_AT:
            raise UserError(f"student {query!r} is valid only with the field submitted_at")
        return query
    student = students.find_student_id(query)
    if not is_before_grading:
        _validate_student(query, student, students, adjustment)
    return student


def _validate_student(
    query: str, student: str | None, students: StudentLookup, adjustment: Adjustment
) -> None:
    if student is None:
        _validate_choice("student", query, students.known_ids)
    if adjustment.kind is not DecisionKind.DUE_DATE and student not in students.submitter_ids:
        raise UserError(f"student {query!r} has no submission to this assignment")


def _validate_consistency(adjustment: Adjustment, earlier_adjustments: list[Adjustment]) -> None:
    for earlier in earlier_adjustments:
        is_same_field = (earlier.kind, earlier.grade_id) == (adjustment.kind, adjustment.grade_id)
        if is_same_field and replace(earlier, reason=adjustment.reason) != adjustment:
            raise UserError("an earlier row gives this student another value for this field")


def _extract_adjustment(decision: Decision) -> Adjustment:
    return Adjustment(
        decision.kind, decision.reason, decision.grade_id, decision.score, decision.timestamp
    )


def _is_current_row(decision: Decision) -> bool:
    return decision.source is DecisionSource.ADJUSTMENTS and not decision.is_withdrawn


def _select_unrecorded_adjustments(
    adjustments: list[Adjustment], submissions: Iterable[StoredSubmission]
) -> list[Adjustment]:
    """Return the `adjustments` that are not a current decision of any of `submissions`."""
    recorded = {
        _extract_adjustment(decision)
        for submission in submissions
        for decision in filter(_is_current_row, submission.state.decisions)
    }
    return [adjustment for adjustment in dict.fromkeys(adjustments) if adjustment not in recorded]


def _has_unknown_time(submission: StoredSubmission) -> bool:
    """Return whether `submission` may be late, although the LMS does not state that it is."""
    return not submission.metadata.is_late and UNKNOWN_TIME_FLAG in submission.list_open_flags()


def _withdraw_deleted_rows(submission: StoredSubmission, adjustments: list[Adjustment]) -> None:
    submission.state.decisions = [
        replace(decision, is_withdrawn=True)
        if _is_current_row(decision) and _extract_adjustment(decision) not in adjustments
        else decision
        for decision in submission.state.decisions
    ]


def _record_adjustments(submission: StoredSubmission, adjustments: list[Adjustment]) -> None:
    # An acceptance covers the flags that the other rows leave open.
    for adjustment in sorted(adjustments, key=lambda entry: entry.kind is DecisionKind.ACCEPT):
        decision = submission.build_decision(
            source=DecisionSource.ADJUSTMENTS, path=ADJUSTMENTS_FILE, **vars(adjustment)
        )
        if adjustment.kind is DecisionKind.ACCEPT:
            decision = replace(decision, accepted_flags=submission.list_open_flags())
        submission.add_decisions([decision])
