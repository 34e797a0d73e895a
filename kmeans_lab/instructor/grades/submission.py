"""One submission's stored facts, while they are in memory."""

import getpass
import json
import time
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Any

from pydantic import TypeAdapter

from kmeans_lab.errors import UserError
from kmeans_lab.instructor.course import storage
from kmeans_lab.instructor.course.assignment import Assignment
from kmeans_lab.instructor.grades.computation import compute_grade
from kmeans_lab.instructor.grades.decisions import Decision, DecisionKind, DecisionSource
from kmeans_lab.instructor.grades.gradebook import SubmissionRows
from kmeans_lab.instructor.grades.migration import EARLIER_WORK
from kmeans_lab.instructor.grades.models import AutogradeResults, CellResult, Grade, LatePolicy
from kmeans_lab.instructor.grades.records import (
    STORE_VERSION,
    AutogradeRecord,
    EditableColumns,
    ManualColumns,
    SubmissionState,
)
from kmeans_lab.instructor.lms.metadata import SubmissionMetadata
from kmeans_lab.instructor.review_flags import ReviewFlag

STATE_ADAPTER = TypeAdapter(SubmissionState)


def parse_state(state_json: str) -> SubmissionState:
    """Return the state in `state_json`, or raise UserError if a later version wrote it."""
    content = json.loads(state_json)
    if content["version"] > STORE_VERSION:
        raise UserError(
            f"The gradebook's decisions have version {content['version']}, and this kmeans-lab "
            f"reads up to version {STORE_VERSION}. Upgrade it."
        )
    return STATE_ADAPTER.validate_python(content)


def _get_account_name() -> str:
    try:
        return getpass.getuser()
    except OSError:  # A container can run under a user id that has no name.
        return ""


class StoredSubmission:
    """A submission's rows and state. Edits made through nbgrader become decisions on loading."""

    def __init__(
        self,
        assignment: Assignment,
        student: str,
        rows: SubmissionRows,
        state: SubmissionState,
        late_policy: LatePolicy,
    ) -> None:
        self.assignment, self.student, self.rows, self.state = assignment, student, rows, state
        self._late_policy = late_policy
        self._import_nbgrader_edits()

    @property
    def record(self) -> AutogradeRecord:
        return self.state.record

    @cached_property
    def metadata(self) -> SubmissionMetadata:
        """What collection stored. If that is damaged, a review flag says so."""
        try:
            return storage.load_record(SubmissionMetadata, self.assignment, self.student)
        except UserError as error:
            return SubmissionMetadata(
                review_reasons=[str(error)], checksum=self.record.submission_checksum
            )

    @property
    def is_outdated(self) -> bool:
        """Whether the submitted files or the tests have changed since the last autograde run."""
        assignment, record = self.assignment, self.record
        directory = assignment.get_directory("submitted", self.student)
        return (
            record.assignment_checksum != assignment.checksum
            or record.submission_checksum != storage.compute_submission_checksum(directory)
            or (record.is_readable and not assignment.get_autograded_path(self.student).exists())
        )

    def compute_grade(self) -> Grade:
        """Return the grade that the current facts give."""
        return self._compute_grade(self.is_outdated)

    def list_open_flags(self) -> tuple[ReviewFlag, ...]:
        """Return the open review flags of the autograded work, even if newer work has arrived."""
        return self._compute_grade(is_outdated=False).review_flags

    def get_submission_version(self, grade_id: str) -> tuple[str, float | None]:
        """Return the checksum and the points of the autograded work for `grade_id`."""
        max_score = self.assignment.points.get(grade_id, self.rows.max_scores.get(grade_id))
        record = self.record
        if record.submission_checksum and not record.is_readable:  # It has no cells to tell apart.
            return record.submission_checksum, max_score
        return record.work_checksums.get(grade_id, ""), max_score

    def build_decision(self, kind: DecisionKind, source: DecisionSource, **fields: Any) -> Decision:
        """Return a decision by the current account about the autograded work.

        Args:
            kind: What the decision settles.
            source: Where it was entered.
            **fields: Other fields of `Decision`.
        """
        checksum, max_score = self.record.submission_checksum, None
        if grade_id := fields.get("grade_id"):
            checksum, max_score = self.get_submission_version(grade_id)
        fields = {"work_checksum": checksum, "max_score": max_score, "time": time.time()} | fields
        return Decision(kind=kind, source=source, author=_get_account_name(), **fields)

    def add_decisions(self, decisions: list[Decision]) -> None:
        """Append `decisions` to the log, as one revision."""
        revision = max((decision.revision for decision in self.state.decisions), default=0) + 1
        self.state.decisions += [replace(decision, revision=revision) for decision in decisions]

    def set_autograde_results(
        self,
        record: AutogradeRecord,
        auto_scores: dict[str, float | None],
        auto_comments: dict[str, str],
    ) -> None:
        """Replace the results of the previous autograde run.

        Args:
            record: The outcome of the new run.
            auto_scores: Its scores by grade id. A cell without one awaits manual grading.
            auto_comments: Its comments by grade id.
        """
        state, previous = self.state, self.record
        if previous.submission_checksum not in ("", record.submission_checksum):
            had_time = bool(state.submitted_at or state.replaced_at)
            is_time_unknown = had_time and record.timestamp in (None, previous.timestamp)
            if self.metadata.is_manual and self.metadata.checksum == record.submission_checksum:
                is_time_unknown = False  # With --student, collection knows whether the time holds.
            state.replaced_at = datetime.now(UTC).replace(tzinfo=None) if is_time_unknown else None
            state.submitted_at = record.timestamp
            self._fill_unknown_checksums(dict.fromkeys(self.rows.editable.cells, EARLIER_WORK))
        else:
            self._fill_unknown_checksums(record.work_checksums)
            # Collection bounds the time, except of work that was copied into submitted/ directly.
            is_new_and_uncollected = not previous.submission_checksum and not self.metadata.checksum
            if is_new_and_uncollected and not (record.timestamp or state.submitted_at):
                state.replaced_at = datetime.now(UTC).replace(tzinfo=None)
            if record.timestamp or record.timestamp_error:  # nbgrader may have stored a guess.
                state.submitted_at = record.timestamp
        state.record = record
        self.rows = replace(
            self.rows,
            auto_scores={grade_id: auto_scores.get(grade_id) for grade_id in self.rows.auto_scores},
            auto_comments={name: auto_comments.get(name, "") for name in self.rows.auto_comments},
        )

    def build_rows(self) -> SubmissionRows:
        """Return the gradebook rows that display the current grade and store the state."""
        grade, due_date = self._compute_grade(is_outdated=False), self.rows.due_date
        extension_seconds = self.state.extension_seconds
        if grade.extended_due_date and due_date:
            extension_seconds = (grade.extended_due_date - due_date).total_seconds() or None
        cells = {
            grade_id: ManualColumns(
                cell.manual_score,
                cell.extra_credit,
                cell.max_score is not None and cell.needs_manual_grade,
                cell.manual_comment,
            )
            for grade_id, cell in grade.cells.items()
        }
        columns = EditableColumns(cells, grade.submitted_at, extension_seconds)
        content = STATE_ADAPTER.dump_python(
            replace(self.state, written_columns=columns), by_alias=True
        )
        return replace(
            self.rows,
            editable=columns,
            late_penalty=grade.late_penalty or None,
            state_json=json.dumps(content, default=datetime.isoformat),
        )

    def _compute_grade(self, is_outdated: bool) -> Grade:
        state, record, rows = self.state, self.record, self.rows
        results = AutogradeResults(
            student=self.student,
            cells={
                grade_id: CellResult(
                    *self.get_submission_version(grade_id),
                    rows.auto_scores.get(grade_id),
                    rows.auto_comments.get(grade_id, ""),
                )
                for grade_id in sorted(rows.editable.cells)
            },
            submission_checksum=record.submission_checksum,
            review_flags=self._collect_review_flags(),
            is_readable=record.is_readable,
            has_grader_error=record.has_grader_error,
            is_outdated=is_outdated,
            submitted_at=state.submitted_at,
            timestamp_error=record.timestamp_error,
            latest_submission_time=self._get_latest_submission_time(),
            is_late_in_lms=self.metadata.is_late,
            due_date=rows.due_date,
            is_due_date_required=self.assignment.course.late_penalty_per_day > 0,
            extension=timedelta(seconds=state.extension_seconds or 0),
        )
        return compute_grade(results, state.decisions, self._late_policy)

    def _get_latest_submission_time(self) -> datetime | None:
        """Prefer collection's bound, which may come from the LMS, to the time of autograding."""
        state, metadata = self.state, self.metadata
        if state.submitted_at is None and metadata.checksum == self.record.submission_checksum:
            return metadata.latest_submission_time or state.replaced_at
        return state.replaced_at

    def _collect_review_flags(self) -> tuple[ReviewFlag, ...]:
        record, metadata = self.record, self.metadata
        # The collection flags no longer apply once someone has changed the submitted files.
        reasons = (
            list(metadata.review_reasons) if metadata.checksum == record.submission_checksum else []
        )
        if record.is_readable or not reasons:
            reasons += record.submission_flag_reasons
        return (
            *map(ReviewFlag, reasons),
            *(
                ReviewFlag(reason, grade_id)
                for grade_id, reason in record.cell_flag_reasons.items()
            ),
        )

    def _import_nbgrader_edits(self) -> None:
        state, actual = self.state, self.rows.editable
        written = state.written_columns
        if actual.timestamp != written.timestamp:
            state.submitted_at = actual.timestamp
            if actual.timestamp != self.record.timestamp:
                state.replaced_at = None
        if actual.extension_seconds != written.extension_seconds:
            state.extension_seconds = actual.extension_seconds
        if actual.cells == written.cells:
            return
        self.add_decisions(
            [
                decision
                for grade_id, columns in actual.cells.items()
                if columns != (old_columns := written.cells.get(grade_id, ManualColumns()))
                for decision in self._build_formgrader_decisions(grade_id, old_columns, columns)
            ]
        )

    def _build_formgrader_decisions(
        self, grade_id: str, old: ManualColumns, new: ManualColumns
    ) -> list[Decision]:
        def build_decision(kind: DecisionKind, **fields: Any) -> Decision:
            # Formgrader displayed the gradebook's points, which a release may be about to change.
            fields |= {"grade_id": grade_id, "max_score": self.rows.max_scores.get(grade_id)}
            return self.build_decision(kind, DecisionSource.FORMGRADER, **fields)

        decisions = []
        is_resolved = old.needs_manual_grade and not new.needs_manual_grade
        old_scores, scores = (
            (old.manual_score, old.extra_credit),
            (new.manual_score, new.extra_credit),
        )
        if scores != old_scores or (is_resolved and scores != (None, None)):
            decisions.append(
                build_decision(DecisionKind.SCORE, score=scores[0], extra_credit=scores[1])
            )
        if is_resolved and new.manual_score is None:
            flags = tuple(
                flag for flag in self._collect_review_flags() if flag.grade_id == grade_id
            )
            decisions.append(build_decision(DecisionKind.ACCEPT, accepted_flags=flags))
        # Whoever enters a score also sees the comment, and confirms it for the current work.
        if new.manual_comment != old.manual_comment or (decisions and new.manual_comment):
            decisions.append(build_decision(DecisionKind.COMMENT, comment=new.manual_comment))
        return decisions

    def _fill_unknown_checksums(self, checksums: dict[str, str]) -> None:
        """Complete what was migrated while the autograded notebook was missing."""
        self.state.decisions = [
            replace(d, work_checksum=d.work_checksum or checksums.get(d.grade_id, ""))
            for d in self.state.decisions
        ]
        self.state.displayed_answers = {
            group_id: replace(a, work_checksum=a.work_checksum or checksums.get(a.grade_id, ""))
            for group_id, a in self.state.displayed_answers.items()
        }
