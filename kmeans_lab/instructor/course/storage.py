"""JSON records in a course directory, validated by pydantic.

A record is a dataclass. Courses store its keys, so a renamed field keeps its key as an alias,
`Annotated[str, Field(alias="stored_key")]`, and a new field needs a default.
"""

from functools import cache
from pathlib import Path
from typing import ClassVar, Protocol

from kmeans_lab.instructor.checksums import compute_checksum
from kmeans_lab.instructor.course.assignment import Assignment
from kmeans_lab.instructor.course.model import Course
from kmeans_lab.instructor.json_files import read_json, write_json
from kmeans_lab.resources import PACKAGE_DIRECTORY


class StudentRecord(Protocol):
    """A dataclass that is stored once for each student and assignment."""

    DIRECTORY: ClassVar[str]


def get_records_directory(assignment: Assignment) -> Path:
    """Return the directory that holds the records of `assignment`."""
    return assignment.course.root / "grades/.records" / assignment.name / assignment.notebook_name


def load_record[R: StudentRecord](record_type: type[R], assignment: Assignment, student: str) -> R:
    """Return the `record_type` stored for `student`, or its defaults if there is none."""
    path = get_records_directory(assignment) / record_type.DIRECTORY / f"{student}.json"
    return read_json(path, record_type) if path.exists() else record_type()


def load_course_records[R: StudentRecord](record_type: type[R], course: Course) -> dict[str, R]:
    """Return one `record_type` for each student id that any assignment of `course` has stored."""
    paths = course.root.glob(f"grades/.records/*/*/{record_type.DIRECTORY}/*.json")
    return {path.stem: read_json(path, record_type) for path in sorted(paths)}


def save_record(record: StudentRecord, assignment: Assignment, student: str) -> None:
    """Store `record` for `student`, replacing the previous record of its type."""
    write_json(get_records_directory(assignment) / record.DIRECTORY / f"{student}.json", record)


def compute_submission_checksum(directory: Path) -> str:
    """Return a checksum of the contents of the files in a submission's `directory`."""
    checksums = []
    for path in sorted(directory.rglob("[!.]*")):
        if path.is_file() and ".ipynb_checkpoints" not in path.parts:
            status = path.stat()
            version = status.st_ino, status.st_ctime_ns, status.st_mtime_ns
            checksums.append(bytes.fromhex(_compute_file_checksum(path, version)))
    return compute_checksum(*checksums)


@cache
def _compute_file_checksum(path: Path, version: tuple[int, ...]) -> str:
    """Cached by `version`, since collection, grading and the report each need the checksum."""
    return compute_checksum(path.read_bytes())


@cache
def compute_package_checksum() -> str:
    """Return a checksum of the installed package's code and templates."""
    paths = sorted([*PACKAGE_DIRECTORY.rglob("*.py"), *PACKAGE_DIRECTORY.rglob("*.html")])
    return compute_checksum(*(path.read_bytes() for path in paths))


def compute_grader_checksum(course: Course) -> str:
    """Return a checksum that changes with the package and with the seed of `course`."""
    return compute_checksum(compute_package_checksum(), course.seed)
