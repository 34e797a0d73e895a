"""A course: an nbgrader course directory, with the values of kmeans_lab.toml."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

from nbgrader.coursedir import CourseDirectory
from pydantic import ConfigDict, Field, StrictBool, StrictFloat, StrictInt, with_config
from traitlets.config import PyFileConfigLoader

from kmeans_lab.errors import UserError
from kmeans_lab.instructor.course.gradebook import CourseGradebook

NBGRADER_CONFIG_FILE = "nbgrader_config.py"
# An integer stays an integer, because stored checksums include the value as JSON.
type PositiveNumber = Annotated[StrictInt | StrictFloat, Field(gt=0)]


@contextmanager
def prepend_import_path(directory: Path) -> Iterator[None]:
    """Make modules in `directory` importable, as nbgrader does for its working directory."""
    sys.path.insert(0, str(directory))
    try:
        yield
    finally:
        sys.path.remove(str(directory))


@with_config(ConfigDict(extra="forbid"))
@dataclass(frozen=True)
class Course:
    """Every field but `root` is a setting, whose alias is its key in kmeans_lab.toml."""

    root: Annotated[Path, Field(strict=True)]
    seed: Annotated[str, Field(alias="seed", min_length=1)]
    sandbox: Annotated[StrictBool, Field(alias="sandbox")] = True
    cell_seconds: Annotated[PositiveNumber, Field(alias="cell_seconds")] = 60
    memory_mb: Annotated[PositiveNumber, Field(alias="memory_mb")] = 2000
    late_penalty_per_day: Annotated[
        StrictInt | StrictFloat, Field(alias="late_penalty_per_day", ge=0, le=1)
    ] = 0
    """The fraction of an assignment's points that each started day of lateness costs."""
    student_files: Annotated[tuple[str, ...], Field(alias="student_files")] = ()
    """Glob patterns, relative to source/, of files to hand out although no notebook uses them."""
    show_rubric: Annotated[StrictBool, Field(alias="show_rubric")] = False
    """Whether feedback lists the rubric items that an answer was given."""

    @property
    def exercises_directory(self) -> Path:
        """The directory of the instructor's custom exercises."""
        return self.root / "exercises"

    @cached_property
    def config(self) -> Any:
        """The traitlets configuration in nbgrader_config.py."""
        try:
            with prepend_import_path(self.root):
                config = PyFileConfigLoader(NBGRADER_CONFIG_FILE, str(self.root)).load_config()
        except Exception as error:  # The file is arbitrary Python.
            raise UserError(f"{NBGRADER_CONFIG_FILE} cannot be loaded: {error!r}") from None
        config.CourseDirectory.root = str(self.root)
        return config

    @cached_property
    def nbgrader_directory(self) -> CourseDirectory:
        return CourseDirectory(config=self.config)

    def open_gradebook(self) -> CourseGradebook:
        """Connect to the gradebook, creating it if necessary. Use it as a context manager."""
        return CourseGradebook(self.nbgrader_directory.db_url, self.nbgrader_directory.course_id)

    def get_directory(self, step: str, assignment: str = ".", student: str = ".") -> Path:
        """Return a directory of nbgrader's layout.

        Args:
            step: "source", "release", "submitted", "autograded" or "feedback".
            assignment: An assignment's name, or "." for the parent of all assignments.
            student: A student's id, or "." for a step that is not divided by student.
        """
        name = getattr(self.nbgrader_directory, f"{step}_directory")
        return Path(self.nbgrader_directory.format_path(name, student, assignment))

    def list_assignments(self, step: str = "release") -> list[str]:
        """Return the sorted names of the assignments that have a notebook.

        Args:
            step: "source" or "release".
        """
        return sorted({path.parent.name for path in self.get_directory(step).glob("[!.]*/*.ipynb")})

    def list_students(self, assignment: str) -> list[str]:
        """Return the sorted ids of the students who have a submission directory.

        Args:
            assignment: The assignment's name.
        """
        names = sorted(path.name for path in self.get_directory("submitted").glob("[!.]*"))
        return [
            name for name in names if self.get_directory("submitted", assignment, name).is_dir()
        ]
