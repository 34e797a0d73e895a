"""The interface that each LMS adapter implements, and the types that it exchanges."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Annotated

from pydantic import Field

from kmeans_lab.instructor.lms.files import SubmittedFile
from kmeans_lab.instructor.lms.metadata import SubmissionMetadata
from kmeans_lab.instructor.lms.roster_index import RosterEntry, RosterIndex, RosterMatch
from kmeans_lab.instructor.lms.tables import Row, Table

type FeedbackFiles = dict[str, Callable[[], bytes]]
"""Maps each path in a feedback zip to a function that returns its content."""


@dataclass(frozen=True)
class SubmissionArchive:
    """The files of a class, from a zip or a directory."""

    entries: dict[str, list[SubmittedFile]]
    """The files, grouped by the first component of their paths."""
    assignment: str
    other_assignments: list[str]
    stored_metadata: dict[str, SubmissionMetadata]
    """The metadata of previously collected submissions, by student id."""


@dataclass(frozen=True)
class Submission:
    """The files of one student or team in an archive."""

    label: str
    """The text from which the student id is derived."""
    metadata: SubmissionMetadata
    files: list[SubmittedFile]
    """Paths are as the submitter named them, without the LMS's prefix."""
    previous_files: list[SubmittedFile] = field(default_factory=list)
    """Files that a later upload replaced."""
    submitted_at: datetime | None = None
    """In UTC. None if the LMS does not record it."""


@dataclass(frozen=True)
class Roster:
    """The part of an LMS export that an upload needs. The aliases are the stored keys."""

    kind: Annotated[str, Field(alias="kind")]
    """The `kind` of its `RosterFormat`."""
    headings: Annotated[list[str], Field(alias="headings")]
    rows: Annotated[list[list[str]], Field(alias="rows")]
    column: Annotated[int, Field(alias="column")]
    """The index of the grade column."""
    max_score: Annotated[float | None, Field(alias="out_of")]
    """The maximum score in the LMS, or None if the export does not state it."""


@dataclass(frozen=True)
class RosterFormat:
    """A roster layout that an LMS exports, and imports again with grades."""

    kind: str
    required_headings: list[tuple[str, ...]]
    """A table has this format if its normalized headings include one of these sets."""
    parse_roster: Callable[[Table, str, str | None], Roster]
    """Takes the table, the assignment's name and the value of --column."""
    parse_entry: Callable[[dict[str, str], str], RosterEntry]
    """Takes one row, keyed by normalized heading, and its current grade."""
    build_header_rows: Callable[[Roster, float], list[Row]] = lambda roster, _: [roster.headings]
    """Takes the roster and the maximum score, and returns the first rows of an upload."""
    excluded_columns: tuple[str, ...] = ()
    """The normalized headings of columns that are stored but omitted from uploads."""
    is_course_wide: bool = True
    """False if the export's ids and teams are valid for only one assignment."""


@dataclass(frozen=True)
class FeedbackItem:
    """The feedback for one submission."""

    metadata: SubmissionMetadata
    match: RosterMatch | None
    """The submission's entries in this LMS's roster. None if there is no such roster."""
    file_stem: str
    read_page: Callable[[], bytes]
    build_notebook: Callable[[], bytes]
    add_warning: Callable[[str], None]
    """Reports a message about this submission to the instructor."""


@dataclass(frozen=True, kw_only=True)
class LmsAdapter:
    """Everything that is specific to one LMS."""

    name: str
    """Courses store it, so it must never change."""
    find_submissions: Callable[[SubmissionArchive], list[Submission]]
    """Returns the submissions among the entries that follow this LMS's naming scheme."""
    match_submission: Callable[[SubmissionMetadata, RosterIndex], RosterMatch]
    """Returns a submission's entries in a roster, which may come from another LMS."""
    roster_formats: tuple[RosterFormat, ...] = ()
    build_feedback_files: Callable[[list[FeedbackItem], RosterIndex], FeedbackFiles] | None = None
    """Returns the files of the feedback zip. None if the LMS imports no feedback."""
    has_distinctive_names: bool = False
    """Whether a student's own file name cannot match the naming scheme by accident."""
    is_on_time: Callable[[SubmissionMetadata], bool] = lambda metadata: False
    """Returns whether the archive states that a submission is on time, although it has no times."""
    ignored_entries: tuple[str, ...] = ()
    """The files that the LMS adds to an archive, which are nobody's submission."""
    has_stable_student_id: Callable[[SubmissionMetadata], bool] = lambda metadata: True
    """Returns whether the submitter has the same student id in every assignment."""
    get_full_name: Callable[[SubmissionMetadata], str] = lambda metadata: ""
    """Returns the name that identifies a submitter who has no stable id, or "" if it is hidden."""
