"""Validate a release: the model solution earns every point, and the blank handout earns none."""

import textwrap
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace

import nbformat
from nbformat import NotebookNode

from kmeans_lab import instructor
from kmeans_lab.errors import UserError
from kmeans_lab.instructor.autograde.grader import GradingResults, grade_notebook
from kmeans_lab.instructor.course import Assignment, Course
from kmeans_lab.instructor.course.config import SETTINGS_FILE
from kmeans_lab.instructor.kernel.pool import KernelPool
from kmeans_lab.instructor.kernel.sandbox import select_sandbox_policy
from kmeans_lab.instructor.notebook.cells import get_grade_id, is_test
from kmeans_lab.instructor.release.allowed_files import list_unused_files


def validate_release(course: Course, assignments: list[list[Assignment]]) -> list[str]:
    """Grade each model solution and blank handout, and return warnings about other cell errors.

    Args:
        course: The course that is being released.
        assignments: The generated notebooks of each assignment.

    Raises:
        UserError: If a model solution loses points, or a blank handout earns any.
    """
    try:
        select_sandbox_policy([course.root])
    except OSError:  # Only the instructor's code runs, so the sandbox is optional.
        course = replace(course, sandbox=False)
    drafts = [draft for notebooks in assignments for draft in notebooks]
    unused_files = {notebooks[0].name: list_unused_files(notebooks) for notebooks in assignments}
    with ThreadPoolExecutor(2) as executor, KernelPool(course, render_charts=False) as kernels:

        def start_grading(draft: Assignment, notebook: NotebookNode) -> Future[GradingResults]:
            content = nbformat.v4.writes(notebook).encode()
            return executor.submit(grade_notebook, draft, content, {}, kernels)

        solutions = [start_grading(draft, draft.source) for draft in drafts]
        blanks = [start_grading(draft, draft.released) for draft in drafts]
        warnings = []
        for draft, solution, blank in zip(drafts, solutions, blanks, strict=True):
            _require_full_score(draft, solution.result(), unused_files[draft.name])
            _require_zero_score(draft, blank.result())
            warnings += [
                f"In {draft.name}, this line fails in the grader:\n{_indent_text(error)}"
                for error in _list_cell_errors(solution.result())
            ]
    return warnings


def _require_full_score(
    draft: Assignment, results: GradingResults, unused_files: list[str]
) -> None:
    for grade_id, result in results.test_results.items():
        if results.scores[grade_id] >= draft.points[grade_id]:
            continue
        causes = [result.test_error or str(result.check_result), *_list_cell_errors(results)[:1]]
        if instructor.__name__ in causes[0]:
            causes.append("Tests run beside students' code, where no solution can be imported.")
        if withheld := [*unused_files, *draft.hidden_files]:
            causes.append(
                f"Like students, the model solution runs without {', '.join(withheld)}. To hand "
                f"out a file, add it to student_files in {SETTINGS_FILE}."
            )
        raise UserError(
            f"source/{draft.name} cannot be released. The model solution gets "
            f"{results.scores[grade_id]:g} of {draft.points[grade_id]:g} for {grade_id}:\n"
            + "\n\n".join(map(_indent_text, causes))
        )


def _require_zero_score(draft: Assignment, results: GradingResults) -> None:
    for cell in draft.cells:
        if results.scores.get(grade_id := get_grade_id(cell)):
            raise UserError(
                f"source/{draft.name} cannot be released. A blank notebook passes {grade_id}, "
                f"which must fail until its task is done:\n"
                f"{_indent_text(draft.released_sources[grade_id])}"
            )


def _list_cell_errors(results: GradingResults) -> list[str]:
    return [
        "\n".join(output.traceback)
        for cell in results.notebook.cells
        if cell.cell_type == "code" and not is_test(cell)
        for output in cell.outputs
        if output.output_type == "error"
    ]


def _indent_text(text: str) -> str:
    return textwrap.indent(text, "    ")
