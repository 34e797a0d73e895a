"""Group the files of an archive by submitter."""

import re
from collections import defaultdict
from dataclasses import replace

from kmeans_lab.instructor.lms.adapter import Submission, SubmissionArchive
from kmeans_lab.instructor.lms.directory import EXTENSION_PATTERN
from kmeans_lab.instructor.lms.enrollment import Enrollment
from kmeans_lab.instructor.lms.files import SubmittedFile, has_notebook
from kmeans_lab.instructor.lms.registry import ADAPTERS
from kmeans_lab.instructor.lms.student_ids import assign_student_ids

CLASS_DIRECTORY_PATTERN = re.compile(r"submi(tted|ssions)", re.IGNORECASE)


def group_files_by_student(
    files: list[SubmittedFile],
    context: SubmissionArchive,
    is_zip: bool,
    enrollment: Enrollment | None = None,
) -> dict[str, Submission]:
    """Return the submissions among `files`, by student id.

    Args:
        files: The files of the archive.
        context: The assignment names and stored metadata. Its `entries` are ignored.
        is_zip: Whether the archive is a zip rather than a directory.
        enrollment: The course's students. By default, only those in `context`.
    """
    return assign_student_ids(
        _find_submissions(_unwrap_class_directories(files, context, is_zip), context),
        enrollment or Enrollment({context.assignment: context.stored_metadata}),
        context.assignment,
    )


def _group_files_by_entry(files: list[SubmittedFile]) -> dict[str, list[SubmittedFile]]:
    entries = defaultdict(list)
    for file in files:
        entries[file.parts[0]].append(replace(file, entry=file.parts[0]))
    return dict(entries)


def _find_submissions(files: list[SubmittedFile], context: SubmissionArchive) -> list[Submission]:
    """Let each adapter claim its entries. Usually one adapter claims all of them."""
    entries, submissions = _group_files_by_entry(files), []
    for adapter in ADAPTERS.values():
        candidates = adapter.find_submissions(replace(context, entries=entries))
        claimed = {
            file.entry
            for submission in candidates
            for file in submission.files + submission.previous_files
        }
        claimed.update(adapter.ignored_entries if candidates else ())
        entries = {entry: group for entry, group in entries.items() if entry not in claimed}
        submissions += candidates
    return submissions


def _unwrap_class_directories(
    files: list[SubmittedFile], context: SubmissionArchive, is_zip: bool
) -> list[SubmittedFile]:
    """Strip each directory or zip that contains a class, but not one that contains a student."""
    entries = _group_files_by_entry(files)
    lms_entries = {
        file.entry
        for submission in _find_submissions(files, context)
        if submission.metadata.adapter_name
        for file in submission.files + submission.previous_files
    }
    contents = {
        entry: [file.strip_root() for file in group if len(file.parts) > 1]
        for entry, group in entries.items()
        if entry not in lms_entries
    }
    inner_submissions = {
        entry: _find_submissions(inner, context) for entry, inner in contents.items() if inner
    }
    class_entries = {
        entry
        for entry, candidates in inner_submissions.items()
        if _is_lms_archive(candidates) or CLASS_DIRECTORY_PATTERN.match(entry)
    }
    notebook_entries = [entry for entry, group in entries.items() if has_notebook(group)]
    result = []
    for entry, group in entries.items():
        is_in_zip = is_zip or entry.lower().endswith(".zip")
        candidates = inner_submissions.get(entry, [])
        is_alone = notebook_entries == [entry]
        # An LMS archive with one late submission, alone or beside the archive of the class.
        is_late_archive = (is_alone or class_entries) and any(
            other.metadata.adapter_name for other in candidates
        )
        is_wrapper = is_alone and _contains_multiple_submissions(
            contents.get(entry, []), context, is_in_zip
        )
        if entry in class_entries or is_late_archive or is_wrapper:
            result += _unwrap_class_directories(contents[entry], context, is_in_zip)
        else:
            result += group
    return result


def _is_lms_archive(submissions: list[Submission]) -> bool:
    adapters = [
        ADAPTERS[submission.metadata.adapter_name]
        for submission in submissions
        if submission.metadata.adapter_name
    ]
    return len(adapters) > 1 or any(adapter.has_distinctive_names for adapter in adapters)


def _contains_multiple_submissions(
    files: list[SubmittedFile], context: SubmissionArchive, is_zip: bool
) -> bool:
    """Return whether `files` are several students', below any number of single directories."""
    submissions = _find_submissions(files, context)
    if _is_lms_archive(submissions) or _has_multiple_students(submissions, context, is_zip):
        return True
    entries = [item for item in _group_files_by_entry(files).items() if has_notebook(item[1])]
    if len(entries) != 1:
        return False
    ((entry, group),) = entries
    inner_files = [file.strip_root() for file in group if len(file.parts) > 1]
    return _contains_multiple_submissions(
        inner_files, context, is_zip or entry.lower().endswith(".zip")
    )


def _has_multiple_students(
    submissions: list[Submission], context: SubmissionArchive, is_zip: bool
) -> bool:
    """Treat two notebooks as two students' in a zip, but as drafts in a single directory."""
    named = [
        submission
        for submission in submissions
        if has_notebook(submission.files)
        and not submission.metadata.review_reasons
        and submission.label != context.assignment
        and (is_zip or not EXTENSION_PATTERN.search(submission.files[0].entry))
    ]
    return len(named) > 1
