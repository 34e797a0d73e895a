"""The adapter for Canvas: Download Submissions, the gradebook CSV, and Re-upload Submissions."""

import io
import math
import re
import statistics
import zipfile
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from functools import partial

from kmeans_lab.instructor.lms.adapter import (
    FeedbackFiles,
    FeedbackItem,
    LmsAdapter,
    Roster,
    RosterFormat,
    Submission,
    SubmissionArchive,
)
from kmeans_lab.instructor.lms.directory import EXTENSION_PATTERN, extract_student_name
from kmeans_lab.instructor.lms.files import SubmittedFile, has_notebook
from kmeans_lab.instructor.lms.metadata import SubmissionMetadata
from kmeans_lab.instructor.lms.roster_index import (
    TEAM_PATTERN,
    RosterEntry,
    RosterIndex,
    RosterMatch,
    is_same_name,
    normalize_name,
)
from kmeans_lab.instructor.lms.tables import Row, Table

NAME = "canvas"

# Entry names in an archive

ATTACHMENT_SUFFIX = r"(?:(?P<number>\d+)_|(?=(?:text|link)\.html$))(?P<file>.+)"
ANONYMOUS_PATTERN = re.compile(rf"(?P<late>LATE_)?(?P<name>anon_[A-Za-z0-9]+)_{ATTACHMENT_SUFFIX}")
QUIZ_PATTERN = re.compile(rf"(?P<name>.*?)(?P<user>\d+)_question_\d+_{ATTACHMENT_SUFFIX}")
NAMED_PATTERN = re.compile(
    r"(?!\D*_20\d\d_[0-3]?\d_[0-3]?\d\D)"  # A date, as in jo_2026_10_05, is not a user id.
    rf"(?P<name>.*?)(?P<late>_(?:LATE|late))?_(?P<user>\d+)_{ATTACHMENT_SUFFIX}"
)
# In group_2_201_901_blobs.ipynb, either the name ends in a number or the file's starts with one.
NUMBERED_GROUP_PATTERN = re.compile(rf"(?P<name>.*?_\d{{1,3}})_(?P<user>\d+)_{ATTACHMENT_SUFFIX}")


@dataclass(frozen=True)
class Attachment:
    """The fields of one archive entry's name."""

    entry: str
    name: str
    user_id: str
    """Empty while grading is anonymous."""
    is_late: bool
    number: int
    """The attachment id. Canvas assigns them in increasing order."""
    file: str
    is_uncertain: bool = False


def _parse_entry_name(
    entry: str,
    patterns: tuple[re.Pattern[str], ...] = (ANONYMOUS_PATTERN, QUIZ_PATTERN, NAMED_PATTERN),
) -> Attachment | None:
    for pattern in patterns:
        if match := pattern.fullmatch(entry):
            fields = match.groupdict()
            return Attachment(
                entry=entry,
                name=fields["name"],
                user_id=fields.get("user", ""),
                is_late=bool(fields.get("late")),
                number=int(fields["number"] or 0),
                file=fields["file"],
            )
    return None


def _resolve_numbered_groups(attachments: list[Attachment]) -> list[Attachment]:
    """Resolve names that parse as either a student or a numbered group, using the other names."""
    groups = {}
    for attachment in attachments:
        group = _parse_entry_name(attachment.entry, (NUMBERED_GROUP_PATTERN,))
        if group and group.name == f"{attachment.name}_{attachment.user_id}":
            groups[attachment] = group
    numbers = [math.log(item.number) for item in attachments if item.number and item not in groups]
    median_log_id = statistics.median(numbers) if numbers else None

    def is_group_attachment(attachment: Attachment) -> bool:
        if TEAM_PATTERN.search(attachment.name):
            return True
        if median_log_id is None:
            return any(
                item.name == attachment.name and item.user_id != attachment.user_id
                for item in groups
            )
        # The attachments of one assignment have ids of similar magnitude.
        as_group, as_student = (
            math.log(item.number or 1) for item in (groups[attachment], attachment)
        )
        return abs(as_group - median_log_id) < abs(as_student - median_log_id)

    resolved = {
        item: group if is_group_attachment(item) else replace(item, is_uncertain=True)
        for item, group in groups.items()
    }
    return [resolved.get(attachment, attachment) for attachment in attachments]


def _filter_consistent_attachments(
    attachments: list[Attachment], archive: SubmissionArchive
) -> list[Attachment]:
    """Drop names that match the pattern by accident, such as lab_4_1_ann and lab_4_1_bob.

    In a Canvas archive, a user id has one name and an attachment id has one file name. If most
    users follow that rule, one whose attachments differ in name and id was renamed between two
    archives.
    """
    names, files, names_by_number = defaultdict(set), defaultdict(set), defaultdict(set)
    for attachment in attachments:
        names[attachment.user_id or attachment.name].add(attachment.name)
        names_by_number[attachment.user_id, attachment.number].add(attachment.name)
    previous = [_parse_entry_name(metadata.entry) for metadata in archive.stored_metadata.values()]
    for attachment in attachments + [attachment for attachment in previous if attachment]:
        files[attachment.user_id or attachment.name, attachment.number].add(attachment.file)
    renamed = {user_id for user_id, values in names.items() if len(values) > 1}
    conflicting = {user_id for (user_id, _), values in names_by_number.items() if len(values) > 1}
    conflicting |= {
        user_id for (user_id, number), values in files.items() if number and len(values) > 1
    }
    plausible = [item for item in attachments if (item.user_id or item.name) not in conflicting]
    consistent = [item for item in plausible if item.user_id not in renamed]
    if len(consistent) <= len(attachments) / 2 or _is_shared_title(consistent, archive):
        return []
    return plausible


def _is_shared_title(attachments: list[Attachment], archive: SubmissionArchive) -> bool:
    """Return whether the name field is a shared title, as in lab_4_1_ann and lab_4_2_bob."""
    if len({attachment.name for attachment in attachments}) > 1:
        return False
    student_names = defaultdict(set)
    for attachment in attachments:
        if has_notebook(archive.entries[attachment.entry]):
            student_names[attachment.user_id].add(
                extract_student_name(_strip_version_suffix(attachment.file), archive.assignment)
            )
    return any(len(values - {""}) > 1 for values in student_names.values())


def _strip_version_suffix(file_name: str) -> str:
    """Remove the -1, -2, ... that Canvas appends to the name of a resubmitted file."""
    return re.sub(r"-\d+(?=\.\w+$)", "", file_name)


def find_submissions(archive: SubmissionArchive) -> list[Submission]:
    """Return one submission for each Canvas user in `archive`."""
    parsed = [
        _parse_entry_name(entry)
        for entry, files in archive.entries.items()
        if len(files[0].parts) == 1 or EXTENSION_PATTERN.search(entry)  # Canvas has no directories.
    ]
    attachments = _filter_consistent_attachments(
        _resolve_numbered_groups([attachment for attachment in parsed if attachment]), archive
    )
    claimed = {attachment.entry for attachment in attachments}
    unclaimed = [
        entry
        for entry, files in archive.entries.items()
        if entry not in claimed and has_notebook(files)
    ]
    by_user = defaultdict(list)
    for attachment in sorted(attachments, key=lambda attachment: attachment.number):
        by_user[attachment.user_id or attachment.name].append(attachment)
    is_outnumbered = len(unclaimed) >= len(by_user)
    # Once grades are posted, anonymous attachments are exported under the submitter's name.
    anonymous_students = {
        metadata.upload_number: student
        for student, metadata in archive.stored_metadata.items()
        if metadata.adapter_name == NAME and not metadata.user_id and metadata.upload_number
    }
    # Members of a group who are graded one by one share an attachment. So do ann_7_1 and bob_8_1.
    id_counts = Counter(attachment.number for attachment in attachments)
    return [
        _build_submission(
            user_attachments,
            archive,
            is_outnumbered or id_counts[user_attachments[-1].number] > 1,
            anonymous_students,
        )
        for user_attachments in by_user.values()
    ]


def _build_submission(
    attachments: list[Attachment],
    archive: SubmissionArchive,
    is_uncertain: bool,
    anonymous_students: dict[int, str],
) -> Submission:
    newest = attachments[-1]
    current = {_strip_version_suffix(attachment.file): attachment for attachment in attachments}
    files: list[SubmittedFile] = []
    previous_files: list[SubmittedFile] = []
    for attachment in attachments:
        original_name = _strip_version_suffix(attachment.file)
        # A module needs its original name to be importable.
        name = original_name if original_name.endswith(".py") else attachment.file
        renamed = [file.rename_root(name) for file in archive.entries[attachment.entry]]
        (files if current[original_name] is attachment else previous_files).extend(renamed)
    metadata = SubmissionMetadata(
        name=newest.name,
        adapter_name=NAME,
        user_id=newest.user_id,
        is_late=newest.is_late,
        upload_number=newest.number,
        previous_names=sorted({attachment.name for attachment in attachments} - {newest.name}),
        is_user_id_uncertain=is_uncertain or newest.is_uncertain,
    )
    label = f"{newest.name}_{newest.user_id}" if newest.user_id else newest.name
    return Submission(anonymous_students.get(newest.number, label), metadata, files, previous_files)


def is_on_time(metadata: SubmissionMetadata) -> bool:
    """Return whether the entry of `metadata` lacks LATE. Canvas never adds that to a quiz's."""
    return not metadata.is_late and not QUIZ_PATTERN.fullmatch(metadata.entry)


# The gradebook

TEAM_COLUMNS = ("group", "group_name")  # The instructor may add one to the export.
ALIAS_COLUMNS = ("sis_user_id", "sis_login_id")
NAME_COLUMNS = ("student", "lastname", "firstname")
TEST_STUDENT_NAMES = ("Student, Test", "Test Student")  # The account of Student View.
STORED_COLUMNS = (*NAME_COLUMNS, "id", *ALIAS_COLUMNS, "integration_id", "section", *TEAM_COLUMNS)


def parse_gradebook(table: Table, assignment: str, column_name: str | None) -> Roster:
    """Return the roster in a gradebook export. See `RosterFormat.parse_roster`."""
    column = table.find_grade_column(assignment, column_name)
    max_score = None
    if column is not None:
        max_score_cells = [
            row[column] for row in table.rows if "pointspossible" in map(normalize_name, row)
        ]
        max_score = table.parse_max_score(
            max_score_cells[0] if max_score_cells else "", column, "Points Possible row"
        )
    id_index = table.normalized_headings.index("id")
    # pandas saves ids as 11.0, since the Points Possible row has none.
    students = [
        [*row[:id_index], row[id_index].removesuffix(".0"), *row[id_index + 1 :]]
        for row in table.rows
        if row[id_index]
    ]
    selected = replace(table, rows=students).select_columns(STORED_COLUMNS, column, assignment)
    return Roster(NAME, selected.headings, selected.rows, len(selected.headings) - 1, max_score)


def parse_entry(row: dict[str, str], grade: str) -> RosterEntry:
    """Return the student in `row`. See `RosterFormat.parse_entry`."""
    name = row.get("student") or f"{row.get('lastname', '')}, {row.get('firstname', '')}"
    last, _, first = name.partition(",")
    ids = [row.get(column, "") for column in ALIAS_COLUMNS]
    return RosterEntry(
        name=name,
        user_id=row["id"],
        aliases=(first + last, *ids, ids[-1].partition("@")[0]),
        team=row.get("group") or row.get("group_name", ""),
        is_excused=grade.upper() in ("EX", "EXCUSED"),
        section=row.get("section", ""),
        account=f"{NAME}:{row['id']}",
        student_id=f"{normalize_name(name)}_{row['id']}",
        is_test_account=name in TEST_STUDENT_NAMES and not row.get("sis_user_id"),
    )


def build_header_rows(roster: Roster, max_score: float) -> list[Row]:
    """Return the headings of `roster`, and a Points Possible row with `max_score`."""
    return [roster.headings, ["Points Possible", *[""] * (len(roster.headings) - 2), max_score]]


def match_submission(metadata: SubmissionMetadata, roster_index: RosterIndex) -> RosterMatch:
    """Match `metadata` to `roster_index` by user id, and verify the student or group name."""
    if not metadata.user_id:
        return RosterMatch(
            message="Canvas hides whose work this is. Once it shows the names, download the "
            "submissions and grade again: the marks are kept."
        )
    if roster_index.kind != NAME:
        return roster_index.match_name(metadata.name)
    match = roster_index.match_unique_entry(roster_index.entries_by_user_id[metadata.user_id])
    names = (metadata.name, *metadata.previous_names)
    if not match.entries or any(is_same_name(name, match.entries[0].name) for name in names):
        return match
    # A group's submission has the group's name and the user id of one member.
    (member,) = match.entries
    team = roster_index.match_team(metadata.name)
    if team and member in team.entries:
        return team
    if (
        team
        or metadata.is_user_id_uncertain
        or set(roster_index.find_entries(metadata.name)) - {member}
    ):
        return RosterMatch(
            message=f"User {metadata.user_id} is {member.name}, not {metadata.name}."
        )
    return roster_index.match_group_by_single_member(member)


# Feedback


def build_feedback_files(items: list[FeedbackItem], roster_index: RosterIndex) -> FeedbackFiles:
    """Return a file of the submitted type, since Canvas shows it under the submitted name.

    Canvas parses the first two numbers between underscores, and copies a group's file to each
    member.

    Args:
        items: The feedback for each submission.
        roster_index: Unused, since the file names identify the recipients.
    """
    files: FeedbackFiles = {}
    for item in items:
        metadata = item.metadata
        if not metadata.entry or QUIZ_PATTERN.fullmatch(metadata.entry):
            # Canvas needs an attachment of its own, and imports no files for a quiz.
            item.add_warning("Canvas cannot import its feedback. Send the page in feedback/.")
            continue
        suffix = f"_{metadata.entry}".partition(f"_{metadata.user_id or metadata.name}_")[2]
        attachment_id = suffix.partition("_")[0] or metadata.upload_number
        prefix = (
            f"{metadata.name.replace('_', '')}_{metadata.user_id}"
            if metadata.user_id
            else metadata.name
        )
        name = f"{prefix}_{attachment_id}_{item.file_stem}"
        if metadata.entry.lower().endswith(".zip"):
            files[f"{name}.zip"] = partial(_build_page_zip, item)
        else:
            files[f"{name}.ipynb"] = item.build_notebook
    return files


def _build_page_zip(item: FeedbackItem) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(f"{item.file_stem}.html", item.read_page())
    return buffer.getvalue()


GRADEBOOK = RosterFormat(
    NAME,
    [("student", "id"), ("lastname", "id")],
    parse_gradebook,
    parse_entry,
    build_header_rows,
    TEAM_COLUMNS,
)
ADAPTER = LmsAdapter(
    name=NAME,
    find_submissions=find_submissions,
    match_submission=match_submission,
    roster_formats=(GRADEBOOK,),
    build_feedback_files=build_feedback_files,
    is_on_time=is_on_time,
    has_stable_student_id=lambda metadata: bool(metadata.user_id),
)
