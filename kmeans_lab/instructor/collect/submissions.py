"""Copy each student's notebook to submitted/, in nbgrader's layout."""

import time
from dataclasses import replace
from pathlib import Path

from kmeans_lab.errors import UserError
from kmeans_lab.instructor.checksums import compute_checksum
from kmeans_lab.instructor.collect.selection import NotebookSelection, select_notebook
from kmeans_lab.instructor.collect.submission_files import (
    build_content,
    list_previous_versions,
    read_directory_files,
    read_valid_notebook,
    replace_directory,
)
from kmeans_lab.instructor.course import storage
from kmeans_lab.instructor.course.assignment import Assignment
from kmeans_lab.instructor.lms import ADAPTERS
from kmeans_lab.instructor.lms.adapter import Submission, SubmissionArchive
from kmeans_lab.instructor.lms.archives import group_files_by_student
from kmeans_lab.instructor.lms.enrollment import load_enrollment
from kmeans_lab.instructor.lms.files import (
    SECRET_FILE,
    TIMESTAMP_FILE,
    SubmittedFile,
    is_notebook_file,
    list_files,
    read_timestamp,
)
from kmeans_lab.instructor.lms.metadata import SubmissionMetadata
from kmeans_lab.instructor.lms.roster_index import is_same_name
from kmeans_lab.instructor.lms.student_ids import resolve_student

# Courses store checksums of this text, so it must not follow renames. After a change, an archive
# that was already collected would replace notebooks that an instructor has corrected.
SOURCE_CHECKSUM_FORMAT = (
    "({!r}, Arrival(name={!r}, service={!r}, user={!r}, late={!r}, upload={!r}, doubts={!r}, "
    "digest='', remarks=[], user_is_a_guess={!r}, people={!r}, entry='', dated=0, stamp=''), {!r})"
)


def collect_submissions(assignment: Assignment, source: Path, student: str | None = None) -> None:
    """Copy new and changed submissions into the course, and store their metadata.

    A notebook never inherits the submission time of one that it replaces. If it has no time, and
    the LMS does not state that it is on time, the time of collection is its
    `SubmissionMetadata.latest_submission_time`.

    Args:
        assignment: The assignment to collect.
        source: A zip or a directory of submissions, or one notebook. It is not modified.
        student: The value of --student, if `source` is one student's work. See `resolve_student`.
    """
    course, source = assignment.course, source.resolve()
    submitted_directory = course.get_directory("submitted").resolve()
    if student is not None:
        _collect_student_notebook(assignment, source, student)
    elif source != submitted_directory:
        if course.root.is_relative_to(source) or source.is_relative_to(submitted_directory):
            raise UserError(
                f"{source} is not a directory of submissions only. Name the zip, or submitted/."
            )
        _collect_archive(assignment, source)


def _collect_student_notebook(assignment: Assignment, source: Path, query: str) -> None:
    """Store the notebook in `source` as the instructor's choice, which settles collection flags."""
    student, metadata = resolve_student(query, load_enrollment(assignment.course), assignment.name)
    selection = select_notebook(assignment, list_files(source))
    if selection.file is None or selection.review_reasons:
        raise UserError(f"--student needs one notebook. {' '.join(selection.review_reasons)}")
    directory = assignment.get_directory("submitted", student)
    current_content = read_directory_files(directory)
    notebook_path = f"{assignment.notebook_name}.ipynb"
    notebook = read_valid_notebook(selection.file)
    is_current = notebook == current_content.get(notebook_path)
    # The other attachment of a submission has the same time, unless a notebook replaced both.
    is_attachment = set(selection.notebook_checksums) <= set(metadata.notebook_checksums)
    if not is_current and not is_attachment:
        metadata = replace(metadata, max_submission_time=time.time())
    retained_names = [SECRET_FILE, TIMESTAMP_FILE] if is_current or is_attachment else [SECRET_FILE]
    content = {
        name: data
        for name, data in current_content.items()
        if name in retained_names or name.endswith(".py")
    }
    content |= selection.modules | {notebook_path: notebook}
    if content != current_content:
        replace_directory(directory, content, selection.file.mtime)
    reasons = [] if selection.answer_count else [f"{selection.file.name} has no answers."]
    _save_metadata(
        replace(metadata, review_reasons=reasons, warnings=[], is_manual=True), assignment, student
    )


def _save_metadata(metadata: SubmissionMetadata, assignment: Assignment, student: str) -> None:
    checksum = storage.compute_submission_checksum(assignment.get_directory("submitted", student))
    storage.save_record(replace(metadata, checksum=checksum), assignment, student)


def _has_lms_name(submission: Submission, assignment: Assignment) -> bool:
    """A name such as blobs_2_1_final.ipynb only resembles Canvas's."""
    metadata = submission.metadata
    is_title = is_same_name(metadata.name, assignment.name)
    return bool(metadata.adapter_name) and not metadata.is_user_id_uncertain and not is_title


def _collect_archive(assignment: Assignment, source: Path) -> None:
    enrollment = load_enrollment(assignment.course)
    stored_metadata = enrollment.metadata[assignment.name]
    other_assignments = [name for name in enrollment.metadata if name != assignment.name]
    context = SubmissionArchive({}, assignment.name, other_assignments, stored_metadata)
    submissions = group_files_by_student(list_files(source), context, source.is_file(), enrollment)
    if is_notebook_file(source) and not any(
        _has_lms_name(submission, assignment) for submission in submissions.values()
    ):
        raise UserError(f"{source.name} is a single notebook. Say whose it is, with --student ID.")
    if not submissions:
        raise UserError(f"There are no submissions in {source.name}.")
    selections = {
        student: _select_notebook_with_fallback(assignment, submission)
        for student, submission in submissions.items()
        if student not in stored_metadata
        or stored_metadata[student].source_checksum != _compute_source_checksum(submission)
    }
    other_assignment_count = sum(selection.is_other_assignment for selection in selections.values())
    usable_count = len(submissions) - sum(
        selection.file is None for selection in selections.values()
    )
    if other_assignment_count > max(1, usable_count):
        raise UserError(
            f"Most notebooks in {source.name} are not the {assignment.name} assignment, "
            "so nothing was changed."
        )
    for student, selection in selections.items():
        directory, submission = assignment.get_directory("submitted", student), submissions[student]
        previous_metadata = stored_metadata.get(student, SubmissionMetadata())
        try:
            metadata = _store_submission(
                assignment, directory, submission, selection, previous_metadata
            )
        except Exception as error:  # An error flags only this submission.
            directory.mkdir(parents=True, exist_ok=True)
            metadata = replace(
                submission.metadata,
                review_reasons=[f"The submission could not be collected: {error!r}."],
            )
        is_manual_replacement = previous_metadata.adapter_name and not metadata.adapter_name
        if is_manual_replacement or (previous_metadata.user_id and not metadata.user_id):
            # Keep the LMS's metadata.
            metadata = replace(
                previous_metadata,
                review_reasons=metadata.review_reasons,
                warnings=metadata.warnings,
                max_submission_time=metadata.max_submission_time,
            )
        elif metadata.user_id and metadata.user_id == previous_metadata.user_id:
            metadata = _record_name_change(metadata, previous_metadata)
        _save_metadata(metadata, assignment, student)


def _record_name_change(
    metadata: SubmissionMetadata, previous_metadata: SubmissionMetadata
) -> SubmissionMetadata:
    """Return `metadata` with the earlier names, by which an older roster still knows the user."""
    names = dict.fromkeys(
        [*previous_metadata.previous_names, previous_metadata.name, *metadata.previous_names]
    )
    metadata = replace(metadata, previous_names=[name for name in names if name != metadata.name])
    is_same = metadata.name == previous_metadata.name or is_same_name(
        metadata.name, previous_metadata.name
    )
    if is_same or ADAPTERS[metadata.adapter_name].has_distinctive_names:
        return metadata
    message = f"User {metadata.user_id} was {previous_metadata.name}, and is now {metadata.name}."
    return replace(metadata, warnings=[*metadata.warnings, message])


def _compute_source_checksum(submission: Submission) -> str:
    """Return a checksum of the source files and metadata of `submission`, without reading them."""
    metadata = submission.metadata
    return compute_checksum(
        SOURCE_CHECKSUM_FORMAT.format(
            [(file.entry, file.name, file.size, file.version) for file in submission.files],
            metadata.name,
            metadata.adapter_name,
            metadata.user_id,
            metadata.is_late,
            metadata.upload_number,
            metadata.review_reasons,
            metadata.is_user_id_uncertain,
            metadata.submitters,
            submission.submitted_at,
        )
    )


def _select_notebook_with_fallback(
    assignment: Assignment, submission: Submission
) -> NotebookSelection:
    """Select from the latest upload or, if that has no answers, from previous uploads."""
    selection = select_notebook(assignment, submission.files)
    if (
        not selection.answer_count
        and (previous := select_notebook(assignment, submission.previous_files)).answer_count
    ):
        previous.review_reasons.append(
            "The last upload is blank or unreadable: graded an earlier one."
        )
        return previous
    return selection


def _store_submission(
    assignment: Assignment,
    directory: Path,
    submission: Submission,
    selection: NotebookSelection,
    previous_metadata: SubmissionMetadata,
) -> SubmissionMetadata:
    """Write `submission` to `directory` unless the current version wins, and return metadata."""
    selected_file = selection.file or submission.files[0]
    metadata = replace(
        submission.metadata,
        review_reasons=submission.metadata.review_reasons + selection.review_reasons,
        entry=selected_file.entry,
        entry_mtime=selected_file.mtimes[0],
        notebook_checksums=selection.notebook_checksums,
        # An empty checksum makes the next collection retry after an internal error.
        source_checksum="" if selection.failed_file else _compute_source_checksum(submission),
    )
    checksums = set(selection.notebook_checksums)
    is_unchanged = checksums and checksums <= set(previous_metadata.notebook_checksums)
    if previous_metadata.is_manual and is_unchanged:
        return previous_metadata  # The instructor has already decided against these notebooks.
    has_timing = (
        submission.submitted_at
        or metadata.max_submission_time
        or ADAPTERS[metadata.adapter_name].is_on_time(metadata)
    )
    new_content = build_content(assignment, submission, selection)
    current_files = list_files(directory) if directory.is_dir() else []
    is_same_content = new_content == read_directory_files(directory)
    if not has_timing:
        upper_bound = previous_metadata.max_submission_time if is_same_content else time.time()
        metadata = replace(metadata, max_submission_time=upper_bound)
    if is_same_content:
        metadata = replace(
            metadata, entry_mtime=previous_metadata.entry_mtime or metadata.entry_mtime
        )
    elif select_notebook(assignment, current_files).file is None:
        replace_directory(directory, new_content, selected_file.mtime)
    else:
        is_known_version = new_content in map(
            read_directory_files, list_previous_versions(directory)
        )
        is_newer = _is_submission_newer(
            submission, previous_metadata, current_files, is_known_version
        )
        if retained := _get_retained_metadata(
            previous_metadata, metadata, selection, is_newer, is_known_version
        ):
            return replace(retained, source_checksum="")  # Do not skip the next archive.
        previous_time = read_timestamp(current_files)
        replace_directory(directory, new_content, selected_file.mtime)
        if submission.submitted_at and previous_time and submission.submitted_at < previous_time:
            message = "A later export has an older active submission, which is the one graded."
            metadata = replace(metadata, warnings=[message])
        metadata = _flag_replacement(previous_metadata, metadata, is_newer, is_known_version)
    if list_previous_versions(directory) and not selection.answer_count:
        path = f"submitted/{directory.parent.name}/.earlier/"
        metadata.review_reasons.append(f"It may not be the one to grade: see {path}.")
    return metadata


def _flag_replacement(
    previous_metadata: SubmissionMetadata,
    metadata: SubmissionMetadata,
    is_newer: bool | None,
    is_known_version: bool,
) -> SubmissionMetadata:
    """Return `metadata` with the reasons why the replaced version could be the one to grade."""
    reasons, messages = list(metadata.review_reasons), list(metadata.warnings)
    if previous_metadata.is_manual:
        reasons.append("It replaced the notebook given with --student, which is kept in .earlier/.")
    if is_newer is None and is_known_version:
        reasons.append("This version had been handed in before, and replaced.")
    elif is_newer is None and metadata.entry_mtime == previous_metadata.entry_mtime:
        messages.append("It replaced another version of the same date, which is kept in .earlier/.")
    return replace(metadata, review_reasons=reasons, warnings=messages)


def _is_submission_newer(
    submission: Submission,
    previous_metadata: SubmissionMetadata,
    current_files: list[SubmittedFile],
    is_known_version: bool,
) -> bool | None:
    """Return whether `submission` supersedes the current version, or None if that is unknown."""
    metadata = submission.metadata
    if metadata.upload_number and previous_metadata.upload_number:
        return metadata.upload_number >= previous_metadata.upload_number
    if not (submission.submitted_at and (previous_time := read_timestamp(current_files))):
        return None
    is_later = submission.submitted_at >= previous_time
    # A student may have reactivated an older submission, so the later export decides.
    export_mtimes = {metadata.export_mtime, previous_metadata.export_mtime} - {0}
    if len(export_mtimes) == 2 and (is_known_version or not is_later):
        return metadata.export_mtime > previous_metadata.export_mtime
    return is_later


def _get_retained_metadata(
    previous_metadata: SubmissionMetadata,
    metadata: SubmissionMetadata,
    selection: NotebookSelection,
    is_newer: bool | None,
    is_known_version: bool,
) -> SubmissionMetadata | None:
    """Return the updated metadata if the current version is to be kept, and otherwise None."""

    def append_unique_message(messages: list[str], message: str) -> list[str]:
        return messages if message in messages else [*messages, message]

    is_export_order_unknown = previous_metadata.export_mtime in (0, metadata.export_mtime)
    if metadata.export_mtime and is_export_order_unknown and is_newer is False:
        message = (
            f"Another export has an older active submission, {metadata.entry}, which was not "
            "taken. To grade it, export the submissions again."
        )
        return replace(
            previous_metadata,
            review_reasons=append_unique_message(previous_metadata.review_reasons, message),
        )
    if is_known_version and not is_newer and metadata.entry_mtime <= previous_metadata.entry_mtime:
        return previous_metadata
    is_older = (
        metadata.entry_mtime < previous_metadata.entry_mtime if is_newer is None else not is_newer
    )
    if is_older:
        message = f"Another version, in {metadata.entry}, is older and was not taken."
        if metadata.adapter_name or is_newer is False:
            return replace(
                previous_metadata,
                warnings=append_unique_message(previous_metadata.warnings, message),
            )
        # A plain file's mtime changes when it is saved or copied, so it is no proof.
        return replace(
            previous_metadata,
            review_reasons=append_unique_message(previous_metadata.review_reasons, message),
        )
    if selection.file is None:
        reason = selection.review_reasons[0]
        message = f"A later download has nothing to grade, so this score stays. {reason}"
        return replace(
            previous_metadata,
            review_reasons=append_unique_message(previous_metadata.review_reasons, message),
        )
    return None
