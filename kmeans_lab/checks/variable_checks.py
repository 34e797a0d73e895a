"""Evaluate the variables that a student submits as a task's result."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from kmeans_lab.checks.catalog import find_course_exercise, get_variable_checks
from kmeans_lab.checks.execution import to_jsonable
from kmeans_lab.checks.models import VariableExercise
from kmeans_lab.checks.properties import require_properties
from kmeans_lab.checks.results import NOT_ATTEMPTED, CheckResult, create_failure
from kmeans_lab.checks.variables import (
    IncorrectAnswer,
    MarkExtractor,
    MissingAnswer,
    SubmittedVariables,
    VariableCheck,
)


def serialize_variable(value: Any) -> Any:
    """Return `to_jsonable(value)` or, for an Altair chart, its specification."""
    if any(kind.__name__ == "TopLevelMixin" for kind in type(value).__mro__):
        import altair as alt

        with alt.data_transformers.enable("default", max_rows=None):
            return {"chart": value.to_dict(validate=False)}
    return to_jsonable(value)


def evaluate_variables(
    name: str,
    rides_file: Path,
    values: dict[str, Any],
    constants: Mapping[str, Any],
    extract_marks: MarkExtractor,
    exercises_directory: Path | None = None,
) -> CheckResult:
    """Run a variable check.

    Args:
        name: The name of the check.
        rides_file: The path of the taxi rides. It is read only if the check needs it.
        values: The student's variables, each converted by `serialize_variable`.
        constants: The notebook's constants, such as PRICES.
        extract_marks: Lays out a chart specification.
        exercises_directory: The course's own exercises, which override the built-in checks.
    """
    checks = get_variable_checks()
    if isinstance(exercise := find_course_exercise(name, exercises_directory), VariableExercise):
        checks = {name: VariableCheck(name, partial(require_properties, exercise.properties))}
    if name not in checks:
        raise ValueError(
            f"There is no variable check called {name!r}. Choose from {', '.join(checks)}."
        )
    try:
        checks[name].evaluate(SubmittedVariables(values, constants, rides_file, extract_marks))
    except MissingAnswer as missing:
        return CheckResult(name, NOT_ATTEMPTED, str(missing))
    except IncorrectAnswer as error:
        return create_failure(name, error.mistake, error.detail)
    return CheckResult(name)
