"""The framework that checks a student's functions and variables, and diagnoses mistakes."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

from kmeans_lab.checks.catalog import find_course_directory, find_exercise, get_builtin_exercises
from kmeans_lab.checks.chart_marks import extract_chart_marks, has_curve
from kmeans_lab.checks.execution.introspection import find_student_callees
from kmeans_lab.checks.function_checks import (
    create_local_caller,
    evaluate_function,
    get_speed_warning,
)
from kmeans_lab.checks.models import Exercise, Property, VariableExercise
from kmeans_lab.checks.results import NOT_ATTEMPTED, CheckFailed, print_wrapped_text, report_result
from kmeans_lab.checks.variable_checks import evaluate_variables, serialize_variable

__all__ = ["CheckFailed", "Property", "VariableExercise", "check", "check_result", "has_curve"]


def check(function: Any, part: str = "all") -> None:
    """Run a function on its exercise's visible cases, and print the result.

    Args:
        function: The answer. Its name selects the exercise.
        part: "basics" for the basic cases only, or "all".

    Raises:
        CheckFailed: If the function is wrong or not attempted.
    """
    # A lambda or a decorated function has the exercise's name only as a global variable.
    caller_globals = sys._getframe(1).f_globals
    function_name = getattr(function, "__name__", repr(function)[:40])
    names = [name for name, value in caller_globals.items() if value is function] + [function_name]
    exercise = next(filter(None, map(_find_exercise, names)), None)
    if exercise is None or not callable(function):
        raise ValueError(
            f"There is no check for {function_name}. Pass the function itself, under the name "
            f"that its task gives. There are checks for {', '.join(get_builtin_exercises())}."
        )
    result = evaluate_function(exercise, part, create_local_caller(function))
    if result.mistake not in (None, NOT_ATTEMPTED) and (helpers := _find_failing_helpers(function)):
        advice = f"It calls your {' and '.join(helpers)}: mend that first, as its own check fails."
        result = replace(result, detail=f"{result.detail}\n{advice}".strip())
    report_result(result)
    if part == "all" and (warning := get_speed_warning(exercise, function)):
        print_wrapped_text(warning)


def check_result(name: str, rides_file: str = "", /, **values: Any) -> None:
    """Evaluate a task's variables as the grader will, and print the result.

    Args:
        name: The name of the variable check.
        rides_file: The path of the taxi rides, for the checks that read them.
        **values: The student's variables, by name.

    Raises:
        CheckFailed: If a variable is wrong or missing.
    """
    serialized = {key: serialize_variable(value) for key, value in values.items()}
    notebook_globals = sys._getframe(1).f_globals
    report_result(
        evaluate_variables(
            name,
            Path(rides_file),
            serialized,
            notebook_globals,
            extract_chart_marks,
            _find_exercises_directory(),
        )
    )


def _find_exercises_directory() -> Path | None:
    course = find_course_directory()
    return course / "exercises" if course else None


def _find_exercise(name: str) -> Exercise | None:
    return find_exercise(name, _find_exercises_directory())


def _find_failing_helpers(function: Any) -> list[str]:
    return [
        name
        for name, helper in find_student_callees(function).items()
        if (exercise := _find_exercise(name))
        and not evaluate_function(exercise, "all", create_local_caller(helper)).passed
    ]
