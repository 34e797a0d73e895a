"""Build the rows of the grades file: each student's grade, with notes for the instructor."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from kmeans_lab.checks.results import NOT_ATTEMPTED
from kmeans_lab.instructor.course import storage
from kmeans_lab.instructor.course.assignment import Assignment
from kmeans_lab.instructor.grades import AutogradeRecord, Grade, GradeStatus, StoredSubmission
from kmeans_lab.instructor.grades.adjustments import ADJUSTMENTS_FILE, REASON_PLACEHOLDER
from kmeans_lab.instructor.grades.computation import (
    NO_DUE_DATE_FLAG,
    OUTDATED_FLAG,
    STALE_TIME_FLAG,
    UNKNOWN_TIME_FLAG,
)
from kmeans_lab.instructor.lms import ADAPTERS
from kmeans_lab.instructor.lms.metadata import SubmissionMetadata
from kmeans_lab.instructor.lms.tables import serialize_csv
from kmeans_lab.instructor.review_flags import ReviewFlag

NO_SUBMISSION_MESSAGE = "Nothing was handed in."
PENDING_NOTE_PREFIX = "Awaiting marking: "


@dataclass
class GradeRow:
    student: str
    status: GradeStatus = GradeStatus.MISSING
    score: float | None = None
    scores: dict[str, float | None] = field(default_factory=dict)
    """By grade id. None awaits manual grading."""
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    """The notes that need attention, review flags included. No student sees either kind."""
    is_outdated: bool = False
    """Whether the submission or the tests have changed since it was autograded."""
    is_unidentified: bool = False
    """Whether it is uncertain whose submission this is."""
    team: str = ""
    """For a member of a team, the student id under which the team's submission is stored."""
    metadata: SubmissionMetadata = field(default_factory=SubmissionMetadata)
    record: AutogradeRecord = field(default_factory=AutogradeRecord)
    grade: Grade | None = None
    name: str = ""
    """The student's name in the gradebook or, without a submission, on the roster."""
    rubric_points: dict[str, dict[str, float]] = field(default_factory=dict)
    """By grade id, the rubric items that the student may see."""

    @property
    def pending_grade_ids(self) -> list[str]:
        """The cells that await manual grading."""
        return [grade_id for grade_id, score in self.scores.items() if score is None]

    @property
    def is_final(self) -> bool:
        return self.status == GradeStatus.GRADED and not self.pending_grade_ids

    @property
    def has_stale_score(self) -> bool:
        """Whether `score` includes a manual score that judged other work, or other points."""
        return self.grade is not None and any(cell.is_stale for cell in self.grade.cells.values())

    def add_review_flags(self, *flags: ReviewFlag) -> None:
        """Describe `flags` in the warnings, and keep the score out of uploads."""
        self.warnings += [text for text in _format_flags(flags) if text not in self.warnings]
        if flags and self.status == GradeStatus.GRADED:
            self.status = GradeStatus.REVIEW


def build_grade_rows(
    assignment: Assignment, submissions: Mapping[str, StoredSubmission]
) -> list[GradeRow]:
    """Return a row for each student who has a directory in submitted/.

    Args:
        assignment: The assignment to report.
        submissions: The stored submissions by student id.
    """
    return [
        build_grade_row(submissions[student])
        if student in submissions
        else GradeRow(
            student, GradeStatus.REVIEW, warnings=[OUTDATED_FLAG.reason], is_outdated=True
        )
        for student in assignment.course.list_students(assignment.name)
    ]


def build_grade_row(submission: StoredSubmission) -> GradeRow:
    """Return the row for `submission`."""
    grade, record, metadata = submission.compute_grade(), submission.record, submission.metadata
    row = GradeRow(
        submission.student, grade.status, grade.score, metadata=metadata, record=record, grade=grade
    )
    row.name = submission.rows.student_name
    row.add_review_flags(*grade.review_flags)
    if OUTDATED_FLAG in grade.review_flags:
        row.is_outdated = True
        return row
    row.notes = [*_describe_submission_time(grade, metadata), *grade.notes]
    name = submission.assignment.name
    if grade.score is None:
        if grade.status is GradeStatus.UNREADABLE:
            row.notes.append(
                f"Grade another file with --student, or score each task in {ADJUSTMENTS_FILE}."
            )
        return row
    row.scores = {
        grade_id: grade.cells[grade_id].score for grade_id in submission.assignment.points
    }
    if submission.assignment.course.show_rubric:
        row.rubric_points = {grade_id: cell.rubric_points for grade_id, cell in grade.cells.items()}
    if row.pending_grade_ids:
        row.notes.append(f"{PENDING_NOTE_PREFIX}{', '.join(row.pending_grade_ids)}.")
    if set(grade.review_flags) - {NO_DUE_DATE_FLAG}:  # One due date settles that for the class.
        row.warnings.append(_describe_required_adjustments(row.student, name, grade))
    if metadata.checksum == record.submission_checksum:
        row.warnings += metadata.warnings
    row.warnings += _describe_execution_problems(row)
    return row


def flag_shared_accounts(rows: list[GradeRow]) -> None:
    """Flag the `rows` that share an LMS account, since either could be the one that counts."""
    counts = Counter(account for row in rows for account in _list_accounts(row.metadata))
    for row in rows:
        for lms, account in _list_accounts(row.metadata):
            if counts[lms, account] > 1:
                row.is_unidentified = True
                reason = (
                    f"Another submission also comes from the {lms} account {account}. "
                    "Remove the one that does not count from submitted/."
                )
                row.add_review_flags(ReviewFlag(reason))


def build_rows_without_submission(assignment: Assignment, students: set[str]) -> list[GradeRow]:
    """Return the rows of enrolled students who have no submission.

    Args:
        assignment: The assignment to report.
        students: Ids in the gradebook without a submission. Temporary ids get no row.
    """
    known = storage.load_course_records(SubmissionMetadata, assignment.course) if students else {}
    rows = []
    for student in sorted(students):
        metadata = known.get(student, SubmissionMetadata(student))
        if ADAPTERS[metadata.adapter_name].has_stable_student_id(metadata):
            rows.append(GradeRow(student, warnings=[NO_SUBMISSION_MESSAGE], metadata=metadata))
    return rows


def format_duration(seconds: float) -> str:
    """Return `seconds` in the largest unit that it reaches.

    >>> [format_duration(seconds) for seconds in (0.2, 15, 600, 5400, 200_000)]
    ['1 second', '15 seconds', '10 minutes', '1.5 hours', '2.3 days']
    """
    units = [(86_400, "day"), (3600, "hour"), (60, "minute")]
    length, unit = next((pair for pair in units if seconds >= pair[0]), (1, "second"))
    amount = max(round(seconds / length, 1), 1)
    return f"{amount:g} {unit}" if amount == 1 else f"{amount:g} {unit}s"


def _format_flags(flags: Iterable[ReviewFlag]) -> list[str]:
    """Return one sentence for each reason, which names the cells that have it."""
    grade_ids: dict[str, list[str]] = defaultdict(list)
    for flag in flags:
        grade_ids[flag.reason] += filter(None, [flag.grade_id])
    return [
        f"{' and '.join(names)}: {reason.rstrip('.')}." if names else reason
        for reason, names in grade_ids.items()
    ]


def _describe_required_adjustments(student: str, assignment: str, grade: Grade) -> str:
    """Return the rows of adjustments.csv that would settle the flags of `grade`."""
    disputed = [grade_id for grade_id, cell in grade.cells.items() if cell.is_disputed]
    changes = {flag.grade_id: "SCORE" for flag in grade.review_flags if flag.grade_id}
    if {STALE_TIME_FLAG, UNKNOWN_TIME_FLAG} & set(grade.review_flags):
        changes["submitted_at"] = "TIME"

    def format_rows(values: dict[str, str]) -> str:
        rows = [[student, assignment, *pair, REASON_PLACEHOLDER] for pair in values.items()]
        return " and ".join(f"`{line}`" for line in serialize_csv(rows).decode().splitlines())

    if disputed:
        options = [format_rows(dict.fromkeys(disputed, "SCORE"))]
    else:
        options = [f"{format_rows({'review': 'accept'})} to keep the score", format_rows(changes)]
    example = " A TIME looks like 2026-10-06 09:40 +0200." * (
        not disputed and "submitted_at" in changes
    )
    rows = ", or ".join(filter(None, options))
    return f"To settle it, add to {ADJUSTMENTS_FILE}: {rows}.{example}"


def _describe_execution_problems(row: GradeRow) -> list[str]:
    """Return warnings that do not affect the status."""
    mistakes = row.record.mistakes
    warnings = [
        f"A cell was stopped: {reason}." for reason in dict.fromkeys(row.record.stop_reasons)
    ]
    if stopped := [test for test, name in mistakes.items() if name in ("crashed", "endless-loop")]:
        warnings.append(f"Had to be stopped: {', '.join(stopped)}.")
    if set(mistakes.values()) == {NOT_ATTEMPTED} and not row.score and not row.pending_grade_ids:
        warnings.append("No task was attempted. Is this the right file?")
    return warnings


def _describe_submission_time(grade: Grade, metadata: SubmissionMetadata) -> list[str]:
    notes = []
    if grade.seconds_late:
        notes.append(f"Late by {format_duration(grade.seconds_late)}.")
    elif metadata.is_late:
        notes.append("Late, according to the LMS.")
    if grade.submitted_at:
        notes.append(f"Submitted {grade.submitted_at:%Y-%m-%d %H:%M:%S} UTC.")
    if grade.late_penalty:
        notes.append(f"Late penalty, in points: {grade.late_penalty:g}.")
    return notes


def _list_accounts(metadata: SubmissionMetadata) -> list[tuple[str, str]]:
    user_ids = {metadata.user_id, *(submitter[-1] for submitter in metadata.submitters)}
    return sorted((metadata.adapter_name, user_id) for user_id in user_ids if user_id)
