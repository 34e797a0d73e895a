"""Examples of known mistakes, for reviewing them with a class."""

from collections.abc import Iterator
from typing import Any

from kmeans_lab.checks.catalog import get_builtin_exercises, get_known_mistakes
from kmeans_lab.checks.execution import to_jsonable
from kmeans_lab.checks.formatting import (
    FULL_DIGITS,
    MAX_QUOTED_ROWS,
    format_arguments,
    format_variable,
)
from kmeans_lab.checks.models import Case, Exercise, Function, run_mutant

MAX_EXAMPLE_LENGTH = 500  # Characters. A longer example is used only if there is no other.
RESULT_DIGITS = 4


def format_example(exercise: Exercise | None, mistake: str) -> str:
    """Format a small case that exposes a mistake, or return "" if there is none.

    Args:
        exercise: The exercise to search before the built-in ones.
        mistake: The name of the mistake.
    """
    for owner in filter(None, [exercise, *get_builtin_exercises().values()]):
        examples = []
        for case, mutant in _iter_failing_cases(owner, mistake):
            examples.append(_format_example(owner, case, mutant))
            if len(examples[-1]) <= MAX_EXAMPLE_LENGTH:
                break
        if examples:
            return min(examples, key=len)
    # A mistake without mutants can only be shown by a case of one of its topics.
    known = get_known_mistakes(exercise).get(mistake)
    if exercise and known:
        for case in exercise.get_cases():
            if case.topic in known.topics:
                return _format_example(exercise, case)
    return ""


def _format_example(exercise: Exercise, case: Case, mutant: Function | None = None) -> str:
    """Format `case` with its results, which are rounded unless that hides their difference."""
    results = {"expected": exercise.get_expected_value(case)}
    if mutant:
        results["this mistake"] = run_mutant(mutant, case)
    rounded = {format_variable("", value, RESULT_DIGITS) for value in results.values()}
    digits = RESULT_DIGITS if mutant and len(rounded) == len(results) else FULL_DIGITS
    lines = [format_variable(label, value, digits) for label, value in results.items()]
    return "\n".join([f"{exercise.name}, given", *format_arguments(exercise, case), *lines])


def replay(mistake: str) -> dict[str, Any] | None:
    """Return the arguments with which `KMeansStepper` shows `mistake`, or None.

    >>> sorted(replay("empty-nan"))
    ['init', 'points', 'update']
    """
    for exercise in get_builtin_exercises().values():
        if exercise.stepper_arguments is None:
            continue
        for case, mutant in _iter_failing_cases(exercise, mistake):
            arguments = exercise.stepper_arguments(case, mutant)
            if arguments and case.points.shape[1] == 2:
                return arguments
    return None


def _iter_failing_cases(exercise: Exercise, mistake: str) -> Iterator[tuple[Case, Function]]:
    """Yield each small case and mutant of `mistake` for which the mutant's result is wrong."""
    versions = [v for known in exercise.mistakes if known.name == mistake for v in known.mutants]
    for mutant in versions:
        for case in exercise.get_cases():
            first_argument = to_jsonable(case.args[0]) if case.args else None
            if isinstance(first_argument, list) and len(first_argument) > 2 * MAX_QUOTED_ROWS:
                continue
            result = run_mutant(mutant, case)
            if result is not None and not exercise.comparator(
                case, result, exercise.get_expected_value(case)
            ):
                yield case, mutant
