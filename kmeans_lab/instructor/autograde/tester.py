"""Run the statements of a test cell. The package's checks are evaluated outside the kernel."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from kmeans_lab.checks.execution import CallOptions
from kmeans_lab.checks.results import NOT_ATTEMPTED, UNEXPLAINED, CheckResult
from kmeans_lab.instructor.autograde.check_calls import (
    CheckCall,
    FunctionCheckCall,
    VariableCheckCall,
    is_hidden_check_import,
    parse_check_call,
)
from kmeans_lab.instructor.checker import Checker
from kmeans_lab.instructor.course.assignment import Assignment
from kmeans_lab.instructor.kernel import (
    ExecutionError,
    KernelClient,
    KernelDiedError,
    KernelPool,
    StopReason,
)
from kmeans_lab.instructor.notebook.syntax import parse_cell

# The mistake names that only the grader gives. Courses store them.
FAILED_ASSERTION = "failed-assertion"
CRASHED = "crashed"
ENDLESS_LOOP = "endless-loop"
NOT_EVALUATED = "could-not-judge"
NO_RESULT = "no-result"
HIDDEN_FAILURE_DETAIL = "It fails a hidden test."


@dataclass(frozen=True)
class TestResult:
    """The result of one test cell."""

    check_result: CheckResult
    partial_credit: float | None = None
    """The number in which an instructor's test ends, which nbgrader reads as its score."""
    check_call: CheckCall | None = None
    """The call that gave `check_result`, unless a plain statement did."""
    is_hidden: bool = False
    """Whether the visible part passed, and this result comes from the hidden part."""
    errors: tuple[ExecutionError, ...] = ()
    """What the student's code raised under test."""
    test_error: str = ""
    """The failing line of the test, and its error. Only instructors may see it."""

    @property
    def passed(self) -> bool:
        return self.check_result.passed

    def compute_score(self, max_score: float) -> float:
        """Return the points earned, out of `max_score`."""
        if not self.passed:
            return 0
        return max_score if self.partial_credit is None else min(self.partial_credit, max_score)


class Tester:
    """Runs the tests of `assignment` against the namespace of `kernel`."""

    def __init__(self, assignment: Assignment, kernel: KernelClient, pool: KernelPool) -> None:
        self._assignment, self._kernel, self._pool = assignment, kernel, pool
        self._checker = Checker(assignment.course.exercises_directory)

    def run_visible_part(self, grade_id: str) -> TestResult:
        """Run the statements of test `grade_id` that students can see."""
        test = self._assignment.tests[grade_id]
        if test.syntax_error:
            return _build_unevaluated_result(grade_id, test.syntax_error)
        return self._run_statements(grade_id, test.visible, is_hidden=False)

    def run_hidden_part(self, grade_id: str, visible_result: TestResult) -> TestResult:
        """Run the hidden statements of test `grade_id`, after a passing `visible_result`."""
        statements = self._get_hidden_statements(grade_id)
        if not statements:
            return visible_result
        self._kernel.restore_variables(self._assignment.locked_variables)
        if hidden_files := self._assignment.hidden_files:
            self._kernel.write_files(hidden_files)
        result = self._run_statements(grade_id, statements, is_hidden=True)
        if hidden_files:
            self._kernel.remove_files(hidden_files)
        if not result.passed:
            return replace(result, is_hidden=True)
        if result.partial_credit is None:
            return visible_result
        return replace(visible_result, partial_credit=result.partial_credit)

    def run_test(self, grade_id: str) -> TestResult:
        """Run both parts of test `grade_id`."""
        result = self.run_visible_part(grade_id)
        return self.run_hidden_part(grade_id, result) if result.passed else result

    def _get_hidden_statements(self, grade_id: str) -> list[ast.stmt]:
        """Every function check is repeated on hidden inputs, even if the cell does not say so."""
        test = self._assignment.tests[grade_id]
        explicit_code = "".join(map(ast.unparse, test.hidden))
        calls = [parse_check_call(node, self._assignment.constants) for node in test.visible]
        implicit_calls = [
            f"hidden_check({call.variable}, part={call.part!r})"
            for call in calls
            if isinstance(call, FunctionCheckCall)
            and f"hidden_check({call.name}," not in explicit_code
        ]
        return parse_cell("\n".join(implicit_calls)) + test.hidden

    def _run_statements(
        self, grade_id: str, statements: Sequence[ast.stmt], is_hidden: bool
    ) -> TestResult:
        """Return the result of the first statement that fails, or else of the last."""
        result = TestResult(CheckResult(grade_id))
        for number, statement in enumerate(statements, start=1):
            code = ast.unparse(statement)
            try:
                if call := parse_check_call(statement, self._assignment.constants):
                    result = self._run_check(call)
                elif not is_hidden_check_import(statement):
                    value = self._kernel.evaluate_statement(
                        code, isinstance(statement, ast.Expr), is_replayed=not is_hidden
                    )
                    is_last = number == len(statements)
                    result = _score_statement_value(grade_id, code, value, is_hidden, is_last)
            except KernelDiedError as error:
                if error.reason is StopReason.DEADLINE:
                    return _build_unevaluated_result(grade_id, str(error))
                mistake = ENDLESS_LOOP if error.reason is StopReason.TIMEOUT else CRASHED
                return TestResult(CheckResult(grade_id, mistake, f"The test was stopped: {error}."))
            except InterruptedError:
                raise
            except Exception as error:  # A forged reply, or a bug in the test or in the checker.
                return _build_unevaluated_result(
                    grade_id, f"{code}\n{type(error).__name__}: {error}"
                )
            if not result.passed:
                break
        return result

    def _run_check(self, call: CheckCall) -> TestResult:
        if isinstance(call, VariableCheckCall):
            check_result = self._checker.run_variable_check(
                call.name,
                self._assignment.release_directory / call.rides_file,
                self._kernel.read_variables(call.expressions),
                self._assignment.constants,
                self._pool.extract_marks,
            )
            return TestResult(check_result, check_call=call)
        errors = []

        def call_function_in_kernel(
            args: Sequence[Any], timeout: float, options: CallOptions
        ) -> Any:
            call_result = self._kernel.call_function(call.variable, args, timeout, options)
            is_perturbed = options.policy and options.policy.perturb_arguments
            if call_result.get("error") and not is_perturbed:
                errors.append(ExecutionError.from_reply(call_result))
            return call_result

        if call.seed is None:
            check_result = self._checker.run_visible_check(
                call.name, call.part, call_function_in_kernel
            )
        else:
            seed = self._assignment.course.seed + call.seed
            check_result = self._checker.run_hidden_check(
                call.name, call.part, seed, call_function_in_kernel
            )
        return TestResult(check_result, check_call=call, errors=tuple(errors))


def _build_unevaluated_result(grade_id: str, test_error: str) -> TestResult:
    reason = f"the grader could not evaluate it ({' '.join(test_error.split())[:240]})"
    detail = "The grader could not evaluate this test."
    check_result = CheckResult(grade_id, NOT_EVALUATED, detail, review_reason=reason)
    return TestResult(check_result, test_error=test_error)


def _score_statement_value(
    grade_id: str, code: str, value: Any, is_hidden: bool, is_last: bool
) -> TestResult:
    """Score one plain statement of a test, as nbgrader does. Only the last one's value counts."""
    errors: tuple[ExecutionError, ...] = ()
    if isinstance(value, ExecutionError):
        mistake = NOT_ATTEMPTED if value.name == "NotImplementedError" else FAILED_ASSERTION
        message, errors = f"{code}\n{value}", (value,)
    elif not is_last or not isinstance(value, int | float) or value is True:
        return TestResult(CheckResult(grade_id))
    elif value > 0:
        return TestResult(CheckResult(grade_id), partial_credit=value)
    else:
        mistake, message = UNEXPLAINED, f"{code}\nThe test gave {value}."
    check_result = CheckResult(grade_id, mistake, HIDDEN_FAILURE_DETAIL if is_hidden else message)
    return TestResult(check_result, errors=errors, test_error=message)
