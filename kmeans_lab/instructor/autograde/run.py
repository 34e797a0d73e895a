"""One run of a notebook and its tests, in one kernel."""

import re
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from nbformat import NotebookNode

from kmeans_lab.instructor.autograde.model_solution import analyze_model_solution
from kmeans_lab.instructor.autograde.notebook_program import Program, list_statements
from kmeans_lab.instructor.autograde.saved_outputs import SavedOutputs
from kmeans_lab.instructor.autograde.tester import ENDLESS_LOOP, Tester, TestResult
from kmeans_lab.instructor.kernel import CellResult, KernelPool
from kmeans_lab.instructor.notebook.cells import CellOrigin, get_grade_id, get_origin, is_test
from kmeans_lab.instructor.notebook.dataflow import (
    analyze_cell,
    compute_backward_slice,
    find_read_names,
    find_written_names,
)

TIMEOUTS_PER_BACKOFF = 3
BACKOFF_FACTOR = 4
MIN_CELL_TIMEOUT = 1
ENDLESS_CALL_TIMEOUT = 4  # For a cell that calls a function whose test did not terminate.
MAX_BUDGET_FRACTION = 1 / 8  # Of the remaining time budget, for one cell.
MAX_ANSWER_VERSIONS = 8
FINAL_SNAPSHOT = ""
"""The key of the snapshot after the last cell. The other keys are the tests' grade ids."""


@dataclass(frozen=True)
class RunContext:
    """What all runs of one submission share."""

    program: Program
    modules: Mapping[str, bytes]
    saved_outputs: SavedOutputs
    pool: KernelPool
    deadline: float
    """The `time.monotonic()` at which grading must end."""


class NotebookRun:
    """Runs the program of `context` in a new kernel, which it closes on exit."""

    def __init__(self, context: RunContext) -> None:
        self.context, self.program = context, context.program
        self.assignment = self.program.assignment
        self.model_solution = analyze_model_solution(self.assignment)
        files = {**context.modules, **self.assignment.data_files}
        self.kernel = context.pool.create_kernel(files, context.deadline)
        self.tester = Tester(self.assignment, self.kernel, context.pool)
        self.cell_results: dict[str, CellResult] = {}
        """By cell id."""
        self.test_results: dict[str, TestResult] = {}
        """By grade id."""
        self.initial_failures: set[str] = set()
        """The tests that lost points in notebook order, even if a retry passed."""
        self.stop_reasons: list[str] = []
        self._endless_functions: set[str] = set()
        self._retried_tests: set[str] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception_info: object) -> None:
        self.kernel.close()

    def run_cells_and_tests(self) -> None:
        """Run every cell and test, and retry the tests that lose points."""
        for cell in self.program.cells:
            if is_test(cell):
                self._run_visible_test(get_grade_id(cell))
            else:
                self.cell_results[cell.id] = self.run_cell(cell)
        self.initial_failures = set(self.list_failed_tests())
        self._retry_tests_with_later_cells()
        self._run_hidden_tests()
        self._score_alternative_answers()

    def run_cell(self, cell: NotebookNode) -> CellResult:
        """Run `cell`, and save the variables that it provides if it is the instructor's."""
        origin = get_origin(cell)
        execution_count = self.context.saved_outputs.get_execution_count(cell.source)
        result = self.kernel.run_cell(cell.source, execution_count, origin, self._get_timeout(cell))
        self.stop_reasons += {error.message for error in result.errors if error.is_stop}
        provided = find_written_names(cell.source) & self.model_solution.instructor_variables
        if origin is CellOrigin.INSTRUCTOR and provided:
            self.kernel.save_variables(provided)
        return result

    def has_full_score(self, grade_id: str) -> bool:
        """Return whether test `grade_id` passed with all its points."""
        result, max_score = self.test_results[grade_id], self.assignment.points[grade_id]
        return result.passed and result.compute_score(max_score) == max_score

    def list_failed_tests(self) -> list[str]:
        """Return the grade ids of the tests that lack points, in notebook order."""
        return [grade_id for grade_id in self.test_results if not self.has_full_score(grade_id)]

    def is_better_result(self, grade_id: str, result: TestResult) -> bool:
        """Return whether `result` is better than the current result of test `grade_id`."""
        max_score, current = self.assignment.points[grade_id], self.test_results[grade_id]
        old, new = ((r.compute_score(max_score), r.passed) for r in (current, result))
        return new > old

    def _run_visible_test(self, grade_id: str) -> None:
        self.test_results[grade_id] = result = self.tester.run_visible_part(grade_id)
        self.kernel.save_snapshot(grade_id, self.program.get_test_names(grade_id))
        if result.check_result.mistake == ENDLESS_LOOP:
            self._endless_functions |= self.assignment.tested_variables.get(grade_id, set())

    def _retry_tests_with_later_cells(self) -> None:
        """Retry failed tests with what the student defined below them: helpers or newer answers."""
        is_rerunning = False
        for index, cell in enumerate(self.program.cells):
            if is_test(cell):
                if not self.has_full_score(get_grade_id(cell)):
                    self._retry_test(get_grade_id(cell), is_rerunning)
            elif self.list_failed_tests() and not self.cell_results[cell.id].is_stopped:
                is_rerunning = is_rerunning or self._needs_later_definition(index)
                if is_rerunning:
                    self.cell_results[cell.id] = self.run_cell(cell)
        self.kernel.save_snapshot(FINAL_SNAPSHOT)

    def _retry_test(self, grade_id: str, is_rerunning: bool) -> None:
        later_statements = self.program.find_dependencies(grade_id, include_later_cells=True)
        later_statements -= self.program.find_dependencies(grade_id)
        if not later_statements and not is_rerunning:
            return
        names = self.assignment.tested_variables.get(grade_id, set())
        has_newer_answer = is_rerunning or any(s.writes & names for s in later_statements)
        result = self.tester.run_visible_part(grade_id)
        self._retried_tests.add(grade_id)
        # If both fail, the feedback should describe the newer answer.
        is_newer_failure = has_newer_answer and not self.test_results[grade_id].passed
        if self.is_better_result(grade_id, result) or is_newer_failure:
            self.test_results[grade_id] = result
            self.kernel.save_snapshot(grade_id, self.program.get_test_names(grade_id))

    def _run_hidden_tests(self) -> None:
        """These run after all displayed output, so that no cell can print their inputs."""
        for grade_id, result in self.test_results.items():
            if result.passed:
                self.kernel.restore_snapshot(grade_id)
                self.test_results[grade_id] = self.tester.run_hidden_part(grade_id, result)

    def _score_alternative_answers(self) -> None:
        """Score the best version of an answer that the student wrote in several cells."""
        for grade_id in self.list_failed_tests():
            versions = self.program.find_answer_versions(grade_id)
            tested = [cell for cell in versions if self.program.is_above(cell, grade_id)][-1:]
            if grade_id in self._retried_tests:
                tested += versions[-1:]
            tested_sources = {cell.source for cell in tested}
            for cell in reversed(versions[-MAX_ANSWER_VERSIONS:]):
                if cell.source in tested_sources or self.cell_results[cell.id].is_stopped:
                    continue
                tested_sources.add(cell.source)
                is_above = self.program.is_above(cell, grade_id)
                self.kernel.restore_snapshot(grade_id if is_above else FINAL_SNAPSHOT)
                self.run_cell(cell)
                if self.is_better_result(grade_id, result := self.tester.run_test(grade_id)):
                    self.test_results[grade_id] = result
                if self.has_full_score(grade_id):
                    break

    def _needs_later_definition(self, index: int) -> bool:
        errors = self.cell_results[self.program.cells[index].id].errors
        messages = " ".join(error.message for error in errors)
        undefined = set(re.findall(r"name '(\w+)' is not defined", messages))
        later_cells = self.program.cells[index + 1 :] if undefined else []
        return any(undefined & statement.writes for statement in list_statements(later_cells))

    def _get_timeout(self, cell: NotebookNode) -> float:
        """Return the timeout for `cell`, divided by BACKOFF_FACTOR after repeated timeouts."""
        backoff = BACKOFF_FACTOR ** (len(self.stop_reasons) // TIMEOUTS_PER_BACKOFF)
        budget = (self.context.deadline - time.monotonic()) * MAX_BUDGET_FRACTION
        timeout = min(self.assignment.course.cell_seconds / backoff, budget)
        endless = self._endless_functions
        if endless and not endless & find_written_names(cell.source):
            definitions = [s for s in self.program.statements if s.is_definition]
            called = compute_backward_slice(find_read_names(analyze_cell(cell.source)), definitions)
            if any(endless & definition.writes for definition in called):
                timeout = min(timeout, ENDLESS_CALL_TIMEOUT)
        return max(timeout, MIN_CELL_TIMEOUT)
