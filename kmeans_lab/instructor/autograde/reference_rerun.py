"""Charge a mistake once: rerun the notebook with reference answers in place of failed ones.

The rerun also restores the instructor's variables where the student changed them. It can only add
points. Student code could print a reference answer, so no output of the rerun is kept.
"""

from dataclasses import dataclass, field, replace

from nbformat import NotebookNode
from nbgrader.utils import is_solution

from kmeans_lab.checks.results import NOT_ATTEMPTED, CheckResult
from kmeans_lab.instructor.autograde.model_solution import ReferenceAnswer
from kmeans_lab.instructor.autograde.notebook_program import list_statements
from kmeans_lab.instructor.autograde.run import NotebookRun
from kmeans_lab.instructor.autograde.tester import NOT_EVALUATED, TestResult
from kmeans_lab.instructor.notebook.cells import (
    ORIGIN_KEY,
    CellOrigin,
    get_grade_id,
    is_student_cell,
    is_test,
)
from kmeans_lab.instructor.notebook.dataflow import ANY_NAME, find_written_names
from kmeans_lab.instructor.sanitize import is_inserted_cell


@dataclass
class RerunResults:
    """What the rerun changes about the first run."""

    test_results: dict[str, TestResult] = field(default_factory=dict)
    """The results that replace those of the first run, by grade id."""
    passed_with_reference: list[str] = field(default_factory=list)
    internal_errors: list[str] = field(default_factory=list)


def rerun_tests_with_reference(first: NotebookRun) -> RerunResults:
    """Rerun the tests that may have failed in the `first` run through an earlier mistake."""
    program, results = first.program, RerunResults()
    faulty_answers = [a for a in first.model_solution.answers if _is_answer_faulty(first, a)]
    dependencies, overwritten = {}, set()
    for grade_id in first.list_failed_tests():
        if _has_answer(first, grade_id):
            answers = [a for a in faulty_answers if _can_depend_on_answer(first, grade_id, a)]
            names = _find_overwritten_names(first, grade_id)
            overwritten |= names
            if answers or names:
                dependencies[grade_id] = answers
    if not dependencies:
        return results
    pending = _select_answers(faulty_answers, [a for used in dependencies.values() for a in used])
    relevant = {s for grade_id in dependencies for s in program.find_dependencies(grade_id)}
    installed: list[ReferenceAnswer] = []
    with NotebookRun(first.context) as run:
        run.stop_reasons = list(first.stop_reasons)
        run.test_results = dict(first.test_results)
        for cell in program.cells[: program.indices[list(dependencies)[-1]] + 1]:
            grade_id = get_grade_id(cell)
            if overwritten and not is_inserted_cell(cell):
                run.kernel.restore_variables(overwritten)
            if not is_test(cell):
                is_relevant = not relevant.isdisjoint(list_statements([cell]))
                if is_relevant or not first.cell_results[cell.id].is_stopped:
                    run.run_cell(cell)
                original = _get_original_cell(first, cell)
                if original and overwritten & find_written_names(original.source):
                    run.run_cell(original)
            elif grade_id in dependencies:
                used = [answer for answer in dependencies[grade_id] if answer in installed]
                _rerun_test(run, grade_id, sorted(n for a in used for n in a.names), results)
            for answer in pending:
                if answer.test_ids[-1] == grade_id and (
                    answer.is_function or not all(map(run.has_full_score, answer.test_ids))
                ):
                    code = "\n".join(statement.code for statement in answer.statements)
                    run.kernel.install_reference(answer.names, code, answer.inputs)
                    installed.append(answer)
        results.internal_errors += run.kernel.internal_errors
    return results


def _rerun_test(
    run: NotebookRun, grade_id: str, replaced: list[str], results: RerunResults
) -> None:
    previous, result = run.test_results[grade_id], run.tester.run_test(grade_id)
    check_result, names = result.check_result, " and ".join(replaced)
    if run.is_better_result(grade_id, result):
        if replaced:
            detail = (
                f", once a right {names} is put in. It keeps its points, because a mistake is "
                "charged only at its own task"
            )
            result = replace(result, check_result=replace(check_result, detail=detail))
            results.passed_with_reference.append(grade_id)
        run.test_results[grade_id] = results.test_results[grade_id] = result
    elif check_result.mistake == NOT_EVALUATED:
        results.internal_errors.append(f"{grade_id}: {check_result.review_reason}")
    elif not (previous.passed or check_result.mistake == previous.check_result.mistake):
        # The first run showed the earlier mistake. This is the task's own one.
        correction = f"a right {names} is put in" if replaced else "the given data is put back"
        own_mistake = CheckResult(
            check_result.subject,
            check_result.mistake,
            f"It still fails once {correction}.",
            hint=check_result.hint,
            review_reason=check_result.review_reason,
        )
        errors = previous.errors + result.errors
        results.test_results[grade_id] = replace(previous, check_result=own_mistake, errors=errors)


def _is_answer_faulty(run: NotebookRun, answer: ReferenceAnswer) -> bool:
    """Return whether `answer` failed, or later tasks may have used a wrong version of it."""
    if not all(map(run.has_full_score, answer.test_ids)):
        return True
    return answer.is_function and any(
        grade_id in run.initial_failures or len(run.program.find_answer_versions(grade_id)) > 1
        for grade_id in answer.test_ids
    )


def _has_answer(run: NotebookRun, grade_id: str) -> bool:
    is_blank = run.test_results[grade_id].check_result.mistake == NOT_ATTEMPTED
    names = run.assignment.tested_variables.get(grade_id, set()) | {ANY_NAME}
    is_written = any(statement.writes & names for statement in run.program.student_statements)
    return not is_blank or is_written or run.program.is_task_attempted(grade_id)


def _can_depend_on_answer(run: NotebookRun, grade_id: str, answer: ReferenceAnswer) -> bool:
    program = run.program
    if program.indices[answer.test_ids[-1]] >= program.indices[grade_id]:
        return False
    if answer.names & program.get_test_names(grade_id):
        # A test with no answer of its own tests the earlier one, and must not get ours.
        return bool(run.assignment.tested_variables.get(grade_id))
    # A function from a module or a class can be called without its name being read.
    is_opaque = answer.is_function and any(
        statement.writes & {*answer.names, ANY_NAME} and not statement.is_definition
        for statement in program.student_statements
    )
    return is_opaque or bool(answer.names & program.find_used_names(grade_id))


def _select_answers(
    faulty_answers: list[ReferenceAnswer], used_answers: list[ReferenceAnswer]
) -> list[ReferenceAnswer]:
    """Return the `used_answers`, and the faulty answers that those need as inputs."""
    selected: list[ReferenceAnswer] = []
    for answer in reversed(faulty_answers):
        if answer in used_answers or any(answer.names & later.inputs for later in selected):
            selected.append(answer)
    return selected[::-1]


def _find_overwritten_names(run: NotebookRun, grade_id: str) -> set[str]:
    """Return the instructor's variables and built-ins that a test uses, and the student changed."""
    names = set(run.program.shadowed_builtins)
    for cell in run.program.cells[: run.program.indices[grade_id]]:
        if is_student_cell(cell):
            names |= run.cell_results[cell.id].modified_variables
        if original := _get_original_cell(run, cell):
            names |= find_written_names(original.source) & run.model_solution.instructor_variables
    return names & run.program.find_used_names(grade_id)


def _get_original_cell(run: NotebookRun, cell: NotebookNode) -> NotebookNode | None:
    """Return the released version of `cell`, if that is an instructor cell which was edited."""
    if not is_student_cell(cell) or is_solution(cell) or is_inserted_cell(cell):
        return None
    released = next(other for other in run.assignment.cells if other.get("id") == cell.id)
    return NotebookNode(released, metadata=NotebookNode({ORIGIN_KEY: CellOrigin.INSTRUCTOR}))
