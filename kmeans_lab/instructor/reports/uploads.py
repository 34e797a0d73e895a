"""Match grade rows to roster entries, and build the grade uploads."""

from collections import defaultdict
from dataclasses import dataclass, replace

from kmeans_lab.instructor.lms import ADAPTERS
from kmeans_lab.instructor.lms.adapter import Roster
from kmeans_lab.instructor.lms.roster_index import RosterEntry, RosterIndex, RosterMatch
from kmeans_lab.instructor.lms.rosters import build_upload, index_roster
from kmeans_lab.instructor.reports.rows import NO_SUBMISSION_MESSAGE, GradeRow
from kmeans_lab.instructor.review_flags import ReviewFlag

NOT_UPLOADED_MESSAGE = "It is not in the upload."
UNMATCHED_MESSAGE = "To settle it, give a --roster that lists the student."


@dataclass(frozen=True)
class RosterMapping:
    """The matches between a class's submissions and one roster."""

    roster: Roster
    roster_index: RosterIndex
    matches: dict[str, RosterMatch]
    """By student id."""
    ambiguous_entries: set[RosterEntry]
    """The entries that match more than one submission."""


def match_roster(roster: Roster, rows: list[GradeRow]) -> RosterMapping:
    """Match the submissions in `rows` to `roster`. Submissions that share an entry get none."""
    roster_index = index_roster(roster)
    matches = {row.student: _match_row(row, roster_index) for row in rows}
    students_by_entry = defaultdict(list)
    for student, match in matches.items():
        for entry in match.entries:
            students_by_entry[entry].append(student)
    ambiguous_entries = {
        entry for entry, students in students_by_entry.items() if len(students) > 1
    }
    for entry in ambiguous_entries:
        names = " and ".join(students_by_entry[entry])
        message = f"{names} all match {entry.name} on the {roster.kind} roster."
        matches |= dict.fromkeys(students_by_entry[entry], RosterMatch(message=message))
    return RosterMapping(roster, roster_index, matches, ambiguous_entries)


def _match_row(row: GradeRow, roster_index: RosterIndex) -> RosterMatch:
    metadata = replace(row.metadata, name=row.metadata.name or row.student)
    return ADAPTERS[metadata.adapter_name].match_submission(metadata, roster_index)


def add_match_warnings(rows: list[GradeRow], mappings: list[RosterMapping]) -> None:
    """Add match warnings to each row, and flag those that match no roster.

    Args:
        rows: The rows to update.
        mappings: The matches for each roster.
    """
    for row in rows:
        matches = [mapping.matches[row.student] for mapping in mappings]
        for match in matches:
            if not match.entries:
                row.warnings.append(f"{match.message} {NOT_UPLOADED_MESSAGE}")
            elif match.message:
                row.warnings.append(match.message)
            for entry in match.entries:
                if entry.is_excused:
                    row.notes.append(f"{entry.name} is excused, and stays so.")
        if matches and not any(match.entries for match in matches):
            row.add_review_flags(ReviewFlag(UNMATCHED_MESSAGE))


def build_grade_upload(
    mapping: RosterMapping, rows: list[GradeRow], max_score: float, provisional: bool
) -> bytes:
    """Return the CSV file to import into the LMS.

    Args:
        mapping: The matches for the roster to fill.
        rows: One row for each submission.
        max_score: The assignment's points.
        provisional: Whether to include scores that await manual grading or review.
    """
    scores = {
        entry: row.score
        for row in rows
        if row.score is not None and (provisional or row.is_final) and not row.is_unidentified
        for entry in mapping.matches[row.student].entries
        if not entry.is_excused
    }
    return build_upload(mapping.roster, mapping.roster_index, scores, max_score)


def build_member_rows(rows: list[GradeRow], mappings: list[RosterMapping]) -> list[GradeRow]:
    """Return a row for each member of a team, with the team's status and scores.

    Args:
        rows: One row for each submission.
        mappings: The matches for each roster.
    """
    members = []
    for row in rows:
        names = (
            [submitter[0] for submitter in row.metadata.submitters]
            if row.metadata.submitters[1:]
            else []
        )
        for mapping in mappings:
            if (match := mapping.matches[row.student]).is_team and not names:
                names = [entry.name for entry in match.entries]
        notes = [f"The work of the team {row.student}."]
        members += [
            GradeRow(name, row.status, row.score, row.scores, notes, team=row.student)
            for name in names
        ]
    return members


def build_missing_submission_rows(
    absent: list[GradeRow], mappings: list[RosterMapping]
) -> list[GradeRow]:
    """Return a row for each student without a submission, under their student id if any.

    Args:
        absent: The rows of students who are in the gradebook and have no submission.
        mappings: The matches for each roster.
    """
    missing, matched = [], set()
    for mapping in mappings:
        matches = mapping.matches.values()
        submitted_entries = mapping.ambiguous_entries.union(*(match.entries for match in matches))
        student_ids = {}
        for row in absent:
            if len(entries := _match_row(row, mapping.roster_index).entries) == 1:
                student_ids[entries[0]] = row.student
        matched |= set(student_ids.values())
        message = NO_SUBMISSION_MESSAGE
        if any(match.may_have_unknown_members or not match.entries for match in matches):
            message = "No submission bears this name. They may have a part in one that is flagged."
        for entry in mapping.roster_index.entries:
            if entry not in submitted_entries and not entry.is_test_account:
                row = GradeRow(student_ids.get(entry, entry.name), name=entry.name)
                if entry.is_excused:
                    row.notes.append("Excused.")
                else:
                    row.warnings.append(message)
                missing.append(row)
    return missing + [row for row in absent if row.student not in matched]
