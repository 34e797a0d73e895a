"""List the files in a directory or a zip, including nested zips, without extracting them."""

import io
import lzma
import os
import re
import time
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from pathlib import Path

from kmeans_lab.errors import UserError
from kmeans_lab.instructor.lms.timestamps import parse_timestamp

MAX_ARCHIVE_BYTES, MAX_FILE_COUNT = 4_000_000_000, 50_000
MAX_FILE_BYTES, MAX_ZIP_DEPTH = 100_000_000, 3
READ_ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    OSError,
    RuntimeError,
    ValueError,
    OverflowError,
)
# nbgrader's exchange adds these to a submission, and needs them again beside its feedback.
EXCHANGE_FILES = TIMESTAMP_FILE, SECRET_FILE = "timestamp.txt", "submission_secret.txt"
IGNORED_NAMES = ("__MACOSX", "Thumbs.db", "desktop.ini", "__pycache__", "site-packages")
# A student with a single name often has "." as the other, which starts Moodle's directory name.
HIDDEN_NAME_PATTERN = re.compile(r"\.(?! )")
WINDOWS_DEVICE_PATTERN = re.compile(
    r"(?i)^(con|prn|aux|nul|com[0-9¹²³]|lpt[0-9¹²³]|conin\$|conout\$)(?= *(\.|$))"
)


@dataclass(frozen=True)
class SubmittedFile:
    """A file in a directory or a zip, whose content is read on demand."""

    parts: tuple[str, ...]
    """The path's components. A zip counts as a directory."""
    size: int
    mtimes: tuple[float, ...]
    """The modification times of the enclosing zips, outermost first, and then of the file."""
    version: int
    """A number that changes with the content, and is known without reading it."""
    load: Callable[[], bytes]
    entry: str = ""
    """The name of the top-level archive entry that identifies the submitter."""

    @property
    def mtime(self) -> float:
        return self.mtimes[-1]

    @property
    def name(self) -> str:
        return "/".join(self.parts)

    def read(self) -> bytes:
        """Return the content, or raise UserError if the file is too large or corrupt."""
        if self.size > MAX_FILE_BYTES:
            raise UserError(f"it is larger than the limit of {MAX_FILE_BYTES // 10**6} MB")
        try:
            return self.load()
        except READ_ERRORS as error:
            raise UserError(f"it is damaged or locked ({error})") from None

    def strip_root(self) -> SubmittedFile:
        """Return the file with its path relative to its outermost directory or zip."""
        is_leaving_zip = self.parts[0].lower().endswith(".zip") and len(self.mtimes) > 1
        mtimes = self.mtimes[1:] if is_leaving_zip else self.mtimes
        return replace(self, parts=self.parts[1:], mtimes=mtimes)

    def rename_root(self, first_part: str) -> SubmittedFile:
        """Return the file with `first_part` as the first component of its path."""
        return replace(self, parts=(first_part, *self.parts[1:]))


def remove_entry_prefix(files: list[SubmittedFile], file_name: str | None) -> list[SubmittedFile]:
    """Return the files of one archive entry, with the paths that the submitter gave them.

    Args:
        files: The entry's files.
        file_name: The end of the entry's name, after the LMS's prefix. Empty for a directory.
    """
    if file_name:
        return [file.rename_root(file_name) for file in files]
    return [file.strip_root() if len(file.parts) > 1 else file for file in files]


def has_notebook(files: list[SubmittedFile]) -> bool:
    """Return whether any of `files` is named like a notebook."""
    return any(".ipynb" in file.parts[-1].lower() for file in files)


def find_timestamp_file(files: list[SubmittedFile]) -> SubmittedFile | None:
    """Return nbgrader's timestamp.txt from among `files`, if there is one."""
    return next((file for file in files if file.parts[-1] == TIMESTAMP_FILE), None)


def read_timestamp(files: list[SubmittedFile]) -> datetime | None:
    """Return the submission time in UTC, or None if `files` hold no unambiguous timestamp."""
    try:
        return _parse_timestamp_file(files)
    except UserError:
        return None


def get_timestamp_error(files: list[SubmittedFile]) -> str:
    """Return why the timestamp in `files` is unusable, or "" if it is valid or absent."""
    try:
        _parse_timestamp_file(files)
    except UserError as error:
        return (
            f"In {TIMESTAMP_FILE}, {error}. Correct the file in submitted/, in the form "
            "2026-10-05 23:30:00 +0200, and run grade again."
        )
    return ""


def _parse_timestamp_file(files: list[SubmittedFile]) -> datetime | None:
    file = find_timestamp_file(files)
    text = file.read().decode("utf-8-sig", errors="replace") if file else ""
    return parse_timestamp(text) if text.strip() else None


def sanitize_filename(name: str) -> str:
    """Return `name` as a file name that is valid on every system and in nbgrader's globs.

    >>> [sanitize_filename(name) for name in ("Zoë Li", "a<b>", "aux", "con.py")]
    ['Zoë Li', 'a_b_', 'aux_', 'con_.py']
    """
    name = re.sub(r'[\x00-\x1f<>:"/\\|?*\[\]]', "_", name)
    name = name.encode()[:120].decode(errors="ignore").strip(". ")
    return WINDOWS_DEVICE_PATTERN.sub(r"\1_", name)


def is_notebook_file(path: Path) -> bool:
    """Return whether `path` is a file named like a notebook, such as blobs.ipynb.txt."""
    name = path.name.lower()
    return (
        path.is_file() and not name.endswith(".zip") and bool(re.search(r"\.ipynb|\.json$", name))
    )


def list_files(source: Path) -> list[SubmittedFile]:
    """Return the files in `source`: a zip, a directory or one notebook.

    Hidden files and symlinks are omitted.
    """
    if is_notebook_file(source):
        return [_build_file_record(source, _normalize_path(source.name))]
    if not source.is_dir() and not zipfile.is_zipfile(source):
        problem = "is not a whole zip file" if source.exists() else "does not exist"
        raise UserError(
            f"{source} {problem}. Give a zip of submissions, a directory, or one .ipynb file."
        )
    files, total_bytes = [], 0
    try:
        for file in _expand_nested_zips(
            _iterate_directory(source)
            if source.is_dir()
            else _iterate_zip(zipfile.ZipFile(source)),
            0,
        ):
            files.append(file)
            total_bytes += file.size
            if total_bytes > MAX_ARCHIVE_BYTES or len(files) > MAX_FILE_COUNT:
                raise UserError(
                    f"{source.name} unpacks past the limit of {MAX_ARCHIVE_BYTES // 10**9} GB "
                    f"or {MAX_FILE_COUNT:,} files. Grade it in parts."
                )
    except zipfile.BadZipFile as error:
        raise UserError(f"{source} is damaged: {error}") from None
    return files


def _normalize_path(path: str) -> tuple[str, ...]:
    normalized = unicodedata.normalize("NFC", path.encode(errors="replace").decode())
    return tuple(part for part in normalized.replace("\\", "/").split("/") if part.strip("."))


def _split_path(path: str) -> tuple[str, ...]:
    """Return the components of `path`, or none if it is hidden or ignored."""
    parts = _normalize_path(path)
    is_ignored = any(HIDDEN_NAME_PATTERN.match(part) or part in IGNORED_NAMES for part in parts)
    return () if is_ignored else parts


def _iterate_directory(directory: Path) -> Iterator[SubmittedFile]:
    for root, subdirectories, names in os.walk(directory):
        subdirectories[:] = sorted(filter(_split_path, subdirectories))
        for path in sorted(Path(root, name) for name in names):
            if path.is_file() and not path.is_symlink():  # A symlink could point at the solutions.
                yield _build_file_record(path, _split_path(str(path.relative_to(directory))))


def _build_file_record(path: Path, parts: tuple[str, ...]) -> SubmittedFile:
    status = path.stat()
    return SubmittedFile(
        parts=parts,
        size=status.st_size,
        mtimes=(status.st_mtime,),
        version=status.st_mtime_ns + status.st_ctime_ns,
        load=path.read_bytes,
    )


def _iterate_zip(archive: zipfile.ZipFile) -> Iterator[SubmittedFile]:
    for entry in archive.infolist():
        name = entry.filename
        with suppress(UnicodeError):  # macOS writes UTF-8 without setting the zip's flag.
            name = name.encode("cp437").decode()
        if not entry.is_dir():
            yield SubmittedFile(
                parts=_split_path(name),
                size=entry.file_size,
                mtimes=(time.mktime((*entry.date_time, 0, 0, -1)),),
                version=entry.CRC,
                load=partial(archive.read, entry),
            )


def _expand_nested_zips(files: Iterator[SubmittedFile], depth: int) -> Iterator[SubmittedFile]:
    for file in files:
        if not file.parts:
            continue
        members = []
        if file.parts[-1].lower().endswith(".zip") and depth < MAX_ZIP_DEPTH:
            with suppress(*READ_ERRORS):
                members = [
                    replace(
                        member,
                        parts=file.parts + member.parts,
                        mtimes=file.mtimes + member.mtimes,
                        load=partial(_read_member, file, index),
                    )
                    for index, member in enumerate(_list_members(file))
                    if member.parts
                ]
        yield from _expand_nested_zips(iter(members), depth + 1) if members else [file]


def _list_members(file: SubmittedFile) -> list[SubmittedFile]:
    return list(_iterate_zip(zipfile.ZipFile(io.BytesIO(file.read()))))


def _read_member(file: SubmittedFile, index: int) -> bytes:
    """Reopen the nested zip on each read, so that only one is in memory at a time."""
    return _list_members(file)[index].read()
