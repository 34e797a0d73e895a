"""The record of an assignment's releases, stored in `.releases/<name>.json`."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from nbformat import NotebookNode
from pydantic import Field

from kmeans_lab.instructor.course.model import Course
from kmeans_lab.instructor.json_files import read_json, write_json


@dataclass
class ReleaseHistory:
    cell_sources: Annotated[dict[str, list[str]], Field(alias="wording")] = field(
        default_factory=dict
    )
    """Every source that a cell has been released with, by cell id."""
    input_checksum: Annotated[str, Field(alias="proved")] = ""
    """The checksum of the inputs of the last validated release."""
    output_checksums: Annotated[dict[str, str], Field(alias="written")] = field(
        default_factory=dict
    )
    """The checksum of each file that the last release wrote, by its path in the course."""
    hidden_file_checksums: Annotated[dict[str, dict[str, str]], Field(alias="hidden_files")] = (
        field(default_factory=dict)
    )
    """`Assignment.hidden_file_checksums` at the last release, by notebook name."""

    def add_cell_sources(self, cells: Iterable[NotebookNode]) -> None:
        """Record the source of each of `cells`, unless it is recorded already."""
        for cell in cells:
            sources = self.cell_sources.setdefault(cell.get("id", ""), [])
            if cell.source not in sources:
                sources.append(cell.source)


def get_history_path(course: Course, name: str) -> Path:
    """Return the path of the history of the assignment `name` in `course`."""
    return course.root / ".releases" / f"{name}.json"


def load_history(course: Course, name: str) -> ReleaseHistory:
    """Return the history of the assignment `name` in `course`, which is empty before a release."""
    path = get_history_path(course, name)
    return read_json(path, ReleaseHistory) if path.exists() else ReleaseHistory()


def save_history(course: Course, name: str, history: ReleaseHistory) -> None:
    """Store `history` for the assignment `name` in `course`."""
    write_json(get_history_path(course, name), history)
