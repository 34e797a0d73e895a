"""Grade one notebook. Its scores depend only on that notebook and on the assignment."""

import math
import time
from collections.abc import Mapping
from dataclasses import dataclass, replace

from nbformat import NotebookNode

from kmeans_lab.checks.results import NOT_ATTEMPTED
from kmeans_lab.instructor.autograde.failure_causes import (
    find_upstream_errors,
    flag_uncertain_failures,
)
from kmeans_lab.instructor.autograde.handout_outputs import get_handout_outputs
from kmeans_lab.instructor.autograde.literal_results import flag_literal_results
from kmeans_lab.instructor.autograde.notebook_program import Program
from kmeans_lab.instructor.autograde.outputs import build_cell_outputs, build_test_outputs
from kmeans_lab.instructor.autograde.reference_rerun import rerun_tests_with_reference
from kmeans_lab.instructor.autograde.run import NotebookRun, RunContext
from kmeans_lab.instructor.autograde.saved_outputs import SavedOutputs
from kmeans_lab.instructor.autograde.shared_code import flag_shared_code
from kmeans_lab.instructor.autograde.tester import NO_RESULT, TestResult
from kmeans_lab.instructor.course.assignment import Assignment
from kmeans_lab.instructor.kernel import KernelPool
from kmeans_lab.instructor.notebook.cells import get_grade_id, is_student_cell, is_test
from kmeans_lab.instructor.notebook.reader import parse_submitted_cells
from kmeans_lab.instructor.review_flags import ReviewFlag
from kmeans_lab.instructor.sanitize import sanitize_notebook


@dataclass(frozen=True)
class GradingResults:
    """The results of autograding one notebook."""

    notebook: NotebookNode
    """The sanitized notebook with its outputs. It contains no hidden test."""
    test_results: dict[str, TestResult]
    scores: dict[str, float]
    """The points that each test earned, by grade id."""
    review_flags: list[ReviewFlag]
    passed_with_reference: list[str]
    """The tests that gained points once a reference replaced an earlier, failed answer."""
    stop_reasons: list[str]
    """Why each stopped cell was stopped."""


def grade_notebook(
    assignment: Assignment,
    notebook: bytes,
    modules: Mapping[str, bytes] = frozendict(),
    kernels: KernelPool | None = None,
    time_budget: float | None = None,
) -> GradingResults:
    """Run a submitted notebook, and score its tests.

    Args:
        assignment: The released assignment.
        notebook: The content of the submitted file.
        modules: The Python files that were submitted with it, by relative path.
        kernels: The pool that a class shares. By default, a pool is created for this call.
        time_budget: Wall-clock seconds for the whole notebook. Tests that it cuts off are flagged.
    """
    if kernels is None:
        with KernelPool(assignment.course) as pool:
            return grade_notebook(assignment, notebook, modules, pool, time_budget)
    deadline = math.inf if time_budget is None else time.monotonic() + time_budget
    cells = parse_submitted_cells(notebook)
    sanitized = sanitize_notebook(assignment, cells)
    program = Program(assignment, sanitized)
    with NotebookRun(RunContext(program, modules, SavedOutputs(cells), kernels, deadline)) as run:
        run.run_cells_and_tests()
    rerun = rerun_tests_with_reference(run)
    run.test_results |= rerun.test_results
    run.test_results = {
        grade_id: _add_upstream_error(run, grade_id) for grade_id in run.test_results
    }
    flags = [*flag_uncertain_failures(run), *flag_shared_code(run), *flag_literal_results(run)]
    if errors := run.kernel.internal_errors + rerun.internal_errors:
        flags.append(ReviewFlag(f"A step of the grader failed ({errors[0]})."))
    _attach_outputs(run)
    return GradingResults(
        notebook=sanitized,
        test_results=run.test_results,
        scores={
            grade_id: result.compute_score(assignment.points[grade_id])
            for grade_id, result in run.test_results.items()
        },
        review_flags=flags,
        passed_with_reference=rerun.passed_with_reference,
        stop_reasons=run.stop_reasons,
    )


def _add_upstream_error(run: NotebookRun, grade_id: str) -> TestResult:
    """For an attempted answer that failed, quote the error that kept it from getting a value."""
    result = run.test_results[grade_id]
    if result.passed or not run.program.is_task_attempted(grade_id):
        return result
    check_result = result.check_result
    if check_result.mistake == NOT_ATTEMPTED:
        check_result = replace(check_result, mistake=NO_RESULT)
    if errors := find_upstream_errors(run, grade_id):
        detail = f"{check_result.detail}\nBefore that, this line failed: {errors[0][1]}"
        check_result = replace(check_result, detail=detail.strip())
    return replace(result, check_result=check_result)


def _attach_outputs(run: NotebookRun) -> None:
    pool = run.context.pool
    handout_outputs = get_handout_outputs(run.assignment, pool) if pool.render_charts else {}
    for cell in run.program.cells:
        if is_test(cell):
            grade_id = get_grade_id(cell)
            max_score = run.assignment.points[grade_id]
            cell.outputs = build_test_outputs(run.test_results[grade_id], max_score, pool)
        elif is_student_cell(cell) or run.cell_results[cell.id].errors:
            cell.outputs = build_cell_outputs(run.cell_results[cell.id], pool)
        else:
            cell.outputs = list(handout_outputs.get(cell.id, []))
