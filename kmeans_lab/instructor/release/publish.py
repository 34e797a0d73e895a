"""Turn source/ into release/, handout/ and marking/. A rejected release changes nothing."""

import shutil
from collections.abc import Mapping
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from kmeans_lab.errors import UserError
from kmeans_lab.instructor.checksums import compute_checksum
from kmeans_lab.instructor.course import Assignment, Course, load_assignment
from kmeans_lab.instructor.course.config import SETTINGS_FILE
from kmeans_lab.instructor.course.history import load_history, save_history
from kmeans_lab.instructor.course.model import NBGRADER_CONFIG_FILE
from kmeans_lab.instructor.course.placeholders import format_points
from kmeans_lab.instructor.grades.max_score_changes import flag_grades_with_changed_points
from kmeans_lab.instructor.release.allowed_files import INSTRUCTIONS_FILE, list_unused_files
from kmeans_lab.instructor.release.cell_changes import reject_cell_changes
from kmeans_lab.instructor.release.distribution import (
    build_release_files,
    get_rubric_path,
    get_standalone_path,
)
from kmeans_lab.instructor.release.generate import generate_drafts, save_cells_to_gradebook
from kmeans_lab.instructor.release.lint import lint_drafts, lint_settings
from kmeans_lab.instructor.release.validate import validate_release
from kmeans_lab.instructor.release.wheel import collect_package_files

LARGE_NOTEBOOK_BYTES = 2_000_000


def release_assignments(course: Course, names: list[str] | None = None) -> list[str]:
    """Validate and publish the assignments that have changed, and return messages for the user.

    Args:
        course: The course to release.
        names: The assignments to release. Defaults to all in source/.

    Raises:
        UserError: If any of them is invalid.
    """
    names = names or course.list_assignments("source")
    if not names:
        raise UserError(f"There is no notebook in {course.get_directory('source')}.")
    lint_settings(course)
    checksums = {name: _compute_input_checksum(course, name) for name in names}
    edited = [n for n in names if load_history(course, n).input_checksum != checksums[n]]
    outdated = [
        name for name in names if name in edited or not _is_release_unmodified(course, name)
    ]
    messages = [f"{name} is unchanged." for name in names if name not in outdated]
    with TemporaryDirectory(dir=course.root, prefix=".draft") as temporary_name:
        directory = Path(temporary_name)
        drafts = {name: generate_drafts(course, name, directory) for name in outdated}
        staged = {}
        for name in outdated:
            lint_drafts(drafts[name])
            reject_cell_changes(drafts[name])
            files = build_release_files(drafts[name])
            staged[name] = _stage_files(files, directory / "staged" / name)
        if edited:
            messages += validate_release(course, [drafts[name] for name in edited])
        for name in outdated:
            for draft in drafts[name]:
                messages += flag_grades_with_changed_points(draft)
            save_cells_to_gradebook(course, name, directory)
            messages += _describe_release(drafts[name], staged[name])
            messages += _back_up_edited_rubric(course, name)
            _publish_files(drafts[name], staged[name], checksums[name])
    return messages


def _stage_files(files: Mapping[Path, bytes], directory: Path) -> dict[Path, Path]:
    """Write `files` to `directory`, so that a full disk fails before the course changes.

    Returns:
        The staged path of each file, by its destination.
    """
    directory.mkdir(parents=True)
    staged = {destination: directory / str(index) for index, destination in enumerate(files)}
    for destination, path in staged.items():
        path.write_bytes(files[destination])
    return staged


def _publish_files(
    drafts: list[Assignment], staged: Mapping[Path, Path], input_checksum: str
) -> None:
    course, name = drafts[0].course, drafts[0].name
    history = load_history(course, name)
    for draft in drafts:
        history.add_cell_sources(draft.cells)
    history.input_checksum = input_checksum
    history.hidden_file_checksums = {
        draft.notebook_name: draft.hidden_file_checksums for draft in drafts
    }
    history.output_checksums = {
        _format_course_path(course, destination): _combine_checksums(path.read_bytes())
        for destination, path in staged.items()
    }
    shutil.rmtree(course.get_directory("release", name), ignore_errors=True)
    for destination, path in staged.items():
        destination.parent.mkdir(parents=True, exist_ok=True)
        path.move(destination)
    save_history(course, name, history)


def _describe_release(drafts: list[Assignment], staged: Mapping[Path, Path]) -> list[str]:
    course, name = drafts[0].course, drafts[0].name
    total = format_points(sum(points for draft in drafts for points in draft.points.values()))
    student_files = [f"{draft.notebook_name}.ipynb" for draft in drafts]
    student_files += [path for path in drafts[0].data_files if path != INSTRUCTIONS_FILE]
    hidden_files = sorted({path for draft in drafts for path in draft.hidden_files})
    messages = [
        f"Released {name}, {total}: its solution passes, and a blank fails.",
        f"  Students get: {', '.join(student_files)}",
        f"  Only hidden tests get: {', '.join(hidden_files) or 'no files'}",
    ]
    if unused_files := list_unused_files(drafts):
        messages.append(
            f"  Not handed out (see student_files in {SETTINGS_FILE}): {', '.join(unused_files)}"
        )
    standalone = staged.get(get_standalone_path(course, name))
    if standalone and standalone.stat().st_size > LARGE_NOTEBOOK_BYTES:
        messages.append(f"Its data make handout/{name}.ipynb over 2 MB, which is slow to open.")
    return messages


def _back_up_edited_rubric(course: Course, name: str) -> list[str]:
    path = get_rubric_path(course, name)
    expected = load_history(course, name).output_checksums.get(_format_course_path(course, path))
    if not path.exists() or _combine_checksums(path.read_bytes()) == expected:
        return []
    candidates = (path.with_stem(f"{name}-old-{number}") for number in count(1))
    backup = path.rename(next(candidate for candidate in candidates if not candidate.exists()))
    return [f"The marking guide may have been edited by hand, so it is kept as {backup.name}."]


def _format_course_path(course: Course, path: Path) -> str:
    return (path.relative_to(course.root) if path.is_relative_to(course.root) else path).as_posix()


def _combine_checksums(*contents: bytes) -> str:
    """Return the checksum of the checksums of `contents`. Release histories store this value."""
    return compute_checksum(*(bytes.fromhex(compute_checksum(content)) for content in contents))


def _compute_input_checksum(course: Course, name: str) -> str:
    paths = [
        *course.get_directory("source", name).rglob("*", recurse_symlinks=True),
        *course.get_directory("source").glob("*"),  # nbgrader's headers and footers.
        *course.exercises_directory.glob("*.py"),
        course.root / SETTINGS_FILE,
        course.root / NBGRADER_CONFIG_FILE,
    ]
    files = {
        _format_course_path(course, path): path.read_bytes()
        for path in sorted(paths)
        if path.is_file() and not {".ipynb_checkpoints", "__pycache__"} & set(path.parts)
    }
    files |= collect_package_files(with_solutions=True)
    return _combine_checksums(*map(str.encode, files), *files.values())


def _is_release_unmodified(course: Course, name: str) -> bool:
    """Return whether the output files and the gradebook are as the last release left them."""
    try:
        for path in course.get_directory("source", name).glob("*.ipynb"):
            load_assignment(course, name, path.stem)
        expected = load_history(course, name).output_checksums
        released_paths = filter(Path.is_file, course.get_directory("release", name).rglob("*"))
        paths = {*expected, *(_format_course_path(course, path) for path in released_paths)}
        actual = {path: _combine_checksums((course.root / path).read_bytes()) for path in paths}
    except ValueError, OSError:
        return False
    return actual == expected
