"""Compute a grade. Nothing here reads a file, a database or the clock."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from kmeans_lab.instructor.grades.cell_grades import compute_cell_grade
from kmeans_lab.instructor.grades.decisions import Decision, DecisionKind, DecisionSource
from kmeans_lab.instructor.grades.models import AutogradeResults, Grade, GradeStatus, LatePolicy
from kmeans_lab.instructor.review_flags import ReviewFlag

OUTDATED_FLAG = ReviewFlag("Not graded since the work or the tests changed. Run kmeans-lab grade.")
UNKNOWN_TIME_FLAG = ReviewFlag("The work may be late, and its submission time is unknown.")
STALE_TIME_FLAG = ReviewFlag("The work has changed since submitted_at was set for it.")
NO_DUE_DATE_FLAG = ReviewFlag("The course has a late penalty, but this assignment has no due date.")
UNSCORED_FLAG = ReviewFlag("It was not autograded, so each task without a score counts as 0.")


def compute_grade(
    results: AutogradeResults, decisions: Sequence[Decision], late_policy: LatePolicy
) -> Grade:
    """Return the grade of one submission, with the review flags that are still open.

    Args:
        results: What autograding established about the submission.
        decisions: The submission's decision log, in the order recorded.
        late_policy: Gives the penalty for a late submission.
    """
    decisions = [decision for decision in decisions if not decision.is_withdrawn]
    if not results.is_readable:
        results = _apply_manual_scoring(results, decisions)
    acceptances = _select_accept_decisions(results, decisions)
    accepted_flags = {flag for decision in acceptances for flag in decision.accepted_flags}
    cell_decisions = defaultdict(list)
    for decision in decisions:
        if decision.kind in (DecisionKind.SCORE, DecisionKind.COMMENT):
            cell_decisions[decision.grade_id].append(decision)
    cells = {
        grade_id: compute_cell_grade(
            grade_id,
            result,
            [flag for flag in results.review_flags if flag.grade_id == grade_id],
            cell_decisions[grade_id],
            accepted_flags,
        )
        for grade_id, result in results.cells.items()
    }
    total = sum(cell.score or 0 for cell in cells.values())
    grade = Grade(status=GradeStatus.GRADED, score=total, cells=cells)
    grade = _apply_late_policy(grade, results, decisions, late_policy)

    submission_flags = tuple(flag for flag in results.review_flags if flag.grade_id not in cells)
    if results.is_outdated:
        return replace(grade, status=GradeStatus.REVIEW, score=None, review_flags=(OUTDATED_FLAG,))
    if not results.is_readable:
        status = GradeStatus.REVIEW if results.has_grader_error else GradeStatus.UNREADABLE
        return replace(grade, status=status, score=None, review_flags=submission_flags)
    flags = [flag for flag in submission_flags + grade.review_flags if flag not in accepted_flags]
    flags += [flag for cell in cells.values() for flag in cell.review_flags]
    notes = [*grade.notes, *(note for cell in cells.values() for note in cell.notes)]
    notes += [f"Review accepted ({d.reason})." for d in acceptances if d.reason]
    return replace(
        grade,
        status=GradeStatus.REVIEW if flags else GradeStatus.GRADED,
        review_flags=tuple(dict.fromkeys(flags)),
        notes=tuple(notes),
    )


def _apply_manual_scoring(
    results: AutogradeResults, decisions: Sequence[Decision]
) -> AutogradeResults:
    """Give an unreadable submission automatic scores of 0, if adjustments.csv scores any cell."""
    scored_ids = {
        decision.grade_id
        for decision in decisions
        if (decision.kind, decision.source) == (DecisionKind.SCORE, DecisionSource.ADJUSTMENTS)
        if decision.work_checksum == results.submission_checksum
    }
    if not scored_ids:
        return results
    cells = {
        grade_id: cell if cell.max_score is None else replace(cell, auto_score=0)
        for grade_id, cell in results.cells.items()
    }
    is_complete = all(name in scored_ids for name, cell in cells.items() if cell.max_score)
    flags = () if is_complete else (*results.review_flags, UNSCORED_FLAG)
    return replace(results, cells=cells, review_flags=flags, is_readable=True)


def _select_accept_decisions(
    results: AutogradeResults, decisions: Sequence[Decision]
) -> list[Decision]:
    """Return the ACCEPT decisions whose work has not changed."""
    checksums = {grade_id: cell.work_checksum for grade_id, cell in results.cells.items()}
    checksums[""] = results.submission_checksum
    return [
        decision
        for decision in decisions
        if decision.kind is DecisionKind.ACCEPT
        if decision.work_checksum == checksums.get(decision.grade_id)
    ]


def _find_last_decision(decisions: Sequence[Decision], kind: DecisionKind) -> Decision | None:
    return next((decision for decision in reversed(decisions) if decision.kind is kind), None)


def _apply_late_policy(
    grade: Grade, results: AutogradeResults, decisions: Sequence[Decision], late_policy: LatePolicy
) -> Grade:
    """Return `grade` with its times, its late penalty and the flags about its submission time."""
    total, notes, flags = grade.score or 0, [], []
    extended_due_date = None
    if extension := _find_last_decision(decisions, DecisionKind.DUE_DATE):
        extended_due_date = extension.timestamp
        notes.append(f"Extended to {extended_due_date} UTC ({extension.reason}).")
    elif results.due_date and results.extension:
        extended_due_date = results.due_date + results.extension
        notes.append(f"Extended to {extended_due_date} UTC.")
    due_date = extended_due_date or results.due_date

    def compute_seconds_late(time: datetime | None) -> float:
        return max((time - due_date).total_seconds(), 0) if time and due_date else 0

    def compute_penalty(seconds_late: float) -> float:
        penalty = late_policy(results.student, total, seconds_late) if seconds_late else 0
        return max(min(penalty, total), 0)

    submitted_at = results.submitted_at
    correction = _find_last_decision(decisions, DecisionKind.SUBMITTED_AT)
    if correction and correction.work_checksum == results.submission_checksum:
        submitted_at = correction.timestamp
        notes.append(f"Submission time corrected ({correction.reason}).")
    elif correction:
        flags.append(STALE_TIME_FLAG)
    elif results.timestamp_error:
        flags.append(ReviewFlag(results.timestamp_error))
    elif results.latest_submission_time:
        if compute_penalty(compute_seconds_late(results.latest_submission_time)):
            flags.append(UNKNOWN_TIME_FLAG)
    elif results.is_late_in_lms and due_date and not submitted_at and compute_penalty(1):
        flags.append(UNKNOWN_TIME_FLAG)
    if results.is_due_date_required and not due_date:
        flags.append(NO_DUE_DATE_FLAG)
    seconds_late = compute_seconds_late(submitted_at)
    penalty = compute_penalty(seconds_late)
    return replace(
        grade,
        score=max(total - penalty, 0),
        review_flags=tuple(flags),
        notes=tuple(notes),
        submitted_at=submitted_at,
        extended_due_date=extended_due_date,
        seconds_late=seconds_late,
        late_penalty=penalty,
    )
