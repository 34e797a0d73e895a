"""Grade the submission in Gradescope's container, and write its results.json.

`run_autograder` has already written "Not graded" there, so no exception is handled here: its
traceback goes to the output that Gradescope shows to instructors.
"""

import json
import sys
from pathlib import Path

from kmeans_lab.instructor.autograde.grader import GradingResults, grade_notebook
from kmeans_lab.instructor.collect.selection import select_notebook
from kmeans_lab.instructor.course import open_course
from kmeans_lab.instructor.course.assignment import Assignment
from kmeans_lab.instructor.gradescope.manifest import COURSE_DIRECTORY, MANIFEST_FILE, Manifest
from kmeans_lab.instructor.gradescope.results_format import (
    JsonObject,
    Visibility,
    build_not_graded_results,
    build_results,
    build_test_entry,
)
from kmeans_lab.instructor.json_files import read_json
from kmeans_lab.instructor.kernel.pool import KernelPool
from kmeans_lab.instructor.lms.files import list_files
from kmeans_lab.resources import write_file_atomically

TIME_BUDGET_SECONDS = 480
"""Of Gradescope's default 600. The rest covers start-up and shutdown on half a CPU."""
REVIEW_NOTICE = "The score is provisional: this submission is flagged for your instructor's review."


def grade_submission(root: Path, time_budget: float = TIME_BUDGET_SECONDS) -> JsonObject:
    """Return the content of results.json for one submission.

    Args:
        root: Gradescope's /autograder directory, with `source` and `submission` in it.
        time_budget: The wall-clock seconds within which the notebook must be graded.
    """
    assignment = _load_bundled_assignment(root / "source")
    selection = select_notebook(assignment, list_files(root / "submission"))
    if selection.file is None:
        return build_not_graded_results("\n".join(selection.review_reasons))
    with KernelPool(assignment.course, [root], render_charts=False) as kernels:
        results = grade_notebook(
            assignment, selection.file.read(), selection.modules, kernels, time_budget=time_budget
        )
    review_entries = _build_review_entries(results)
    return build_results(
        sum(results.scores.values()),
        "\n".join([*selection.review_reasons, *([REVIEW_NOTICE] if review_entries else [])]),
        [
            *_build_hint_entries(assignment, results),
            *_build_score_entries(assignment, results),
            *review_entries,
        ],
    )


def _load_bundled_assignment(source_directory: Path) -> Assignment:
    course = open_course(source_directory / COURSE_DIRECTORY)
    manifest = read_json(source_directory / MANIFEST_FILE, Manifest)
    return Assignment(
        course,
        manifest.name,
        manifest.notebook_name,
        course.get_directory("release", manifest.name),
        manifest.released_sources,
    )


def _build_hint_entries(assignment: Assignment, results: GradingResults) -> list[JsonObject]:
    """Report the result of each visible check at once, and nothing about hidden tests."""
    entries = []
    for grade_id, result in results.test_results.items():
        if assignment.tests[grade_id].visible:
            passed = result.passed or result.is_hidden
            output = "It passes the visible check." if passed else str(result.check_result)
            name = f"{grade_id}: visible check"
            entries.append(build_test_entry(name, output, Visibility.VISIBLE, passed=passed))
    return entries


def _build_score_entries(assignment: Assignment, results: GradingResults) -> list[JsonObject]:
    return [
        build_test_entry(
            grade_id, str(result.check_result), Visibility.AFTER_PUBLISHED, passed=result.passed
        )
        | {"score": results.scores[grade_id], "max_score": assignment.points[grade_id]}
        for grade_id, result in results.test_results.items()
    ]


def _build_review_entries(results: GradingResults) -> list[JsonObject]:
    return [
        build_test_entry(
            f"Review {flag.grade_id}".strip(), flag.reason, Visibility.HIDDEN, passed=False
        )
        for flag in results.review_flags
    ]


def main() -> None:
    root = Path(sys.argv[1])
    content = json.dumps(grade_submission(root), indent=1)
    write_file_atomically(root / "results/results.json", content.encode())


if __name__ == "__main__":
    main()
