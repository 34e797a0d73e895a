"""Build the class report's table of students."""

import os
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from kmeans_lab.instructor.course.assignment import Assignment
from kmeans_lab.instructor.course.task_titles import derive_task_titles
from kmeans_lab.instructor.grades import GradeStatus
from kmeans_lab.instructor.reports.output_files import get_report_path
from kmeans_lab.instructor.reports.rows import PENDING_NOTE_PREFIX, GradeRow
from kmeans_lab.instructor.reports.uploads import RosterMapping


@dataclass(frozen=True)
class StudentEntry:
    """One row of the table."""

    row: GradeRow
    name: str
    feedback_url: str
    """Relative to the report. Empty if the student has no page."""
    incomplete_tasks: list[tuple[str, str]]
    """The title and the score of each task that is below its maximum, or has no score yet."""

    @property
    def status(self) -> str:
        is_pending = self.row.status == GradeStatus.GRADED and not self.row.is_final
        return "to mark" if is_pending else self.row.status

    @property
    def needs_attention(self) -> bool:
        return bool(self.row.warnings) and self.row.status != GradeStatus.MISSING

    @property
    def notes(self) -> list[str]:
        """The row's notes, except the one that `incomplete_tasks` replaces."""
        return [note for note in self.row.notes if not note.startswith(PENDING_NOTE_PREFIX)]


def build_student_entries(
    assignment: Assignment, rows: list[GradeRow], mappings: list[RosterMapping]
) -> list[StudentEntry]:
    """Return an entry for each row, with those that need attention first.

    Args:
        assignment: The assignment to report.
        rows: The rows of the grades file.
        mappings: The matches for each roster, which supply the names.
    """
    report_directory = get_report_path(assignment, ".html").parent
    entries = [
        StudentEntry(
            row,
            _get_name(row, mappings),
            _get_feedback_url(assignment, row, report_directory),
            _list_incomplete_tasks(assignment, row),
        )
        for row in rows
    ]
    return sorted(entries, key=lambda entry: not entry.needs_attention)


def _get_name(row: GradeRow, mappings: list[RosterMapping]) -> str:
    for mapping in mappings:
        if (match := mapping.matches.get(row.student)) and match.entries:
            return "; ".join(entry.name for entry in match.entries)
    names = "; ".join(fields[0] for fields in row.metadata.submitters) or row.metadata.name
    if row.status == GradeStatus.MISSING and row.name:
        return row.name
    return "" if names == row.student else names


def _get_feedback_url(assignment: Assignment, row: GradeRow, report_directory: Path) -> str:
    if row.score is None:
        return ""
    directory = assignment.get_directory("feedback", row.team or row.student)
    path = directory / f"{assignment.notebook_name}.html"
    relative_path = os.path.relpath(path, report_directory)
    return quote(os.fsencode(relative_path.replace(os.sep, "/"))) if path.exists() else ""


def _list_incomplete_tasks(assignment: Assignment, row: GradeRow) -> list[tuple[str, str]]:
    titles, points = derive_task_titles(assignment), assignment.points
    return [
        (titles[name], "not marked yet" if score is None else f"{score:g} / {points[name]:g}")
        for name, score in row.scores.items()
        if score is None or score < points[name]
    ]
