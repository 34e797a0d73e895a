"""Choose the student id under which a submission is stored."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from contextlib import suppress

from kmeans_lab.errors import UserError
from kmeans_lab.instructor.checksums import compute_checksum
from kmeans_lab.instructor.lms.adapter import Submission
from kmeans_lab.instructor.lms.enrollment import (
    CourseStudent,
    Enrollment,
    Submitter,
    group_submitters,
)
from kmeans_lab.instructor.lms.files import sanitize_filename
from kmeans_lab.instructor.lms.metadata import SubmissionMetadata
from kmeans_lab.instructor.lms.registry import ADAPTERS
from kmeans_lab.instructor.lms.roster_index import normalize_name

type NewSubmissions = dict[Submitter, Submission]


def assign_student_ids(
    submissions: list[Submission], enrollment: Enrollment, assignment: str
) -> dict[str, Submission]:
    """Return `submissions` by student id. A submitter whom the course knows keeps their id.

    Args:
        submissions: The submissions in one archive.
        enrollment: The course's stored submissions and rosters.
        assignment: The name of the assignment that is being collected.
    """
    pending = {
        enrollment.identify_submitter(assignment, item.label, item.metadata): item
        for item in submissions
    }
    stored = enrollment.list_submitters()
    previous = [submitter for submitter in stored if submitter.assignment == assignment]
    others = [submitter for submitter in stored if submitter.assignment != assignment]
    result: dict[str, Submission] = {}

    def assign_ids(student_ids: dict[Submitter, str]) -> None:
        counts = Counter(student_ids.values())
        for submitter, student_id in student_ids.items():
            if counts[student_id] == 1 and student_id not in result:
                result[student_id] = pending.pop(submitter)

    assign_ids(_match_student_by_origin(pending, previous))
    assign_ids(_match_student_by_account(pending, previous))
    assign_ids(_match_student_by_entry(pending, previous))
    assign_ids(_match_student_across_assignments(pending, previous, others))
    labels = Counter(submission.label.casefold() for submission in submissions)
    stored_metadata = enrollment.metadata.get(assignment, {})
    claimed = {student_id.casefold() for student_id in (*stored_metadata, *result)}
    for submission in pending.values():
        student_id = label = submission.label
        if label in stored_metadata:
            is_available = not _has_other_user_id(submission.metadata, stored_metadata[label])
        else:
            is_available = label.casefold() not in claimed
        is_valid = label and sanitize_filename(label) == label
        if not (is_valid and is_available and labels[label.casefold()] == 1):
            # SHA-1, not checksums.py: the suffix is part of student ids that courses have stored.
            suffix = hashlib.sha1(label.encode()).hexdigest()[:6]
            student_id = f"{sanitize_filename(label)}_{suffix}"
        while student_id in result:
            student_id += "_"
        result[student_id] = submission
    return result


def _has_other_user_id(first: SubmissionMetadata, second: SubmissionMetadata) -> bool:
    return (
        first.adapter_name == second.adapter_name
        and len({first.user_id, second.user_id} - {""}) == 2
    )


def _match_submission_by_keys(
    new_keys: dict[Submitter, Iterable[Hashable]],
    previous: list[Submitter],
    get_keys: Callable[[Submitter], Iterable[Hashable]],
) -> dict[Submitter, Submitter]:
    """Pair each submitter in `new_keys` with the only one in `previous` that shares a key."""
    by_key = defaultdict(set)
    for submitter in previous:
        for key in filter(None, get_keys(submitter)):
            by_key[key].add(submitter)
    candidates = {
        submitter: {other for key in keys for other in by_key[key]}
        for submitter, keys in new_keys.items()
    }
    return {submitter: found.pop() for submitter, found in candidates.items() if len(found) == 1}


def _match_student_by_origin(
    pending: NewSubmissions, previous: list[Submitter]
) -> dict[Submitter, str]:
    """Match the submissions whose LMS, user id and name are unchanged."""

    def get_keys(submitter: Submitter) -> list[Hashable]:
        return [
            (submitter.metadata.adapter_name, submitter.metadata.user_id, submitter.metadata.name)
        ]

    pairs = _match_submission_by_keys({new: get_keys(new) for new in pending}, previous, get_keys)
    return {new: old.student_id for new, old in pairs.items()}


def _match_student_by_account(
    pending: NewSubmissions, previous: list[Submitter]
) -> dict[Submitter, str]:
    """Match a changed or revealed name, and a student whom --student took from the roster."""
    pairs = _match_submission_by_keys(
        {new: new.accounts for new in pending},
        previous,
        lambda old: old.accounts if old.metadata.is_manual else [old.account],
    )
    return {
        new: old.student_id
        for new, old in pairs.items()
        if (new.account == old.account or (old.metadata.is_manual and new.metadata.adapter_name))
        and not _has_other_user_id(new.metadata, old.metadata)
        and not _is_upload_number_reused(pending[new], old.metadata)
    }


def _is_upload_number_reused(submission: Submission, stored: SubmissionMetadata) -> bool:
    """Detect names such as ann_4_1_blobs and bob_4_1_blobs. A real upload never changes."""
    metadata = submission.metadata
    if ADAPTERS[metadata.adapter_name].has_distinctive_names or not stored.notebook_checksums:
        return False
    if not metadata.upload_number or metadata.upload_number != stored.upload_number:
        return False
    for file in submission.files:
        with suppress(UserError):
            if compute_checksum(file.read()) in stored.notebook_checksums:
                return False
    return True


def _match_student_by_entry(
    pending: NewSubmissions, previous: list[Submitter]
) -> dict[Submitter, str]:
    """Match an entry that was collected as a plain name, before its LMS had an adapter."""
    pairs = _match_submission_by_keys(
        {
            new: [file.entry for file in submission.files]
            for new, submission in pending.items()
            if ADAPTERS[new.metadata.adapter_name].has_distinctive_names
        },
        previous,
        lambda old: [] if old.metadata.adapter_name else [old.metadata.entry],
    )
    return {new: old.student_id for new, old in pairs.items()}


def _match_student_across_assignments(
    pending: NewSubmissions, previous: list[Submitter], others: list[Submitter]
) -> dict[Submitter, str]:
    """Give a first submission to this assignment the id that its submitter has in another."""
    stored_ids = {submitter.student_id for submitter in previous}
    new = [submitter for submitter in pending if submitter.student_id not in stored_ids]
    id_counts = Counter(item.student_id.casefold() for item in (*previous, *pending))
    student_ids = {}
    for group in group_submitters([*others, *previous, *new]):
        *known_ids, label = (submitter.student_id for submitter in group)
        if group[-1] in pending and known_ids and label not in known_ids:
            # The id must be free, apart from this submission's own label in another letter case.
            known_id = known_ids[0].casefold()
            if id_counts[known_id] == (known_id == label.casefold()):
                student_ids[group[-1]] = known_ids[0]
    return student_ids


def resolve_student(
    query: str, enrollment: Enrollment, assignment: str
) -> tuple[str, SubmissionMetadata]:
    """Return the student id that `query` identifies, and the metadata for their submission.

    Args:
        query: The value of --student: a student id, or a name, login, number or e-mail address.
            In a course without a roster, an unknown value is the id of a new student.
        enrollment: The course's stored submissions and rosters.
        assignment: The name of the assignment that is being collected.

    Raises:
        UserError: If `query` identifies several students, or none of a roster's.
    """
    query, stored = query.strip(), enrollment.metadata[assignment]
    if query in stored:
        return query, stored[query]
    students = enrollment.list_students()
    entries = {
        entry
        for index in enrollment.roster_indexes[assignment]
        for entry in index.find_entries(query)
    }
    candidates = [
        student for student in students if query in {item.student_id for item in student.submitters}
    ] or [
        student
        for student in students
        if not entries.isdisjoint(student.entries)
        or normalize_name(query) in _list_identifiers(student, assignment)
    ]
    if len(candidates) > 1:
        raise UserError(
            f"--student {query!r} matches {_format_students(candidates)}. Give one of these ids."
        )
    if not candidates:
        _validate_new_student_id(query, students, bool(enrollment.roster_indexes[assignment]))
        return query, SubmissionMetadata(query)
    (student,) = candidates
    if student_id := student.student_ids.get(assignment):
        if all(submitter.assignment != assignment for submitter in student.submitters):
            raise UserError(
                f"--student {query!r} is a member of the team {student_id!r}. To replace the "
                "team's submission, give that id."
            )
        return student_id, stored[student_id]
    student_id = sanitize_filename(student.student_id)
    while student_id.casefold() in map(str.casefold, stored):
        student_id += "_"
    return student_id, _build_metadata(student, enrollment, assignment)


def _list_identifiers(student: CourseStudent, assignment: str) -> set[str]:
    identifiers = [student.student_id, student.name]
    for submitter in student.submitters:
        metadata = submitter.metadata
        identifiers += [submitter.student_id, metadata.name, *metadata.previous_names]
        identifiers += [value for fields in metadata.submitters for value in fields]
        if submitter.assignment == assignment or ADAPTERS[
            metadata.adapter_name
        ].has_stable_student_id(metadata):
            identifiers.append(metadata.user_id)
    return set(map(normalize_name, identifiers)) - {""}


def _format_students(students: list[CourseStudent]) -> str:
    return " and ".join(f"{student.student_id!r} ({student.name})" for student in students)


def _validate_new_student_id(query: str, students: list[CourseStudent], has_roster: bool) -> None:
    if query == "ID":
        raise UserError(f"--student must be the student's id, got the placeholder {query!r}.")
    # Canvas writes Jo Doe as doejo.
    reordered = normalize_name("".join(reversed(query.split())))
    if similar := [student for student in students if normalize_name(student.name) == reordered]:
        raise UserError(f"--student {query!r} may be {_format_students(similar)}. Give the id.")
    if has_roster:
        raise UserError(
            f"--student {query!r} matches no student and no roster entry. Give an id from the "
            "grades file, or a --roster that lists the student."
        )
    if not query or sanitize_filename(query) != query:
        raise UserError(f"--student {query!r} is not a known student, or a valid directory name.")


def _build_metadata(
    student: CourseStudent, enrollment: Enrollment, assignment: str
) -> SubmissionMetadata:
    """Return metadata that matches the roster entry or the account of `student`."""
    for index in enrollment.roster_indexes[assignment]:
        for entry in set(student.entries).intersection(index.entries):
            if entry.user_id:
                return SubmissionMetadata(entry.name, index.kind, entry.user_id)
            for name in (*entry.aliases, entry.name):
                if index.find_entries(name) == [entry]:
                    return SubmissionMetadata(name)
    for submitter in student.submitters:
        known = submitter.metadata
        if ADAPTERS[known.adapter_name].has_stable_student_id(known):
            return SubmissionMetadata(
                known.name, known.adapter_name, known.user_id, submitters=known.submitters
            )
    return SubmissionMetadata(student.name)
