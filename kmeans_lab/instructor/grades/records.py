"""What is stored about a submission beside nbgrader's rows. Aliases are the stored keys."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Annotated

from pydantic import Field

from kmeans_lab.instructor.grades.decisions import Decision

STORE_VERSION = 1


@dataclass(frozen=True)
class FailureMessage:
    """What a failed test tells the student."""

    detail: str
    hint: str


@dataclass(frozen=True)
class AutogradeRecord:
    """The outcome of the last autograde run, except for the scores. Dicts are by grade id."""

    submission_checksum: Annotated[str, Field(alias="digest")] = ""
    assignment_checksum: Annotated[str, Field(alias="tests")] = ""
    grader_checksum: Annotated[str, Field(alias="kit")] = ""
    is_readable: Annotated[bool, Field(alias="readable")] = False
    has_grader_error: Annotated[bool, Field(alias="grader_failed")] = False
    """Whether an internal error left the submission without scores."""
    submission_flag_reasons: Annotated[list[str], Field(alias="doubts")] = field(
        default_factory=list
    )
    cell_flag_reasons: Annotated[dict[str, str], Field(alias="in_doubt")] = field(
        default_factory=dict
    )
    stop_reasons: Annotated[list[str], Field(alias="stopped")] = field(default_factory=list)
    passed_with_reference: Annotated[list[str], Field(alias="forgiven")] = field(
        default_factory=list
    )
    mistakes: dict[str, str] = field(default_factory=dict)
    test_errors: dict[str, str] = field(default_factory=dict)
    """The line at which each of the instructor's own tests failed. It may be a hidden one."""
    failure_messages: dict[str, FailureMessage] = field(default_factory=dict)
    work_checksums: dict[str, str] = field(default_factory=dict)
    timestamp: datetime | None = None
    """The submission time in the submitted files."""
    timestamp_error: str = ""


@dataclass(frozen=True)
class ManualColumns:
    """The columns of one cell that Formgrader can edit."""

    manual_score: float | None = None
    extra_credit: float | None = None
    needs_manual_grade: bool = False
    manual_comment: str = ""


@dataclass(frozen=True)
class EditableColumns:
    """The columns of a submission that nbgrader's own tools can edit."""

    cells: dict[str, ManualColumns] = field(default_factory=dict)
    timestamp: datetime | None = None
    extension_seconds: float | None = None


@dataclass(frozen=True)
class DisplayedAnswer:
    """The version of an answer that a marking page has displayed."""

    grade_id: str
    work_checksum: str
    max_score: float | None


@dataclass
class SubmissionState:
    """The JSON document that the gradebook holds for each submission."""

    version: int = STORE_VERSION
    record: AutogradeRecord = field(default_factory=AutogradeRecord)
    decisions: list[Decision] = field(default_factory=list)
    displayed_answers: dict[str, DisplayedAnswer] = field(default_factory=dict)
    """By the id of the answer group, which is all that a marks file names."""
    submitted_at: datetime | None = None
    """The submission time, before any adjustment."""
    extension_seconds: float | None = None
    """The extension granted through nbgrader, before any adjustment."""
    replaced_at: datetime | None = None
    """When the work was autograded, if it brought no submission time of its own."""
    written_columns: EditableColumns = field(default_factory=EditableColumns)
    """The columns as last written. A difference from them is an edit made through nbgrader."""
