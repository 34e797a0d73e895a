"""The one type for anything that a person settles about a grade."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from pathlib import PurePosixPath

from kmeans_lab.instructor.review_flags import ReviewFlag


class DecisionKind(StrEnum):
    """What a decision settles. Courses store these values."""

    SCORE = "score"
    COMMENT = "comment"
    DUE_DATE = "due_date"
    SUBMITTED_AT = "submitted_at"
    ACCEPT = "accept"


class DecisionSource(StrEnum):
    """Where a decision was entered. Courses store these values."""

    MARKS_FILE = "marks_file"
    FORMGRADER = "formgrader"
    ADJUSTMENTS = "adjustments"


@dataclass(frozen=True, kw_only=True)
class Decision:
    """One entry in a submission's decision log. Courses store the field names as keys."""

    kind: DecisionKind
    source: DecisionSource
    author: str
    """The grader id in a marks file, or else the account that recorded the decision."""
    time: float
    """Unix time at which a marks file was last changed, or else at which this was recorded."""
    reason: str = ""
    path: str = ""
    """The file that the decision came from, with forward slashes."""
    revision: int = 0
    """Numbers the transaction that recorded the decision."""
    is_withdrawn: bool = False
    """Whether its row has been removed from adjustments.csv."""

    grade_id: str = ""
    """The cell that it concerns. Empty for the whole submission."""
    work_checksum: str = ""
    """Identifies the work that it judged. The decision is stale while the work differs."""
    max_score: float | None = None
    """The cell's points at the time. The decision is stale while they differ."""

    score: float | None = None
    """In a SCORE decision, None retracts the score."""
    extra_credit: float | None = None
    comment: str = ""
    rubric_points: dict[str, float] = field(default_factory=dict)
    """The points of each rubric item that the grader selected, by the item's text."""
    timestamp: datetime | None = None
    """The due date or the submission time, in UTC."""
    accepted_flags: tuple[ReviewFlag, ...] = ()

    @property
    def work_version(self) -> tuple[str, float | None]:
        """The work that was judged, and the points that it was judged out of."""
        return self.work_checksum, self.max_score


def format_origins(decisions: Sequence[Decision]) -> list[str]:
    """Name where each of `decisions` came from, so that different graders get different names."""
    names = [PurePosixPath(decision.path).name or "Formgrader" for decision in decisions]
    authors = {(name, decision.author) for name, decision in zip(names, decisions, strict=True)}
    author_counts = Counter(name for name, _ in authors)
    return [
        f"{decision.path} (grader {decision.author})" if author_counts[name] > 1 else name
        for name, decision in zip(names, decisions, strict=True)
    ]


def format_scores(decisions: Sequence[Decision]) -> str:
    """Return a phrase such as "a.json gives 2 and b.json gives 1" for `decisions`."""
    pairs = zip(format_origins(decisions), decisions, strict=True)
    return " and ".join(sorted(f"{name} gives {decision.score:g}" for name, decision in pairs))
