"""Write a report's files only when their content would change."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from kmeans_lab.errors import UserError
from kmeans_lab.instructor.checksums import compute_json_checksum
from kmeans_lab.instructor.course import storage
from kmeans_lab.instructor.course.assignment import Assignment
from kmeans_lab.instructor.json_files import read_json, write_json
from kmeans_lab.resources import write_file_atomically


def get_report_path(assignment: Assignment, suffix: str) -> Path:
    """Return the path in grades/ whose name is that of `assignment` followed by `suffix`."""
    return assignment.course.root / "grades" / f"{assignment.name}{suffix}"


def write_file_if_changed(path: Path, content: bytes) -> None:
    """Write `content` to `path` atomically, unless the file already has it."""
    if not path.is_file() or path.read_bytes() != content:
        write_file_atomically(path, content)


def get_file_signature(path: Path) -> tuple[int, int] | None:
    """Return the modification time and the size of `path`, or None if it does not exist."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return status.st_mtime_ns, status.st_size


class OutputCache:
    """Stores a cache key for each file that is slow to generate."""

    def __init__(self, assignment: Assignment) -> None:
        self.path = storage.get_records_directory(assignment) / "stamps.json"
        self.keys: dict[str, str] = {}
        with suppress(OSError, UserError):
            self.keys = read_json(self.path, dict[str, str])

    def refresh_file(
        self, name: str, inputs: object, get_state: Callable[[], object], write: Callable[[], None]
    ) -> None:
        """Generate a file, unless it is up to date.

        Args:
            name: The file's name in the cache.
            inputs: Everything that the content depends on, as JSON-serializable values.
            get_state: Returns a value that changes when the file is edited or deleted.
            write: Generates the file.
        """

        def compute_key() -> str:
            return compute_json_checksum([inputs, get_state(), storage.compute_package_checksum()])

        if self.keys.get(name) != compute_key():
            write()
            self.keys[name] = compute_key()

    def save_keys(self) -> None:
        """Store the keys for the next report."""
        write_json(self.path, self.keys, dict[str, str])
