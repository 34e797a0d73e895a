"""Hidden tests: an exercise's cases, randomized with the course's secret seed."""

import tomllib
from pathlib import Path
from typing import Any

from kmeans_lab.checks.catalog import COURSE_CONFIG_FILE, find_course_directory
from kmeans_lab.checks.function_checks import create_local_caller
from kmeans_lab.checks.results import CheckFailed
from kmeans_lab.instructor.checker import Checker


def hidden_check(function: Any, name: str, part: str = "all", seed: str | None = None) -> None:
    """Raise CheckFailed unless a function passes the hidden cases.

    The autograder evaluates calls of this function itself, outside the student's process.

    Args:
        function: The answer.
        name: The name of the exercise.
        part: "basics" or "all".
        seed: The secret seed. Defaults to that of the course around the working directory.
    """
    course = find_course_directory()
    if seed is None:
        settings = (course / COURSE_CONFIG_FILE).read_text(encoding="utf-8-sig") if course else ""
        seed = str(tomllib.loads(settings).get("seed", ""))
    checker = Checker((course or Path()) / "exercises")
    result = checker.run_hidden_check(name, part, seed, create_local_caller(function))
    if not result.passed:
        raise CheckFailed(result)
