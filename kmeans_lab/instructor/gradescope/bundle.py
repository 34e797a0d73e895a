"""Build the zip for Gradescope's autograder: one assignment, and the whole package."""

import json
from dataclasses import asdict
from pathlib import Path

import tomlkit

from kmeans_lab.instructor.course import history
from kmeans_lab.instructor.course.assignment import Assignment
from kmeans_lab.instructor.course.config import COURSE_FORMAT, SETTINGS_FILE
from kmeans_lab.instructor.gradescope.constraints import format_constraints
from kmeans_lab.instructor.gradescope.manifest import COURSE_DIRECTORY, MANIFEST_FILE, Manifest
from kmeans_lab.instructor.gradescope.results_format import build_not_graded_results
from kmeans_lab.instructor.release.wheel import (
    build_wheel,
    build_zip,
    collect_package_files,
    get_all_requirements,
)
from kmeans_lab.resources import write_file_atomically

MAX_KERNEL_MEMORY_MB = 450
"""What Gradescope's default 768 MB leaves for a kernel beside the grader and the fork server."""
GRADER_FAILURE_MESSAGE = (
    "The autograder stopped before it had a result: it failed, or ran out of memory or time. "
    "Submit again, and tell your instructor if this message comes back."
)


def write_bundle(assignment: Assignment) -> Path:
    """Write gradescope/<name>.zip in the course, and return its path.

    Args:
        assignment: A released assignment.
    """
    requirements = get_all_requirements()
    wheel_name, wheel = build_wheel(collect_package_files(with_solutions=True), requirements)
    manifest = Manifest(assignment.name, assignment.notebook_name, assignment.released_sources)
    files = {
        "setup.sh": _read_script("setup.sh"),
        "run_autograder": _read_script("run_autograder.sh"),
        "constraints.txt": format_constraints(requirements).encode(),
        "not_graded.json": json.dumps(build_not_graded_results(GRADER_FAILURE_MESSAGE)).encode(),
        MANIFEST_FILE: json.dumps(asdict(manifest)).encode(),
        wheel_name: wheel,
    }
    for relative_path, content in _collect_course_files(assignment).items():
        files[f"{COURSE_DIRECTORY}/{relative_path}"] = content
    path = assignment.course.root / "gradescope" / f"{assignment.name}.zip"
    write_file_atomically(path, build_zip(files))
    return path


def _read_script(name: str) -> bytes:
    """Read in text mode, which converts the CRLF of a Windows checkout to the LF of bash."""
    return Path(__file__).with_name(name).read_text(encoding="utf-8").encode()


def _collect_course_files(assignment: Assignment) -> dict[str, bytes]:
    """Return the course files that grading reads, by relative path. None has student data."""
    course, name = assignment.course, assignment.name
    notebook_file = f"{assignment.notebook_name}.ipynb"
    settings = {
        "format": COURSE_FORMAT,
        "seed": course.seed,
        "cell_seconds": course.cell_seconds,
        "memory_mb": min(course.memory_mb, MAX_KERNEL_MEMORY_MB),
    }
    delimiters = dict(course.config.ClearHiddenTests)
    paths = {
        f"source/{name}/{notebook_file}": assignment.get_directory("source") / notebook_file,
        f"release/{name}/{notebook_file}": assignment.release_directory / notebook_file,
        f".releases/{name}.json": history.get_history_path(course, name),
        **{f"exercises/{path.name}": path for path in course.exercises_directory.glob("*.py")},
    }
    return {
        SETTINGS_FILE: tomlkit.dumps(settings).encode(),
        "nbgrader_config.py": f"c.ClearHiddenTests.update({delimiters!r})\n".encode(),
        **{target: path.read_bytes() for target, path in paths.items() if path.exists()},
        **{f"release/{name}/{path}": data for path, data in assignment.data_files.items()},
        **{f"source/{name}/{path}": data for path, data in assignment.hidden_files.items()},
    }
