"""Create a course or a demo directory, without overwriting any file."""

import re
import secrets
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat

from kmeans_lab.errors import UserError
from kmeans_lab.instructor.course import Course, open_course
from kmeans_lab.instructor.course.config import COURSE_FORMAT, SETTINGS_FILE, update_settings
from kmeans_lab.instructor.course.gitignore import update_gitignore
from kmeans_lab.instructor.course.model import NBGRADER_CONFIG_FILE
from kmeans_lab.instructor.course.placeholders import render_placeholders
from kmeans_lab.instructor.grades.adjustments import create_adjustments_file
from kmeans_lab.instructor.release.allowed_fields import filter_notebook
from kmeans_lab.instructor.release.allowed_files import PACKAGE_WHEEL_GLOB
from kmeans_lab.instructor.release.publish import release_assignments
from kmeans_lab.instructor.release.sources import (
    ASSIGNMENTS,
    OPTIONAL_ASSIGNMENTS,
    build_notebook,
    build_source_files,
    load_sampled_rides,
    regenerate_pencil_problem,
    strip_solutions,
)
from kmeans_lab.resources import write_file_atomically
from kmeans_lab.templating import render_template

COURSE_ENTRIES = (
    SETTINGS_FILE,
    NBGRADER_CONFIG_FILE,
    "gradebook.db",
    "source",
    "exercises",
    "release",
    "handout",
    "marking",
)
COURSE_ID_ASSIGNMENT = re.compile(rb"course_id\s*=\s*(\".*?\"|'.*?')")


def create_course(
    root: Path, rides_source: str = "simulated", names: Sequence[str] = ASSIGNMENTS
) -> list[str]:
    """Create and release a course of built-in assignments, and return the release messages.

    Args:
        root: The course directory. It may exist, but must not contain a course.
        rides_source: "simulated", "download" or the path of a rides file.
        names: The assignments.
    """
    with _stage_course(root) as staging_directory:
        seed = secrets.token_hex(16)
        for path, content in _build_assignment_files(names, rides_source, seed).items():
            write_file_atomically(staging_directory / path, content)
        settings = render_template(
            f"instructor/templates/{SETTINGS_FILE}", format=COURSE_FORMAT, seed=seed
        )
        config = render_template(
            f"instructor/templates/{NBGRADER_CONFIG_FILE}.jinja", course_id=_derive_course_id(root)
        )
        write_file_atomically(staging_directory / SETTINGS_FILE, settings.encode())
        write_file_atomically(staging_directory / NBGRADER_CONFIG_FILE, config.encode())
        return release_assignments(open_course(staging_directory))


def add_assignments(
    course: Course, names: Sequence[str], rides_source: str = "simulated"
) -> list[str]:
    """Add built-in assignments to a course, release them, and return the release messages.

    Args:
        course: The course. It is unchanged if the release is rejected.
        names: The assignments.
        rides_source: "simulated", "download" or the path of a rides file.
    """
    files = _build_assignment_files(names, rides_source, course.seed)
    entries = sorted({Path(*path.parts[:2]) for path in files})
    if existing := [entry.as_posix() for entry in entries if (course.root / entry).exists()]:
        raise UserError(
            f"{course.root} already contains {', '.join(existing)}, so nothing was changed."
        )
    try:
        for path, content in files.items():
            write_file_atomically(course.root / path, content)
        return release_assignments(course, list(dict.fromkeys(names)))
    except BaseException:
        _remove_entries(course.root / entry for entry in entries)
        raise


def copy_course(root: Path, original: Course) -> list[str]:
    """Create and release a copy with a new seed and no students, and return the release messages.

    Args:
        root: The new course directory.
        original: The course whose notebooks, exercises and settings are copied.
    """
    seed = secrets.token_hex(16)
    with _stage_course(root) as staging_directory:
        _copy_sources(original, staging_directory)
        update_settings(staging_directory, seed=seed)
        for path in staging_directory.rglob("*.ipynb"):
            content = path.read_bytes().replace(original.seed.encode(), seed.encode())
            notebook = nbformat.reads(content.decode(), 4)
            regenerate_pencil_problem(notebook, seed)
            nbformat.write(notebook, path)
        config_path = staging_directory / NBGRADER_CONFIG_FILE
        replacement = f'course_id = "{_derive_course_id(root)}"'.encode()
        config_path.write_bytes(COURSE_ID_ASSIGNMENT.sub(replacement, config_path.read_bytes()))
        course = open_course(staging_directory)
        if course.nbgrader_directory.db_url == original.nbgrader_directory.db_url:
            raise UserError(
                f"Both courses would share a gradebook. Remove db_url from {NBGRADER_CONFIG_FILE}."
            )
        return release_assignments(course)


def create_demo(output_directory: Path, rides_source: str = "simulated") -> Path:
    """Write the lecture and the assignments' student versions, and return the lecture's path.

    Args:
        output_directory: The demo directory. Notebooks that it already contains are kept.
        rides_source: "simulated", "download" or the path of a rides file.
    """
    rides, lecture_path = load_sampled_rides(rides_source), output_directory / "lecture.ipynb"
    rides_path = output_directory / rides.file_name
    has_same_rides = rides_path.exists() and rides_path.read_text(encoding="utf-8") == rides.csv
    if rides_source != "simulated" and lecture_path.exists() and not has_same_rides:
        raise UserError(f"{output_directory} has a demo with other rides. Name a new directory.")
    paths = {name: output_directory / name / f"{name}.ipynb" for name in ASSIGNMENTS}
    for name, path in {"lecture": lecture_path, **paths}.items():
        if path.exists():
            continue
        notebook = build_notebook(name, rides)
        if (
            rides.is_file_named_in_notebook(notebook)
            and not (path.parent / rides.file_name).exists()
        ):
            rides.write_csv(path.parent)
        notebook = filter_notebook(strip_solutions(render_placeholders(notebook, path.parent)))
        write_file_atomically(path, nbformat.writes(notebook).encode())
    return lecture_path


def _build_assignment_files(
    names: Sequence[str], rides_source: str, seed: str
) -> dict[Path, bytes]:
    available = (*ASSIGNMENTS, *OPTIONAL_ASSIGNMENTS)
    if not names or not set(names) <= set(available):
        raise UserError(
            f"Choose assignments from {', '.join(available)}, got {', '.join(names)!r}."
        )
    if rides_source != "simulated" and "taxi" not in names:
        raise UserError(f"--rides is {rides_source!r}, but only the taxi assignment has rides.")
    rides = load_sampled_rides(rides_source)
    return {
        path: content
        for name in names
        for path, content in build_source_files(name, rides, seed).items()
    }


def _copy_sources(course: Course, destination: Path) -> None:
    ignore = shutil.ignore_patterns(".ipynb_checkpoints", "__pycache__", PACKAGE_WHEEL_GLOB)
    for directory in (course.get_directory("source"), course.exercises_directory):
        if directory.is_dir():
            relative_path = directory.resolve().relative_to(course.root)
            shutil.copytree(directory, destination / relative_path, ignore=ignore)
    for pattern in ("*.py", "autotests.yml", SETTINGS_FILE):
        for path in course.root.glob(pattern):
            shutil.copy(path, destination)


@contextmanager
def _stage_course(root: Path) -> Iterator[Path]:
    """Yield a temporary directory, and move its entries to `root` unless an exception is raised."""
    if root.is_file():
        raise UserError(f"{root} is a file. Name a new directory.")
    _reject_existing_entries(root, COURSE_ENTRIES)
    with TemporaryDirectory(ignore_cleanup_errors=True) as temporary_name:
        yield Path(temporary_name)
        _move_entries(Path(temporary_name), root)
    update_gitignore(open_course(root))
    create_adjustments_file(root)


def _move_entries(source: Path, destination: Path) -> None:
    """Move all entries of `source` into `destination`, or none if a write fails."""
    names = [path.name for path in source.iterdir()]
    _reject_existing_entries(destination, names)
    destination.mkdir(parents=True, exist_ok=True)
    try:
        for name in names:
            shutil.move(source / name, destination / name)
    except BaseException:
        _remove_entries(destination / name for name in names)
        raise


def _remove_entries(paths: Iterable[Path]) -> None:
    for path in paths:
        with suppress(OSError):
            shutil.rmtree(path) if path.is_dir() else path.unlink()


def _reject_existing_entries(root: Path, names: Iterable[str]) -> None:
    if existing := [name for name in names if (root / name).exists()]:
        raise UserError(
            f"{root} already contains {', '.join(existing)}, so nothing was changed. Name a new "
            "directory or, after editing source/, run kmeans-lab release."
        )


def _derive_course_id(root: Path) -> str:
    return re.sub(r"[^\w-]+", "-", root.resolve().name)
