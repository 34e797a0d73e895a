"""The adapter for Moodle: Download all submissions, two roster formats, and feedback zips."""

import re
from collections import defaultdict
from dataclasses import replace

from kmeans_lab.instructor.lms.adapter import (
    FeedbackFiles,
    FeedbackItem,
    LmsAdapter,
    Roster,
    RosterFormat,
    Submission,
    SubmissionArchive,
)
from kmeans_lab.instructor.lms.files import SubmittedFile, remove_entry_prefix, sanitize_filename
from kmeans_lab.instructor.lms.metadata import SubmissionMetadata
from kmeans_lab.instructor.lms.roster_index import (
    TEAM_PATTERN,
    RosterEntry,
    RosterIndex,
    RosterMatch,
    is_same_name,
)
from kmeans_lab.instructor.lms.tables import Table

NAME = "moodle"

# The id is a participant's, valid for one assignment, or a group's. The default group has
# none. The file name follows if the archive has no directories.
ENTRY_PATTERN = re.compile(
    r"(?P<name>.*?)(?:_(?P<number>\d+))?_assignsubmission_(?:file|onlinetext)_?(?P<file>.*)"
)
# Under anonymous grading. A grader who may see identities also gets the name.
ANONYMOUS_PATTERN = re.compile(r"Participant(?: \d+)?(?: \((?P<name>.+)\))?")
NOTABLE_STATUS_PATTERN = re.compile(r"\b(draft|late)\b", re.IGNORECASE)


def find_submissions(archive: SubmissionArchive) -> list[Submission]:
    """Return one submission for each participant or group in `archive`."""
    files_by_submitter: dict[tuple[str, str], list[SubmittedFile]] = defaultdict(list)
    for entry, files in archive.entries.items():
        if match := ENTRY_PATTERN.fullmatch(entry):
            key = match["name"], match["number"] or ""
            files_by_submitter[key] += remove_entry_prefix(files, match["file"])
    return [
        Submission(_build_label(name, user_id), SubmissionMetadata(name, NAME, user_id), files)
        for (name, user_id), files in files_by_submitter.items()
    ]


def _build_label(name: str, user_id: str) -> str:
    return f"{name.lstrip('. ')}_{user_id}" if user_id else name


def get_full_name(metadata: SubmissionMetadata) -> str:
    """Return the participant's name in `metadata`, or "" under anonymous grading."""
    match = ANONYMOUS_PATTERN.fullmatch(metadata.name)
    return (match["name"] or "") if match else metadata.name


def parse_worksheet(table: Table, assignment: str, column_name: str | None) -> Roster:
    """Return the roster in a grading worksheet. See `RosterFormat.parse_roster`."""
    grade, identifier = (
        table.normalized_headings.index("grade"),
        table.normalized_headings.index("identifier"),
    )
    participants = [row for row in table.rows if re.search(r"\d", row[identifier])]
    max_grade_text = ""
    if participants and "maximum_grade" in table.normalized_headings:
        max_grade_text = participants[0][table.normalized_headings.index("maximum_grade")]
    max_score = table.parse_max_score(max_grade_text, grade, "Maximum Grade column")
    # Moodle requires the date columns on import. Stale comments would overwrite newer ones.
    selected = [
        i for i, name in enumerate(table.normalized_headings) if name != "feedback_comments"
    ]
    rows = [[row[i] for i in selected] for row in participants]
    return Roster(
        NAME, [table.headings[i] for i in selected], rows, selected.index(grade), max_score
    )


def parse_gradebook(table: Table, assignment: str, column_name: str | None) -> Roster:
    """Return the roster in a gradebook export. See `RosterFormat.parse_roster`."""
    column_names = ("first_name", "last_name", "surname", "email_address", "id_number", "section")
    selected = table.select_columns(
        column_names, table.find_grade_column(assignment, column_name), assignment
    )
    return Roster(
        "moodle-gradebook", selected.headings, selected.rows, len(selected.headings) - 1, None
    )


def parse_entry(row: dict[str, str], grade: str) -> RosterEntry:
    """Return the student in `row`. See `RosterFormat.parse_entry`."""
    first, last = row.get("first_name", ""), row.get("last_name") or row.get("surname", "")
    email, identifier = row.get("email_address", ""), row.get("identifier", "")
    name = row.get("full_name") or f"{first} {last}".strip() or identifier
    if match := ANONYMOUS_PATTERN.fullmatch(name):
        name = match["name"] or name
    user_id, status = re.sub(r"\D", "", identifier), row.get("status", "")
    return RosterEntry(
        name=name,
        user_id=user_id,
        aliases=(email, last + first, email.partition("@")[0], row.get("id_number", "")),
        team=row.get("group", ""),
        section=row.get("section", ""),
        account=email.casefold(),
        student_id=_build_label(name, user_id) if user_id else email,
        status_warning=status if NOTABLE_STATUS_PATTERN.search(status) else "",
    )


def match_submission(metadata: SubmissionMetadata, roster_index: RosterIndex) -> RosterMatch:
    """Match `metadata` to `roster_index` by team name, or by participant id and name."""
    if roster_index.kind != NAME:
        return roster_index.match_name(metadata.name)
    match = roster_index.match_team(metadata.name) or _match_participant(metadata, roster_index)
    if status := next(filter(None, (entry.status_warning for entry in match.entries)), ""):
        return replace(match, message=f"Its status in Moodle's worksheet is: {status}.")
    return match


def _match_participant(metadata: SubmissionMetadata, roster_index: RosterIndex) -> RosterMatch:
    match = roster_index.match_unique_entry(roster_index.entries_by_user_id[metadata.user_id])
    names = (metadata.name, *metadata.previous_names)
    for entry in match.entries:
        # An anonymous name confirms nothing, so the id must not be a group's.
        is_anonymous = any(map(ANONYMOUS_PATTERN.fullmatch, (metadata.name, entry.name)))
        if is_anonymous and not entry.team and not TEAM_PATTERN.search(metadata.name):
            continue
        # Older versions give each member of a team a directory named Team-Member.
        expected = (entry.name, f"{entry.team}-{entry.name}")
        actual = (*names, f"{metadata.name} {metadata.user_id}")
        if not any(is_same_name(name, other) for name in actual for other in expected):
            return RosterMatch(
                message=f"Participant {metadata.user_id} is {entry.name}, not {metadata.name}. "
                "Give this assignment's own worksheet, whose Group column names the members of a "
                "team."
            )
    return match


def build_feedback_files(items: list[FeedbackItem], roster_index: RosterIndex) -> FeedbackFiles:
    """Return a page under each submission's id and, for a team, under each member's id.

    Depending on its version, Moodle reads a team assignment's ids as group ids or as participant
    ids. An id that could reach a non-member under either reading is omitted.

    Args:
        items: The feedback for each submission.
        roster_index: The grading worksheet, which may be empty.
    """
    files = {}
    recipients: dict[str, set[RosterEntry]] = defaultdict(set)
    for item in items:
        recipients[item.metadata.user_id] |= set(item.match.entries if item.match else [])
    # A team without a submission has an unknown group id, which could equal any participant's.
    teams = {entry.team for entry in roster_index.entries} - {""}
    has_unknown_group_id = bool(
        teams - {entry.team for entries in recipients.values() for entry in entries}
    )
    for item in items:
        metadata, match = item.metadata, item.match
        if match and not match.entries:
            continue
        if not match and TEAM_PATTERN.search(metadata.name):
            item.add_warning("To return a team's feedback, give Moodle's worksheet with --roster.")
            continue
        members = match.entries if match else []
        names = {metadata.user_id: metadata.name}
        if match and match.is_team:
            names |= {member.user_id: member.name for member in members}
        for user_id, name in names.items():
            reached = recipients[user_id] | set(roster_index.entries_by_user_id[user_id])
            is_known = user_id == metadata.user_id or not has_unknown_group_id
            if user_id and is_known and reached <= set(members):
                directory = (
                    f"{sanitize_filename(name).replace('_', ' ')}_{user_id}_assignsubmission_file"
                )
                files[f"{directory}/{item.file_stem}.html"] = item.read_page
            else:
                item.add_warning(
                    f"The feedback zip has no page under the name {name}, since Moodle could give "
                    "it to someone else. Check in Moodle that it arrives."
                )
    return files


WORKSHEET = RosterFormat(
    NAME,
    [("identifier", "grade")],
    parse_worksheet,
    parse_entry,
    excluded_columns=("section",),
    is_course_wide=False,
)
GRADEBOOK = RosterFormat(
    "moodle-gradebook",
    [("first_name", "email_address")],
    parse_gradebook,
    parse_entry,
    excluded_columns=("section",),
)
ADAPTER = LmsAdapter(
    name=NAME,
    find_submissions=find_submissions,
    match_submission=match_submission,
    roster_formats=(WORKSHEET, GRADEBOOK),
    build_feedback_files=build_feedback_files,
    has_distinctive_names=True,
    has_stable_student_id=lambda metadata: False,
    get_full_name=get_full_name,
)
