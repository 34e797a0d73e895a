"""Detect that a variable which the handout provides was overwritten, or is stale.

Only a student's own check sees the notebook's variables. The grader passes just its constants.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from kmeans_lab.checks.execution import to_float_array
from kmeans_lab.checks.models import Mistake
from kmeans_lab.checks.variables import (
    IncorrectAnswer,
    MissingAnswer,
    SubmittedVariables,
    VariableCheck,
)

DATA_OVERWRITTEN = Mistake(
    "data-overwritten",
    "Some code has changed a variable that the handout gave you. Give your own variable another "
    "name, or work on a copy. Then restart the kernel and run all cells.",
)
STALE_VARIABLE = Mistake(
    "stale-variable",
    "Your split has changed since that variable was set, or other code has reused its name. Run "
    "the cell `train, test = ...` again, and then your answers below it.",
)
Finder = Callable[[SubmittedVariables], Iterator[IncorrectAnswer]]


def _is_value_changed(value: Any, expected: np.ndarray) -> bool:
    """Return whether `value` differs from `expected` by more than a conversion to float32."""
    array = to_float_array(value)
    return array is None or array.shape != expected.shape or not np.allclose(array, expected, 1e-6)


def _iter_overwritten_variables(
    answer: SubmittedVariables, given: dict[str, np.ndarray]
) -> Iterator[IncorrectAnswer]:
    for name, expected in given.items():
        if name in answer.constants and _is_value_changed(answer.constants[name], expected):
            yield IncorrectAnswer(
                DATA_OVERWRITTEN, f"`{name}` no longer holds what the handout put in it."
            )


def iter_blobs_errors(answer: SubmittedVariables) -> Iterator[IncorrectAnswer]:
    """Yield an error for each of `X`, `start` and `z` that differs from the handout's."""
    from kmeans_lab.datasets import example

    blobs = example("blobs")
    given = {"X": blobs.points, "start": blobs.start}
    if "sums" in answer.values:
        given["z"] = blobs.points[20]
    yield from _iter_overwritten_variables(answer, given)


def iter_taxi_errors(answer: SubmittedVariables) -> Iterator[IncorrectAnswer]:
    """Yield an error if `rides` is overwritten, or if `train` or `test` is not its rows."""
    yield from _iter_overwritten_variables(answer, {"rides": answer.rides})
    is_split_check = all(name.endswith("_rows") for name in answer.values)
    for name in () if is_split_check else ("train", "test"):  # They are set after that check.
        rows_name = f"{name}_rows"
        if name in answer.constants and rows_name in answer.values:
            try:
                expected = answer.read_rows(rows_name)
            except (IncorrectAnswer, MissingAnswer):
                continue  # The check of the split reports it.
            if _is_value_changed(answer.constants[name], expected):
                yield IncorrectAnswer(STALE_VARIABLE, f"`{name}` is not `rides[{rows_name}]`.")


def add_given_variable_diagnosis(iter_errors: Finder, check: VariableCheck) -> VariableCheck:
    """Return `check`, changed to report a wrong given variable in place of its own failure.

    An answer that passes still passes, and one that is missing is still not attempted.

    Args:
        iter_errors: Yields an error for each given variable that is wrong.
        check: A check whose answer is computed from those variables.
    """

    def evaluate_answer(answer: SubmittedVariables) -> None:
        try:
            check.evaluate(answer)
        except IncorrectAnswer as failure:
            raise next(iter_errors(answer), failure) from None
        except MissingAnswer as missing:
            for error in iter_errors(answer):
                hint = error.mistake.hint if error.mistake else ""
                raise MissingAnswer(f"{error.detail} {hint}\n{missing}") from None
            raise

    mistakes = [*check.mistakes, DATA_OVERWRITTEN, STALE_VARIABLE]
    return replace(check, evaluate=evaluate_answer, mistakes=mistakes)
