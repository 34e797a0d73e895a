"""The adapter for Brightspace: downloaded submissions, the grades CSV, and Add Feedback Files."""

import re
from datetime import datetime

from kmeans_lab.errors import UserError
from kmeans_lab.instructor.lms.adapter import (
    FeedbackFiles,
    FeedbackItem,
    LmsAdapter,
    Roster,
    RosterFormat,
    Submission,
    SubmissionArchive,
)
from kmeans_lab.instructor.lms.attempts import Attempt, combine_attempts
from kmeans_lab.instructor.lms.files import remove_entry_prefix, sanitize_filename
from kmeans_lab.instructor.lms.metadata import SubmissionMetadata
from kmeans_lab.instructor.lms.roster_index import (
    TEAM_PATTERN,
    RosterEntry,
    RosterIndex,
    RosterMatch,
)
from kmeans_lab.instructor.lms.tables import Table
from kmeans_lab.instructor.lms.timestamps import parse_timestamp

NAME, SEPARATOR = "brightspace", " - "

# 123-456 - Jo Doe - Oct 5, 2026 145 PM. A username or a group's name may precede the name, and the
# file name follows if the archive has no directories.
ENTRY_PATTERN = re.compile(
    r"(?P<prefix>(?P<user>\d+)-\d+) - (?P<name>.+?) - "
    r"(?P<time>(?:(?! - ).)*\b20\d\d\b(?:(?! - ).)*)(?: - (?P<file>.+))?"
)
# A file name cannot contain the colon of 1:45 PM.
TIME_OF_DAY_PATTERN = re.compile(r"(?<=\s)(\d\d?)[:_]?(\d\d)(?=(\s*[AP]M)?$)", re.IGNORECASE)
GRADE_ITEM_PATTERN = re.compile(r"(?P<title>.*?)\s+Points Grade\s*(<.*>)?", re.IGNORECASE)
MAX_SCORE_PATTERN = re.compile(r"MaxPoints:\s*([^\s>]*)", re.IGNORECASE)
KEY_COLUMNS = ("orgdefinedid", "org_defined_id", "username")
# The import accepts none of these.
DETAIL_COLUMNS = ("last_name", "first_name", "email", "section", "sections", "group")


def find_submissions(archive: SubmissionArchive) -> list[Submission]:
    """Return one submission for each Brightspace user or group in `archive`."""
    return combine_attempts(
        [
            Attempt(
                f"{_select_display_name(match['name'])}_{match['user']}",
                SubmissionMetadata(match["name"], NAME, match["user"]),
                remove_entry_prefix(files, match["file"]),
                _parse_local_time(match["time"]),
            )
            for entry, files in archive.entries.items()
            if (match := ENTRY_PATTERN.fullmatch(entry))
        ]
    )


def _select_display_name(name: str) -> str:
    """Return the group's name or the student's, without a username."""
    parts = name.split(SEPARATOR)
    return (parts[0] if TEAM_PATTERN.search(parts[0]) else parts[-1]).strip(". ")


def _parse_local_time(text: str) -> datetime | None:
    """Return the time in an entry's name, or None if its format is unknown or ambiguous.

    >>> [str(_parse_local_time(text)) for text in ("Oct 5, 2026 145 PM", "05.10.2026 1345")]
    ['2026-10-05 13:45:00', 'None']
    """
    try:
        return parse_timestamp(TIME_OF_DAY_PATTERN.sub(r"\1:\2", text))
    except UserError:
        return None


def parse_gradebook(table: Table, assignment: str, column_name: str | None) -> Roster:
    """Return the roster in a grades export. See `RosterFormat.parse_roster`."""
    headings = set(table.normalized_headings)
    if not (headings & set(KEY_COLUMNS) and {"first_name", "last_name"} <= headings):
        raise UserError(
            f"{table.file_name} needs Username or OrgDefinedId, Last Name and First Name, since "
            "Brightspace's download identifies students by name. Export it again with them."
        )
    column = table.find_grade_column(assignment, column_name, GRADE_ITEM_PATTERN)
    max_score = None
    if column is not None:
        match = MAX_SCORE_PATTERN.search(table.headings[column])
        max_score = table.parse_max_score(match[1] if match else "", column, "MaxPoints")
    selected = table.select_columns(
        (*KEY_COLUMNS, *DETAIL_COLUMNS), column, f"{assignment} Points Grade"
    )
    return Roster(
        NAME,
        [*selected.headings, "End-of-Line Indicator"],
        [[*row, "#"] for row in selected.rows],
        len(selected.headings) - 1,
        max_score,
    )


def parse_entry(row: dict[str, str], grade: str) -> RosterEntry:
    """Return the student in `row`. See `RosterFormat.parse_entry`."""
    first, last, email = row["first_name"], row["last_name"], row.get("email", "")
    keys = [row.get(column, "").removeprefix("#") for column in reversed(KEY_COLUMNS)]
    key = next(filter(None, keys), "")
    return RosterEntry(
        name=f"{first} {last}".strip(),
        aliases=(*keys, email, last + first),
        team=row.get("group", ""),
        is_excused=grade.casefold() == "exempt",
        section=row.get("section") or row.get("sections", ""),
        account=key and f"{NAME}-key:{key.casefold()}",  # It is not the download's user id.
        student_id=key,
    )


def match_submission(metadata: SubmissionMetadata, roster_index: RosterIndex) -> RosterMatch:
    """Match `metadata` to `roster_index` by name, since no export contains the user id."""
    for name in (metadata.name, *metadata.previous_names):
        if (match := _match_name_parts(name.split(SEPARATOR), roster_index)).entries:
            return match
    return _match_name_parts(metadata.name.split(SEPARATOR), roster_index)


def _match_name_parts(parts: list[str], roster_index: RosterIndex) -> RosterMatch:
    if len(parts) == 1:
        return roster_index.match_name(parts[0])
    if team := roster_index.match_team(parts[0]):
        return team
    candidates = [set(entries) for part in parts if (entries := roster_index.find_entries(part))]
    match = roster_index.match_unique_entry(
        list(set.intersection(*candidates)) if candidates else []
    )
    if match.entries and not roster_index.find_entries(parts[0]) and TEAM_PATTERN.search(parts[0]):
        return roster_index.match_group_by_single_member(match.entries[0])
    return match


def build_feedback_files(items: list[FeedbackItem], roster_index: RosterIndex) -> FeedbackFiles:
    """Return each page in a directory whose name starts with the ids of the submission.

    Args:
        items: The feedback for each submission.
        roster_index: Unused, since the directory names identify the recipients.
    """
    files: FeedbackFiles = {}
    for item in items:
        if match := ENTRY_PATTERN.fullmatch(item.metadata.entry):
            directory = sanitize_filename(f"{match['prefix']}{SEPARATOR}{match['name']}")
            files[f"{directory}/{item.file_stem}.html"] = item.read_page
    return files


GRADEBOOK = RosterFormat(
    NAME,
    [("orgdefinedid",), ("end-of-line_indicator",)],
    parse_gradebook,
    parse_entry,
    excluded_columns=DETAIL_COLUMNS,
)
ADAPTER = LmsAdapter(
    name=NAME,
    find_submissions=find_submissions,
    match_submission=match_submission,
    roster_formats=(GRADEBOOK,),
    build_feedback_files=build_feedback_files,
    has_distinctive_names=True,
    ignored_entries=("index.html",),
)
