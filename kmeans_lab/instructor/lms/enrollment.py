"""Decide which submissions and roster entries of a course belong to the same person.

An account is a string that identifies one person: an LMS's user id, or an e-mail address. A
submission has its own account, and those of the roster entries that it matches. Without a roster,
a submitter who has no stable id is identified by a full name that nobody else in the course has.
"""

from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass, field, replace

lazy from scipy.cluster.hierarchy import DisjointSet

from kmeans_lab.errors import UserError
from kmeans_lab.instructor.course.assignment import Assignment
from kmeans_lab.instructor.course.model import Course
from kmeans_lab.instructor.json_files import read_json
from kmeans_lab.instructor.lms.metadata import SubmissionMetadata
from kmeans_lab.instructor.lms.registry import ADAPTERS
from kmeans_lab.instructor.lms.roster_index import (
    TEAM_PATTERN,
    RosterEntry,
    RosterIndex,
    normalize_name,
)
from kmeans_lab.instructor.lms.rosters import RECORDS_DIRECTORY, load_roster_indexes


@dataclass(frozen=True, eq=False)
class Submitter:
    """The person or team behind one submission."""

    assignment: str
    student_id: str
    metadata: SubmissionMetadata
    account: str
    """Empty if the submission has no id that can be trusted."""
    entries: list[RosterEntry]
    is_team: bool
    name_key: str = ""
    """The normalized full name, if nothing else identifies the person in other assignments."""

    @property
    def accounts(self) -> set[str]:
        """The own account and, for one person, the accounts of the roster entries."""
        entries = [] if self.is_team else self.entries
        return {self.account, *(entry.account for entry in entries)} - {""}


@dataclass
class CourseStudent:
    """One person, with their submissions to all assignments."""

    student_id: str
    """The id of their first submission or, without any, one derived from the roster."""
    name: str
    """From a roster if one lists them. Otherwise as in a download, which may be a login."""
    student_ids: dict[str, str] = field(default_factory=dict)
    """By assignment name, the id under which their submission or their team's is stored."""
    entries: list[RosterEntry] = field(default_factory=list)
    submitters: list[Submitter] = field(default_factory=list)
    """Their individual submissions."""
    id_sources: set[str] = field(default_factory=set)
    """The adapters that would recognize this person in another assignment, by name."""

    def is_distinct_from(self, other: CourseStudent) -> bool:
        """Return whether `other` is certainly another person, and not this one under another id."""
        return bool(
            (self.entries and other.entries)
            or self.id_sources & other.id_sources
            or self.student_ids.keys() & other.student_ids.keys()
        )


@dataclass(frozen=True)
class Enrollment:
    """The stored submissions and rosters of a course, each by assignment name."""

    metadata: dict[str, dict[str, SubmissionMetadata]]
    """The inner keys are student ids."""
    roster_indexes: dict[str, list[RosterIndex]] = field(default_factory=dict)

    def identify_submitter(
        self, assignment: str, student_id: str, metadata: SubmissionMetadata
    ) -> Submitter:
        """Return the submitter of a stored or a new submission.

        Args:
            assignment: The assignment's name.
            student_id: The submission's id, or the label of a new one.
            metadata: The submission's origin.
        """
        metadata = replace(metadata, name=metadata.name or student_id)
        adapter, indexes = ADAPTERS[metadata.adapter_name], self.roster_indexes.get(assignment, [])
        matches = [adapter.match_submission(metadata, index) for index in indexes]
        is_person = any(match.entries and not match.may_have_unknown_members for match in matches)
        is_team = (
            any(match.is_team for match in matches)
            or len(metadata.submitters) > 1
            or bool(metadata.adapter_name and TEAM_PATTERN.search(metadata.name) and not is_person)
        )
        # An ordinary file name can resemble Canvas's, so the roster can contradict its user id.
        is_contradicted = not adapter.has_distinctive_names and any(
            index.kind == adapter.name and index.entries_by_user_id[metadata.user_id]
            for index, match in zip(indexes, matches, strict=True)
            if not match.entries
        )
        account = "" if is_contradicted else _get_account(assignment, metadata, is_team)
        entries = [entry for match in matches for entry in match.entries]
        name_key = "" if indexes or is_team else normalize_name(adapter.get_full_name(metadata))
        return Submitter(assignment, student_id, metadata, account, entries, is_team, name_key)

    def list_submitters(self) -> list[Submitter]:
        """Return the submitter of each stored submission."""
        return [
            self.identify_submitter(assignment, student_id, metadata)
            for assignment, records in self.metadata.items()
            for student_id, metadata in records.items()
        ]

    def list_students(self) -> list[CourseStudent]:
        """Return each person once, whether a submission, a team or a roster names them."""
        submitters = self.list_submitters()
        groups, shared_names = group_submitters(submitters), _find_shared_names(submitters)
        students, students_by_account = [], dict[str, CourseStudent]()
        for group in groups:
            student = _build_student(group)
            student.id_sources = {
                submitter.metadata.adapter_name
                for submitter in group
                if _is_recognizable(submitter, shared_names)
            }
            students.append(student)
            for submitter in group:
                students_by_account |= dict.fromkeys(submitter.accounts, student)

        def get_student(entry: RosterEntry) -> CourseStudent:
            if entry.account not in students_by_account:
                students.append(CourseStudent(entry.student_id or entry.name, entry.name))
                students_by_account[entry.account] = students[-1]
            return students_by_account[entry.account]

        for indexes in self.roster_indexes.values():
            for entry in (entry for index in indexes for entry in index.entries):
                if entry.account in students_by_account or not entry.is_test_account:
                    get_student(entry).entries.append(entry)
        for team in (submitter for submitter in submitters if submitter.is_team):
            members = team.entries or [
                RosterEntry(name, account=(email or number).casefold(), student_id=email or number)
                for name, number, email in team.metadata.submitters
                if email or number
            ]
            for member in members:
                get_student(member).student_ids.setdefault(team.assignment, team.student_id)
                get_student(member).id_sources.add(team.metadata.adapter_name)
            if not members:
                students.append(_build_student([team]))
        return sorted(students, key=lambda student: student.student_id.casefold())


def _get_account(assignment: str, metadata: SubmissionMetadata, is_team: bool) -> str:
    if metadata.is_user_id_uncertain:
        return ""
    if not metadata.user_id:
        return metadata.name.casefold() if "@" in metadata.name and not is_team else ""
    if is_team:
        return f"{metadata.adapter_name}-team:{assignment}:{metadata.user_id}"
    if ADAPTERS[metadata.adapter_name].has_stable_student_id(metadata):
        return f"{metadata.adapter_name}:{metadata.user_id}"
    return f"{metadata.adapter_name}:{assignment}:{metadata.user_id}"


def group_submitters(submitters: list[Submitter]) -> list[list[Submitter]]:
    """Return the individuals among `submitters`, in one list for each person.

    A shared account, student id or name key links two submissions, unless they could be two
    people's.
    """
    individuals = [submitter for submitter in submitters if not submitter.is_team]
    groups = DisjointSet(individuals)
    by_account, by_student_id, by_name = defaultdict(list), defaultdict(list), defaultdict(list)
    shared_names = _find_shared_names(individuals)
    for submitter in individuals:
        # A student id may have been assigned by name, before a second person had that name.
        if submitter.name_key not in shared_names:
            by_student_id[submitter.student_id].append(submitter)
            if submitter.name_key:
                by_name[submitter.name_key].append(submitter)
        for account in submitter.accounts:
            by_account[account].append(submitter)
    for linked in (*by_account.values(), *by_student_id.values(), *by_name.values()):
        counts = Counter(submitter.assignment for submitter in linked)
        candidates = [submitter for submitter in linked if counts[submitter.assignment] == 1]
        for other in candidates[1:]:
            if not _has_submitter_conflict(groups.subset(candidates[0]) | groups.subset(other)):
                groups.merge(candidates[0], other)
    by_root = defaultdict(list)
    for submitter in individuals:
        by_root[groups[submitter]].append(submitter)
    return list(by_root.values())


def _find_shared_names(submitters: list[Submitter]) -> set[str]:
    """Return the name keys that several of `submitters` have in one assignment."""
    counts = Counter((item.assignment, item.name_key) for item in submitters if item.name_key)
    return {name for (_, name), count in counts.items() if count > 1}


def _is_recognizable(submitter: Submitter, shared_names: set[str]) -> bool:
    """Return whether the adapter of `submitter` would recognize them in another assignment."""
    if submitter.name_key:
        return submitter.name_key not in shared_names
    return ADAPTERS[submitter.metadata.adapter_name].has_stable_student_id(submitter.metadata)


def _has_submitter_conflict(submitters: set[Submitter]) -> bool:
    """Return whether `submitters` have two submissions to one assignment, or two ids in one LMS."""
    user_ids = {
        (submitter.metadata.adapter_name, submitter.metadata.user_id)
        for submitter in submitters
        if submitter.metadata.user_id
        and ADAPTERS[submitter.metadata.adapter_name].has_stable_student_id(submitter.metadata)
    }
    roster_accounts = [{entry.account for entry in item.entries} for item in submitters]
    return (
        len({submitter.assignment for submitter in submitters}) < len(submitters)
        or len(dict(user_ids)) < len(user_ids)
        or any(a and b and not a & b for a in roster_accounts for b in roster_accounts)
    )


def _build_student(submitters: list[Submitter]) -> CourseStudent:
    names = [entry.name for submitter in submitters for entry in submitter.entries]
    names += [fields[0] for submitter in submitters for fields in submitter.metadata.submitters]
    return CourseStudent(
        submitters[0].student_id,
        next(filter(None, names), submitters[-1].metadata.name),
        {submitter.assignment: submitter.student_id for submitter in submitters},
        submitters=submitters,
    )


def load_enrollment(course: Course) -> Enrollment:
    """Return the submissions' metadata and the rosters of each assignment of `course`."""
    names = course.list_assignments()
    return Enrollment(
        {name: _load_metadata(course, name) for name in names},
        {name: load_roster_indexes(course, name) for name in names},
    )


def _load_metadata(course: Course, assignment: str) -> dict[str, SubmissionMetadata]:
    """A submission that nbgrader collected has no record, and gets the defaults."""
    records = {student: SubmissionMetadata() for student in course.list_students(assignment)}
    directory = course.root / RECORDS_DIRECTORY / assignment
    for path in sorted(directory.glob(f"*/{SubmissionMetadata.DIRECTORY}/*.json")):
        if path.stem in records:
            with suppress(UserError):  # The report flags a damaged record.
                records[path.stem] = read_json(path, SubmissionMetadata)
    return records


def list_course_students(course: Course) -> list[CourseStudent]:
    """Return each student of `course` once, sorted by id.

    A team's submission counts for each member. A team without known members is one student.
    """
    return load_enrollment(course).list_students()


def get_sections(assignment: Assignment) -> dict[str, str]:
    """Return the roster's section for each student id with a submission to `assignment`.

    A team is in its first member's section. A student without a known section is omitted.
    """
    course, name = assignment.course, assignment.name
    enrollment = Enrollment(
        {name: _load_metadata(course, name)}, {name: load_roster_indexes(course, name)}
    )
    return {
        submitter.student_id: sections[0]
        for submitter in enrollment.list_submitters()
        if (sections := [entry.section for entry in submitter.entries if entry.section])
    }
