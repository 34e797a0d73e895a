"""Build the content of Gradescope's results.json."""

from enum import StrEnum
from typing import Any

type JsonObject = dict[str, Any]


class Visibility(StrEnum):
    """When a student sees an entry of `tests`. Instructors see every entry."""

    VISIBLE = "visible"
    AFTER_PUBLISHED = "after_published"
    HIDDEN = "hidden"


def build_test_entry(name: str, output: str, visibility: Visibility, *, passed: bool) -> JsonObject:
    """Return an entry of `tests` without a score. Gradescope shows `output` as plain text."""
    return {
        "name": name,
        "status": "passed" if passed else "failed",
        "output": output,
        "output_format": "text",
        "visibility": visibility,
    }


def build_results(score: float, output: str, tests: list[JsonObject]) -> JsonObject:
    """Return the top-level object. Students see `output` at once."""
    return {"score": score, "output": output, "output_format": "text", "tests": tests}


def build_not_graded_results(reason: str) -> JsonObject:
    """Return results that say that there is no grade. The format requires a score, so it is 0."""
    return build_results(
        0,
        f"NOT GRADED: the score of 0 is a placeholder.\n{reason}",
        [build_test_entry("Not graded", reason, Visibility.VISIBLE, passed=False)],
    )
