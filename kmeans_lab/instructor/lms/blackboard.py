"""The adapter for Blackboard: Assignment File Download, and the Grade Center's Work Offline."""

import re
from contextlib import suppress
from datetime import datetime

from kmeans_lab.errors import UserError
from kmeans_lab.instructor.lms.adapter import (
    LmsAdapter,
    Roster,
    RosterFormat,
    Submission,
    SubmissionArchive,
)
from kmeans_lab.instructor.lms.attempts import Attempt, combine_attempts
from kmeans_lab.instructor.lms.files import SubmittedFile, remove_entry_prefix
from kmeans_lab.instructor.lms.metadata import SubmissionMetadata
from kmeans_lab.instructor.lms.roster_index import RosterEntry, RosterIndex, RosterMatch
from kmeans_lab.instructor.lms.tables import Table

NAME = "blackboard"

# The stem is <item>_<username>, and both may contain underscores. The entry without a file name is
# the attempt's receipt, whose first line is "Name: Jo Doe (jd1)", or a group's name.
ENTRY_PATTERN = re.compile(
    r"(?P<stem>.+?_.+?)_attempt_(?P<time>\d{4}(?:-\d\d){5})(?:_(?P<file>.+)|\.txt)"
)
RECEIPT_PATTERN = re.compile(r"[^:\n]*: *(?P<name>.*?)(?: *\((?P<user>[^()\n]+)\))?\s*$", re.M)
GRADE_ITEM_PATTERN = re.compile(
    r"(?P<title>.*?)\s*\[Total Pts: *(?P<max_score>[^\]]*?)(?: Score)?\]\s*(\|\s*\d+)?", re.I
)
EXCLUDED_COLUMNS = ("child_course_id", "section", "group")
STORED_COLUMNS = ("last_name", "first_name", "username", "student_id", *EXCLUDED_COLUMNS)


def find_submissions(archive: SubmissionArchive) -> list[Submission]:
    """Return one submission for each Blackboard user or group in `archive`."""
    matches = [match for entry in archive.entries if (match := ENTRY_PATTERN.fullmatch(entry))]
    submitters = {
        match["stem"]: submitter
        for match in matches
        if not match["file"]
        and (submitter := _read_receipt(archive.entries[match.string][0], match["stem"]))
    }
    item_prefixes = {
        stem[: -len(submitter.user_id or submitter.name)] for stem, submitter in submitters.items()
    }
    attempts = []
    for match in matches:
        metadata = submitters.get(match["stem"]) or _parse_stem(match["stem"], item_prefixes)
        files = remove_entry_prefix(archive.entries[match.string], match["file"] or "receipt.txt")
        label = metadata.user_id or metadata.name
        attempts.append(Attempt(label, metadata, files, _parse_local_time(match["time"])))
    return combine_attempts(attempts)


def _read_receipt(file: SubmittedFile, stem: str) -> SubmissionMetadata | None:
    """Return the submitter that `file` names, or None if that is not the end of `stem`."""
    with suppress(UserError):
        match = RECEIPT_PATTERN.match(file.read()[:1000].decode("utf-8-sig", errors="replace"))
        if match and stem.endswith(f"_{match['user'] or match['name']}"):
            return SubmissionMetadata(match["name"], NAME, match["user"] or "")
    return None


def _parse_stem(stem: str, item_prefixes: set[str]) -> SubmissionMetadata:
    """Without a known prefix, assume the shortest item title, so that no two usernames merge."""
    prefixes = [prefix for prefix in item_prefixes if stem.startswith(prefix) and stem != prefix]
    username = stem.removeprefix(min(prefixes, key=len)) if prefixes else stem.partition("_")[2]
    return SubmissionMetadata(username, NAME, username)


def _parse_local_time(text: str) -> datetime | None:
    try:
        return datetime.strptime(text, "%Y-%m-%d-%H-%M-%S")
    except ValueError:
        return None


def parse_gradebook(table: Table, assignment: str, column_name: str | None) -> Roster:
    """Return the roster in a Grade Center download. See `RosterFormat.parse_roster`."""
    column = table.find_grade_column(assignment, column_name, GRADE_ITEM_PATTERN)
    if column is None:  # An upload would create a text column without points.
        raise UserError(
            f"{table.file_name} has no grade column. Download it from Blackboard again, with the "
            f"column for {assignment}."
        )
    match = GRADE_ITEM_PATTERN.fullmatch(table.headings[column])
    max_score = table.parse_max_score(
        match["max_score"] if match else "", column, "Total Pts, which must be shown as a Score,"
    )
    selected = table.select_columns(STORED_COLUMNS, column, assignment)
    return Roster(NAME, selected.headings, selected.rows, len(selected.headings) - 1, max_score)


def parse_entry(row: dict[str, str], grade: str) -> RosterEntry:
    """Return the student in `row`. See `RosterFormat.parse_entry`."""
    first, last, username = row.get("first_name", ""), row["last_name"], row["username"]
    return RosterEntry(
        name=f"{first} {last}".strip(),
        user_id=username,
        aliases=(last + first, row.get("student_id", "")),
        team=row.get("group", ""),
        is_excused=grade.casefold() == "exempt",
        section=row.get("section") or row.get("child_course_id", ""),
        account=f"{NAME}:{username}",
        student_id=username,
    )


def match_submission(metadata: SubmissionMetadata, roster_index: RosterIndex) -> RosterMatch:
    """Match `metadata` to `roster_index` by username, or a group by its name."""
    if not metadata.user_id:
        return roster_index.match_name(metadata.name)
    if roster_index.kind == NAME:
        return roster_index.match_unique_entry(roster_index.entries_by_user_id[metadata.user_id])
    return roster_index.match_unique_entry(
        roster_index.find_entries(metadata.user_id) or roster_index.find_entries(metadata.name)
    )


GRADEBOOK = RosterFormat(
    NAME,
    [("last_name", "username")],
    parse_gradebook,
    parse_entry,
    excluded_columns=EXCLUDED_COLUMNS,
)
ADAPTER = LmsAdapter(
    name=NAME,
    find_submissions=find_submissions,
    match_submission=match_submission,
    roster_formats=(GRADEBOOK,),
    has_distinctive_names=True,
    has_stable_student_id=lambda metadata: bool(metadata.user_id),
)
