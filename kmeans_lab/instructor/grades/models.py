"""The input and the output of `compute_grade`. All times are naive datetimes in UTC."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum

from kmeans_lab.instructor.grades.decisions import Decision
from kmeans_lab.instructor.review_flags import ReviewFlag

type LatePolicy = Callable[[str, float, float], float]
"""Maps a student id, the score and the seconds late to the points deducted."""


class GradeStatus(StrEnum):
    """The `status` column of the grades file."""

    GRADED = "graded"
    REVIEW = "review"
    UNREADABLE = "unreadable"
    MISSING = "missing"


@dataclass(frozen=True)
class CellResult:
    """What autograding established about one nbgrader cell."""

    work_checksum: str
    max_score: float | None
    """None for an answer cell that takes a comment but no score."""
    auto_score: float | None = None
    """None if the cell must be graded manually."""
    auto_comment: str = ""


@dataclass(frozen=True, kw_only=True)
class AutogradeResults:
    """Everything about a submission that no person has decided."""

    student: str
    cells: dict[str, CellResult]
    submission_checksum: str = ""
    review_flags: tuple[ReviewFlag, ...] = ()
    is_readable: bool = True
    has_grader_error: bool = False
    is_outdated: bool = False
    """Whether the submission or the tests have changed since it was autograded."""
    submitted_at: datetime | None = None
    timestamp_error: str = ""
    latest_submission_time: datetime | None = None
    """An upper bound, if the work brought no submission time that can be trusted."""
    is_late_in_lms: bool = False
    due_date: datetime | None = None
    is_due_date_required: bool = False
    """Whether late_penalty_per_day is set. nbgrader's plugins define no due date as no penalty."""
    extension: timedelta | None = None
    """An extension that was granted through nbgrader."""


@dataclass(frozen=True, kw_only=True)
class CellGrade:
    """The score and the comment of one nbgrader cell."""

    max_score: float | None
    auto_score: float | None = None
    manual_score: float | None = None
    extra_credit: float | None = None
    manual_comment: str = ""
    auto_comment: str = ""
    is_stale: bool = False
    """Whether the manual score judged other work, or other points."""
    is_disputed: bool = False
    grader_decisions: tuple[Decision, ...] = ()
    """Each grader's latest score for the current work, from the marks files."""
    review_flags: tuple[ReviewFlag, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def score(self) -> float | None:
        """The points earned, or None if the cell awaits manual grading."""
        score = self.auto_score if self.manual_score is None else self.manual_score
        return None if score is None else score + (self.extra_credit or 0)

    @property
    def comment(self) -> str:
        """The comment for the student, which never is one on earlier work."""
        return "" if self.is_stale else self.manual_comment or self.auto_comment

    @property
    def rubric_points(self) -> dict[str, float]:
        """The points of each rubric item that makes up the score, if a grader's score stands."""
        decisions = [d for d in self.grader_decisions if d.score == self.manual_score]
        return decisions[-1].rubric_points if decisions and not self.is_disputed else {}

    @property
    def needs_manual_grade(self) -> bool:
        """The value of nbgrader's column of that name."""
        return self.score is None or bool(self.review_flags)


@dataclass(frozen=True, kw_only=True)
class Grade:
    """A submission's grade. Its flags and notes are for instructors only."""

    status: GradeStatus
    score: float | None
    """The total after the late penalty. Cells that await manual grading count as 0."""
    cells: dict[str, CellGrade]
    review_flags: tuple[ReviewFlag, ...] = ()
    notes: tuple[str, ...] = ()
    submitted_at: datetime | None = None
    extended_due_date: datetime | None = None
    seconds_late: float = 0
    late_penalty: float = 0
