"""Load and edit a course's settings file, kmeans_lab.toml."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import tomlkit
from pydantic import TypeAdapter, ValidationError

from kmeans_lab.errors import UserError
from kmeans_lab.instructor.course.gitignore import update_gitignore
from kmeans_lab.instructor.course.migrations import migrate_format_1, remove_format_1_settings
from kmeans_lab.instructor.course.model import Course
from kmeans_lab.resources import write_file_atomically

COURSE_FORMAT = 3
SETTINGS_FILE = "kmeans_lab.toml"
_COURSE_ADAPTER = TypeAdapter(Course)


def open_course(root: Path) -> Course:
    """Load a course, and migrate it if its format is older than COURSE_FORMAT.

    Args:
        root: The course directory.

    Raises:
        UserError: If the settings file is missing or invalid, or has a newer format.
    """
    path = root.resolve() / SETTINGS_FILE
    if not path.is_file():
        raise UserError(f"{root} is not a course: it has no {SETTINGS_FILE}. Run kmeans-lab init.")
    document = _read_settings(path)
    course_format = document.unwrap().get("format")
    if course_format not in range(1, COURSE_FORMAT + 1):
        raise UserError(
            f"{path} has format {course_format!r}, and this kmeans-lab reads formats 1 to "
            f"{COURSE_FORMAT}. Upgrade it."
        )
    if course_format == COURSE_FORMAT:
        return _validate_settings(path, document)
    if course_format == 1:
        remove_format_1_settings(document)
    course = _validate_settings(path, document)
    if course_format == 1:
        migrate_format_1(course)
    update_gitignore(course)  # Format 2's decisions are migrated on use, by grades/migration.py.
    # The format changes last, so an interrupted migration runs again.
    document["format"] = COURSE_FORMAT
    write_file_atomically(path, document.as_string().encode())
    return replace(course)  # The copy has not cached nbgrader_config.py, which has changed.


def update_settings(root: Path, **values: Any) -> None:
    """Set values in a course's settings file, preserving its comments and layout.

    Args:
        root: The course directory.
        **values: The new value of each setting, by key.
    """
    document = _read_settings(root / SETTINGS_FILE)
    document.update(values)
    write_file_atomically(root / SETTINGS_FILE, document.as_string().encode())


def disable_sandbox(course: Course) -> None:
    """Store `sandbox = false` in the settings file of `course`."""
    update_settings(course.root, sandbox=False)


def _read_settings(path: Path) -> tomlkit.TOMLDocument:
    try:
        return tomlkit.parse(path.read_bytes().decode("utf-8-sig"))
    except (ValueError, tomlkit.exceptions.TOMLKitError) as error:
        raise UserError(f"{path} is not valid TOML: {error}") from None


def _validate_settings(path: Path, document: tomlkit.TOMLDocument) -> Course:
    settings = {key: value for key, value in document.unwrap().items() if key != "format"}
    try:
        return _COURSE_ADAPTER.validate_python({"root": path.parent, **settings})
    except ValidationError as error:
        detail = error.errors()[-1]
    key = str(detail["loc"][0])
    if key not in settings:
        raise UserError(f"{path}: the setting {key} is missing.")
    is_unknown = detail["type"] == "unexpected_keyword_argument" or key == "root"
    reason = "There is no such setting" if is_unknown else detail["msg"].replace("tuple", "list")
    raise UserError(f"{path}: {key} = {settings[key]!r} is invalid. {reason}.")
