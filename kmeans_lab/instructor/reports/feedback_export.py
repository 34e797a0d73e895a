"""Write the feedback pages and each LMS's feedback zip, skipping those that are up to date."""

import hmac
import zipfile
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from kmeans_lab.instructor.checksums import compute_json_checksum
from kmeans_lab.instructor.course.assignment import Assignment
from kmeans_lab.instructor.lms import ADAPTERS
from kmeans_lab.instructor.lms.adapter import FeedbackFiles, FeedbackItem
from kmeans_lab.instructor.lms.files import EXCHANGE_FILES, SECRET_FILE
from kmeans_lab.instructor.lms.roster_index import RosterIndex
from kmeans_lab.instructor.reports.feedback import (
    build_feedback_notebook,
    list_feedback_inputs,
    render_feedback_page,
)
from kmeans_lab.instructor.reports.output_files import (
    OutputCache,
    get_file_signature,
    get_report_path,
    write_file_if_changed,
)
from kmeans_lab.instructor.reports.rows import GradeRow
from kmeans_lab.instructor.reports.uploads import RosterMapping
from kmeans_lab.instructor.review_flags import ReviewFlag
from kmeans_lab.resources import write_file_atomically


def _get_page_path(assignment: Assignment, student: str) -> Path:
    return assignment.get_directory("feedback", student) / f"{assignment.notebook_name}.html"


def write_feedback_pages(
    assignment: Assignment, rows: list[GradeRow], cache: OutputCache
) -> list[GradeRow]:
    """Write each student's feedback page, and return the rows that have one.

    Args:
        assignment: The graded assignment.
        rows: One row for each submission. An outdated row keeps its previous page.
        cache: The cache of files that are up to date.
    """
    written = []
    for row in rows:
        if row.is_outdated:
            continue
        try:
            if row.score is None:
                _get_page_path(assignment, row.student).unlink(missing_ok=True)
            else:
                _write_page(assignment, row, cache)
                written.append(row)
        except Exception as error:  # An error flags only this submission.
            reason = (
                f"Its feedback could not be written: {error!r}. "
                "Delete its directory in autograded/, and run grade."
            )
            row.add_review_flags(ReviewFlag(reason))
    if any(
        (assignment.get_directory("submitted", row.student) / SECRET_FILE).exists()
        for row in written
    ):
        for row in written:
            _copy_exchange_files(assignment, row.student)
    return written


def _write_page(assignment: Assignment, row: GradeRow, cache: OutputCache) -> None:
    path = _get_page_path(assignment, row.student)
    inputs = [
        get_file_signature(assignment.get_autograded_path(row.student)),
        *list_feedback_inputs(row),
    ]

    def write_file() -> None:
        write_file_atomically(path, render_feedback_page(assignment, row).encode())

    cache.refresh_file(
        f"page of {row.student}", inputs, partial(get_file_signature, path), write_file
    )


def _copy_exchange_files(assignment: Assignment, student: str) -> None:
    """Copy the files by which nbgrader's Release Feedback identifies a submission.

    Formgrader's Generate Feedback reads them from autograded/.
    """
    submitted = assignment.get_directory("submitted", student)
    directories = [assignment.get_directory(step, student) for step in ("autograded", "feedback")]
    for name in EXCHANGE_FILES:
        content = b""
        if (submitted / name).is_file():
            content = (submitted / name).read_bytes()
        elif name == SECRET_FILE:
            # Not submitted through the exchange, so derive a secret that cannot be guessed.
            message = f"{assignment.name}/{student}".encode()
            content = (
                hmac.new(assignment.course.seed.encode(), message, "sha256").hexdigest().encode()
            )
        for directory in directories:
            write_file_if_changed(directory / name, content)


def write_feedback_zips(
    assignment: Assignment, rows: list[GradeRow], mappings: list[RosterMapping], cache: OutputCache
) -> list[Path]:
    """Write a zip for each LMS that imports feedback, and return the paths.

    Args:
        assignment: The graded assignment.
        rows: The rows that have a feedback page.
        mappings: The matches for each roster.
        cache: The cache of files that are up to date.
    """
    paths = []
    for adapter in ADAPTERS.values():
        if adapter.build_feedback_files is None:
            continue
        path = get_report_path(assignment, f"-{adapter.name}-feedback.zip")
        adapter_rows = [row for row in rows if row.metadata.adapter_name == adapter.name]
        mapping = next((p for p in mappings if p.roster.kind == adapter.name), None)
        items = {
            row.student: _build_feedback_item(assignment, row, mapping)
            for row in adapter_rows
            if not row.is_unidentified
        }
        roster_index = mapping.roster_index if mapping else RosterIndex(adapter.name, [])
        if files := adapter.build_feedback_files(list(items.values()), roster_index):
            # A file's content depends only on the page of the item that produces it.
            keys = dict.fromkeys(files, "")
            for student, item in items.items():
                quiet_item = replace(item, add_warning=lambda message: None)
                for name in adapter.build_feedback_files([quiet_item], roster_index):
                    if name in keys:
                        keys[name] += cache.keys[f"page of {student}"]
            class_key = compute_json_checksum([cache.keys[f"page of {name}"] for name in items])
            keys = {name: key or class_key for name, key in keys.items()}
            write_zip = partial(_write_zip, path, files, keys)
            cache.refresh_file(path.name, keys, partial(get_file_signature, path), write_zip)
            paths.append(path)
        else:
            path.unlink(missing_ok=True)
    return paths


def _build_feedback_item(
    assignment: Assignment, row: GradeRow, mapping: RosterMapping | None
) -> FeedbackItem:
    return FeedbackItem(
        metadata=row.metadata,
        match=mapping.matches[row.student] if mapping else None,
        file_stem=f"{assignment.notebook_name}-feedback",
        read_page=_get_page_path(assignment, row.student).read_bytes,
        build_notebook=partial(build_feedback_notebook, assignment, row),
        add_warning=row.warnings.append,
    )


def _write_zip(path: Path, files: FeedbackFiles, keys: dict[str, str]) -> None:
    """Copy each entry whose comment is still its value in `keys`, and generate the others.

    Entries are not compressed, since zipfile would compress every copied one again.
    """
    with TemporaryDirectory(prefix=".", dir=path.parent) as directory:
        temporary_path = Path(directory, path.name)
        with ExitStack() as stack:
            previous = None
            with suppress(FileNotFoundError, zipfile.BadZipFile):
                previous = stack.enter_context(zipfile.ZipFile(path))
            archive = stack.enter_context(zipfile.ZipFile(temporary_path, "w"))
            for name, get_content in files.items():
                content, comment = None, keys[name].encode()
                with suppress(KeyError, zipfile.BadZipFile):
                    if previous and previous.getinfo(name).comment == comment:
                        content = previous.read(name)
                archive.writestr(name, content or get_content())
                archive.getinfo(name).comment = comment
        temporary_path.replace(path)
