"""The student's own splits of the rides."""

from functools import partial

from kmeans_lab.checks.variables import (
    IncorrectAnswer,
    MissingAnswer,
    SubmittedVariables,
    VariableCheck,
)
from kmeans_lab.exercises.predefined_variables import add_given_variable_diagnosis, iter_taxi_errors
from kmeans_lab.exercises.split_indices import find_split_mistake


def evaluate_split(fractions: tuple[float, ...], answer: SubmittedVariables) -> None:
    parts, row_count = [answer.read_value(name) for name in answer.values], len(answer.rides)
    fifths = round(5 * fractions[0])
    if parts[0] == list(range(row_count * fifths // 5)):
        raise MissingAnswer("These rows are still the placeholder: they are not shuffled.")
    if mistake := find_split_mistake(row_count, fractions, parts):
        raise IncorrectAnswer(
            mistake,
            f"Each part must hold row numbers, out of {row_count:,}, in the shares {fractions}.",
        )


VARIABLE_CHECKS = [
    add_given_variable_diagnosis(iter_taxi_errors, check)
    for check in (
        VariableCheck("two-way split", partial(evaluate_split, (0.8, 0.2))),
        VariableCheck("three-way split", partial(evaluate_split, (0.6, 0.2, 0.2))),
    )
]
