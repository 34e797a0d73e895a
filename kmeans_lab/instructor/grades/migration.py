"""Build a submission's state from the files that course formats 1 and 2 kept beside the gradebook.

The files are only read, and only for a submission that has no state yet.
"""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Annotated, Any, ClassVar

from nbformat import NotebookNode
from pydantic import Field

from kmeans_lab.errors import UserError
from kmeans_lab.instructor.checksums import compute_json_checksum
from kmeans_lab.instructor.course import storage
from kmeans_lab.instructor.course.assignment import Assignment
from kmeans_lab.instructor.grades.decisions import Decision, DecisionKind, DecisionSource
from kmeans_lab.instructor.grades.gradebook import SubmissionRows
from kmeans_lab.instructor.grades.records import AutogradeRecord, DisplayedAnswer, SubmissionState
from kmeans_lab.instructor.grades.work_checksums import (
    compute_submission_checksums,
    extract_cell_content,
    find_answer_cells,
)
from kmeans_lab.instructor.json_files import read_json
from kmeans_lab.instructor.notebook.cells import get_grade_id
from kmeans_lab.instructor.notebook.reader import read_notebook
from kmeans_lab.instructor.review_flags import ReviewFlag

EARLIER_WORK = "earlier"
"""The checksum of work that is known only to differ from the current work."""


@dataclass(frozen=True)
class LegacyRecord(AutogradeRecord):
    DIRECTORY: ClassVar[str] = "result"
    stale_grade_ids: Annotated[list[str], Field(alias="recheck")] = field(default_factory=list)
    previous_max_scores: Annotated[dict[str, float], Field(alias="marked_out_of")] = field(
        default_factory=dict
    )


@dataclass(frozen=True)
class LegacyScore:
    grader: Annotated[str, Field(alias="marker")]
    file_name: str
    milliseconds: Annotated[float, Field(alias="saved")]
    answer_checksum: Annotated[str, Field(alias="answer")]
    score: float
    comment: str
    rubric_points: Annotated[dict[str, float], Field(alias="worths")]


@dataclass(frozen=True)
class LegacyEntry:
    """An element of marks.json: the manual grading of one student's answer."""

    student: str = ""
    grade_id: Annotated[str, Field(alias="key")] = ""
    displayed_checksums: Annotated[dict[str, str], Field(alias="shown")] = field(
        default_factory=dict
    )
    scores: Annotated[list[LegacyScore], Field(alias="marks")] = field(default_factory=list)
    merged_columns: Annotated[list[Any], Field(alias="replaceable")] = field(default_factory=list)
    """manual_score and needs_manual_grade after the last merge, unless Formgrader's score stood."""
    merged_comment: Annotated[str, Field(alias="comment")] = ""
    answer_checksum: Annotated[str, Field(alias="answer")] = ""


class StateMigrator:
    """Migrates the submissions of one assignment."""

    def __init__(self, assignment: Assignment) -> None:
        self.assignment = assignment

    @cached_property
    def _entries(self) -> dict[str, dict[str, LegacyEntry]]:
        path = storage.get_records_directory(self.assignment) / "marks.json"
        entries: dict[str, dict[str, LegacyEntry]] = defaultdict(dict)
        for entry in read_json(path, list[LegacyEntry]) if path.exists() else []:
            entries[entry.student][entry.grade_id] = entry
        return entries

    def build_state(self, student: str, rows: SubmissionRows) -> SubmissionState:
        """Return a state that gives `student` the scores, flags and comments that `rows` have."""
        legacy, cells = LegacyRecord(), list[NotebookNode]()
        with suppress(UserError):  # Without a record, the submission is autograded again.
            legacy = storage.load_record(LegacyRecord, self.assignment, student)
        with suppress(UserError, FileNotFoundError):  # `nbgrader autograde` deletes it first.
            cells = read_notebook(self.assignment.get_autograded_path(student)).cells
        directory = self.assignment.get_directory("submitted", student)
        unjudged = [
            name for name, mistake in legacy.mistakes.items() if mistake == "could-not-judge"
        ]
        record = replace(
            AutogradeRecord(**{f.name: getattr(legacy, f.name) for f in fields(AutogradeRecord)}),
            cell_flag_reasons=dict.fromkeys(unjudged, "the autograder could not evaluate it")
            | legacy.cell_flag_reasons,
            work_checksums=compute_submission_checksums(cells, rows.auto_scores, directory),
            timestamp=rows.editable.timestamp,
        )
        state = SubmissionState(
            record=record,
            submitted_at=rows.editable.timestamp,
            extension_seconds=rows.editable.extension_seconds,
            written_columns=rows.editable,
        )
        for grade_id in rows.editable.cells:
            entry = self._entries[student].get(grade_id, LegacyEntry(student, grade_id))
            _migrate_cell(state, rows, legacy, entry, cells)
        return state


def _migrate_cell(
    state: SubmissionState,
    rows: SubmissionRows,
    legacy: LegacyRecord,
    entry: LegacyEntry,
    cells: list[NotebookNode],
) -> None:
    grade_id = entry.grade_id
    columns, max_score = rows.editable.cells[grade_id], rows.max_scores.get(grade_id)
    checksum, is_open = state.record.work_checksums.get(grade_id, ""), columns.needs_manual_grade
    version = checksum, max_score
    if is_open:
        version = (
            EARLIER_WORK if grade_id in legacy.stale_grade_ids else checksum,
            legacy.previous_max_scores.get(grade_id, max_score),
        )
    is_stale = version != (checksum, max_score)
    current_legacy_checksum = _compute_legacy_checksum(cells, grade_id, max_score) or (
        "" if is_stale else entry.answer_checksum
    )

    def convert_checksum(value: str) -> str:
        return checksum if value == current_legacy_checksum else value

    def build_formgrader_decision(kind: DecisionKind, **values: Any) -> Decision:
        values |= {"grade_id": grade_id, "work_checksum": version[0], "max_score": version[1]}
        return Decision(kind=kind, source=DecisionSource.FORMGRADER, author="", time=0, **values)

    for group_id, value in entry.displayed_checksums.items():
        state.displayed_answers[group_id] = DisplayedAnswer(
            grade_id, convert_checksum(value), max_score
        )
    grader_decisions = [
        Decision(
            kind=DecisionKind.SCORE,
            source=DecisionSource.MARKS_FILE,
            author=score.grader,
            time=score.milliseconds / 1000,
            path=score.file_name,
            # During a dispute, the score that reached the gradebook was recorded first.
            revision=2 if score.score == columns.manual_score else 3,
            grade_id=grade_id,
            work_checksum=convert_checksum(score.answer_checksum),
            max_score=max_score,
            score=score.score,
            comment=score.comment,
            rubric_points=score.rubric_points,
        )
        for score in entry.scores
    ]
    state.decisions += grader_decisions

    # An open grade was entered before the marks files that dispute it, and a final one after them.
    revision = 1 if is_open else 4
    is_from_marks_file = entry.merged_columns == [columns.manual_score, is_open] and any(
        (decision.work_version, decision.score) == (version, columns.manual_score)
        for decision in grader_decisions
    )
    if columns.extra_credit or (columns.manual_score is not None and not is_from_marks_file):
        values = {"score": columns.manual_score, "extra_credit": columns.extra_credit}
        state.decisions.append(
            build_formgrader_decision(DecisionKind.SCORE, revision=revision, **values)
        )
    if columns.manual_comment != entry.merged_comment or (is_stale and columns.manual_comment):
        comment = columns.manual_comment
        state.decisions.append(
            build_formgrader_decision(DecisionKind.COMMENT, revision=revision, comment=comment)
        )
    if columns.manual_score is None and not is_open and grade_id in legacy.cell_flag_reasons:
        flags = (ReviewFlag(legacy.cell_flag_reasons[grade_id], grade_id),)
        state.decisions.append(
            build_formgrader_decision(DecisionKind.ACCEPT, revision=revision, accepted_flags=flags)
        )


def _compute_legacy_checksum(cells: list[NotebookNode], grade_id: str, points: float | None) -> str:
    """Return the checksum that marks.json would hold for the current answer, or ""."""
    for index, cell in enumerate(cells):
        if get_grade_id(cell) == grade_id:
            content = extract_cell_content(find_answer_cells(cells, index))
            return compute_json_checksum([points, content])[:16]
    return ""
