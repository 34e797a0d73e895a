"""Read and store the rosters that an LMS exports, and fill them with grades.

The course stores the latest export of each kind. An assignment stores the `Roster` that it was last
given, which records its grade column, and still serves it if a later export lacks that column.
"""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

from pydantic import Field

from kmeans_lab.datasets.grid import normalize_heading, read_grid
from kmeans_lab.errors import UserError
from kmeans_lab.instructor.course import storage
from kmeans_lab.instructor.course.assignment import Assignment
from kmeans_lab.instructor.course.model import Course
from kmeans_lab.instructor.json_files import read_json, write_json
from kmeans_lab.instructor.lms.adapter import Roster, RosterFormat
from kmeans_lab.instructor.lms.registry import ROSTER_FORMATS
from kmeans_lab.instructor.lms.roster_index import RosterEntry, RosterIndex, normalize_name
from kmeans_lab.instructor.lms.tables import Table, serialize_csv

RECORDS_DIRECTORY = "grades/.records"
EXPORTS_DIRECTORY = f"{RECORDS_DIRECTORY}/.rosters"  # No assignment's name starts with a dot.


@dataclass(frozen=True)
class RosterExport:
    """An exported file with all its columns. The aliases are the stored keys."""

    file_name: Annotated[str, Field(alias="file_name")]
    headings: Annotated[list[str], Field(alias="headings")]
    rows: Annotated[list[list[str]], Field(alias="rows")]
    roster: Annotated[Roster, Field(alias="roster")]
    """The result for the assignment with which it was given."""

    def select_column(self, assignment_name: str, column: str | None) -> Roster:
        """Return the roster for another assignment. See `RosterFormat.parse_roster`."""
        table = Table(self.file_name, self.headings, self.rows)
        return ROSTER_FORMATS[self.roster.kind].parse_roster(table, assignment_name, column)


def save_roster(
    assignment: Assignment, path: Path | None, column: str | None, encoding: str | None = None
) -> list[str]:
    """Store a roster for the course, or a column for `assignment`, and return messages to print.

    Call it before each report, since a message asks for a column that a stored roster lacks.

    Args:
        assignment: The assignment whose grades the roster receives.
        path: The exported file. With None, `column` refers to the course's stored roster.
        column: The heading or title of the grade column. By default, the assignment's name.
        encoding: The file's text encoding. By default it is detected.
    """
    course, messages = assignment.course, list[str]()
    if path is not None:
        table, roster_format, messages = _read_table(path, encoding)
        roster = roster_format.parse_roster(table, assignment.name, column)
        export = RosterExport(table.file_name, table.headings, table.rows, roster)
        _delete_guessed_rosters(course, roster.kind)
        write_json(course.root / EXPORTS_DIRECTORY / f"{roster.kind}.json", export)
    elif encoding:
        raise UserError("--encoding requires --roster.")
    elif column:
        roster = _select_stored_column(course, assignment.name, column)
    else:
        return _resolve_rosters(course, assignment.name)[1]
    write_json(storage.get_records_directory(assignment) / f"rosters/{roster.kind}.json", roster)
    return messages


def _has_guessed_column(course: Course, assignment_name: str, roster: Roster) -> bool:
    """Return whether version 0.2.0, which stored no export, may have taken another item's column.

    It accepted any heading that contains the assignment's name, such as "blobs quiz".
    """
    if (course.root / EXPORTS_DIRECTORY / f"{roster.kind}.json").exists():
        return False
    heading = roster.headings[roster.column]
    try:
        Table("", [heading], []).find_grade_column(assignment_name, None)
    except UserError:
        return normalize_name(assignment_name) in normalize_name(heading)
    return False


def _delete_guessed_rosters(course: Course, kind: str) -> None:
    """Call it before storing an export of this `kind`, which then serves those assignments."""
    for path in (course.root / RECORDS_DIRECTORY).glob(f"*/*/rosters/{kind}.json"):
        with suppress(UserError):
            if _has_guessed_column(course, path.parents[2].name, read_json(path, Roster)):
                path.unlink()


def _select_stored_column(course: Course, assignment_name: str, column: str) -> Roster:
    error = UserError("--column requires --roster, since the course has no gradebook export.")
    for kind, export in _load_exports(course).items():
        if ROSTER_FORMATS[kind].is_course_wide:
            try:
                return export.select_column(assignment_name, column)
            except UserError as column_error:
                error = column_error
    raise error


def load_rosters(assignment: Assignment) -> list[Roster]:
    """Return the rosters that have a grade column for `assignment`, at most one of each kind."""
    return _resolve_rosters(assignment.course, assignment.name)[0]


def load_roster_indexes(course: Course, assignment_name: str) -> list[RosterIndex]:
    """Return the students of each kind of roster, even one without a column for the assignment.

    Args:
        course: The course that stores the rosters.
        assignment_name: The assignment whose submissions are to be matched.
    """
    indexes = {
        roster.kind: index_roster(roster) for roster in _resolve_rosters(course, assignment_name)[0]
    }
    others = _load_assignment_rosters(course.root / RECORDS_DIRECTORY, "*/*") | {
        kind: export.roster for kind, export in _load_exports(course).items()
    }
    for kind in others.keys() - indexes.keys():
        indexes[kind] = index = index_roster(others[kind])
        if not ROSTER_FORMATS[kind].is_course_wide:
            entries = [replace(entry, user_id="", team="") for entry in index.entries]
            indexes[kind] = RosterIndex(f"{kind}-names", entries)
    return [indexes[kind] for kind in sorted(indexes)]


def _resolve_rosters(course: Course, assignment_name: str) -> tuple[list[Roster], list[str]]:
    """Return the assignment's rosters, and why any export of the course yields none."""
    rosters = _load_assignment_rosters(course.root / RECORDS_DIRECTORY / assignment_name, "*")
    messages = []
    for kind, roster in list(rosters.items()):
        if _has_guessed_column(course, assignment_name, roster):
            del rosters[kind]
            messages.append(
                f"No {kind} upload is written, since an earlier version may have guessed the "
                f"column {roster.headings[roster.column]!r}. Give --roster again."
            )
    for kind, export in _load_exports(course).items():
        if previous := rosters.get(kind):
            heading = previous.headings[previous.column]
            if ROSTER_FORMATS[kind].is_course_wide:
                with suppress(UserError):
                    # Without a maximum, the heading may be a proposal that the LMS has since added.
                    is_proposal = previous.max_score is None and heading not in export.headings
                    column = (
                        None if is_proposal and heading.startswith(assignment_name) else heading
                    )
                    rosters[kind] = export.select_column(assignment_name, column)
        elif not ROSTER_FORMATS[kind].is_course_wide:
            messages.append(
                f"No {kind} upload is written, since {export.file_name} is for another "
                f"assignment. Give that of {assignment_name} with --roster."
            )
        else:
            try:
                rosters[kind] = export.select_column(assignment_name, None)
            except UserError as error:
                messages.append(f"No {kind} upload is written. {error}")
    return [rosters[kind] for kind in sorted(rosters)], messages


def _load_exports(course: Course) -> dict[str, RosterExport]:
    paths = sorted((course.root / EXPORTS_DIRECTORY).glob("*.json"))
    return {path.stem: read_json(path, RosterExport) for path in paths}


def _load_assignment_rosters(directory: Path, pattern: str) -> dict[str, Roster]:
    paths = {path.stem: path for path in sorted(directory.glob(f"{pattern}/rosters/*.json"))}
    return {kind: read_json(path, Roster) for kind, path in paths.items()}


def read_roster(
    path: Path, assignment_name: str, column: str | None, encoding: str | None = None
) -> tuple[Roster, list[str]]:
    """Return the roster in an exported file, and messages for the instructor.

    Args:
        path: The exported text file or workbook.
        assignment_name: The default title of the grade column.
        column: The heading or title of the grade column.
        encoding: The file's text encoding. By default it is detected.
    """
    table, roster_format, messages = _read_table(path, encoding)
    return roster_format.parse_roster(table, assignment_name, column), messages


def _read_table(path: Path, encoding: str | None) -> tuple[Table, RosterFormat, list[str]]:
    grid = read_grid(path, encoding=encoding)
    messages = []
    if legacy_encoding := grid.attrs.get("legacy_encoding"):
        messages.append(
            f"{path.name} was decoded as {legacy_encoding}, a legacy encoding. If names look "
            "wrong, save it as CSV UTF-8 and give it again."
        )
    rows = [[cell.strip() for cell in row] for row in grid.to_numpy()]
    for index, row in enumerate(rows):
        table = Table(path.name, row, rows[index + 1 :])
        for roster_format in ROSTER_FORMATS.values():
            if any(
                set(required) <= set(table.normalized_headings)
                for required in roster_format.required_headings
            ):
                return table, roster_format, messages
    options = [
        " and ".join(roster_format.required_headings[0]).replace("_", " ")
        for roster_format in ROSTER_FORMATS.values()
    ]
    raise UserError(
        f"{path.name} is not a roster that Canvas, Moodle, Brightspace or Blackboard exported "
        f"in English: it needs the columns {', or '.join(options)}."
    )


def index_roster(roster: Roster) -> RosterIndex:
    """Return the entries of `roster`, indexed for lookup."""
    roster_format, headings = (
        ROSTER_FORMATS[roster.kind],
        list(map(normalize_heading, roster.headings)),
    )
    rows = [(dict(zip(headings, row, strict=True)), row[roster.column]) for row in roster.rows]
    entries = [roster_format.parse_entry(row, grade) for row, grade in rows]
    name_counts = Counter(normalize_name(entry.name) for entry in entries)
    for i, entry in enumerate(entries):
        if not entry.account:  # A name that is unique in the class identifies the person.
            name = normalize_name(entry.name)
            suffix = "" if name_counts[name] == 1 else f":{entry.user_id or i}"
            entries[i] = replace(entry, account=f"name:{name}{suffix}")
    return RosterIndex(roster.kind, entries)


def build_upload(
    roster: Roster, roster_index: RosterIndex, scores: dict[RosterEntry, float], max_score: float
) -> bytes:
    """Return the CSV file to upload. Entries without a score are omitted, and keep their grade.

    Args:
        roster: The roster to fill.
        roster_index: The result of `index_roster` for it.
        scores: The score of each entry.
        max_score: The assignment's points, from which scores are scaled to the LMS's maximum.
    """
    roster_format, lms_max_score = ROSTER_FORMATS[roster.kind], roster.max_score or max_score
    lines = roster_format.build_header_rows(roster, lms_max_score)
    for entry, row in zip(roster_index.entries, roster.rows, strict=True):
        if entry in scores:
            score = round(scores[entry] * lms_max_score / max_score, 2)
            lines.append([*row[: roster.column], score, *row[roster.column + 1 :]])
    column_indices = [
        i
        for i, name in enumerate(roster.headings)
        if normalize_heading(name) not in roster_format.excluded_columns
    ]
    return serialize_csv([line[i] for i in column_indices] for line in lines)
