"""A student's entries for one problem, and the hint for each."""

import re
from fractions import Fraction

from kmeans_lab.exercises.manual_calculation_mistakes import (
    CENTROID_ADVICE,
    DISTANCE_ADVICE,
    LABEL_ADVICE,
)
from kmeans_lab.practice.mistakes import FIELD_MISTAKES
from kmeans_lab.practice.solution import AnswerField, FieldKind, Solution

NUMBER_PATTERN = re.compile(r"[-+]?(\d{1,9}(\.\d{0,20}|/[1-9]\d{0,8})?|\.\d{1,20})")
DEFAULT_HINTS = {
    FieldKind.DISTANCE: DISTANCE_ADVICE,
    FieldKind.CLUSTER: LABEL_ADVICE,
    FieldKind.CHANGES: "Go down the table, and count the points whose cluster differs from before.",
    FieldKind.CENTROID: CENTROID_ADVICE,
}


def parse_fraction(text: str) -> Fraction | None:
    """Parse an integer, a decimal with a point or a comma, or a fraction. Otherwise return None.

    >>> [str(parse_fraction(text)) for text in ("4.0", " −3", "4,5", "9 / 2", "four")]
    ['4', '-3', '9/2', '9/2', 'None']
    """
    normalized = re.sub(r"\s*/\s*", "/", text.strip()).replace("−", "-").replace(",", ".")
    return Fraction(normalized) if NUMBER_PATTERN.fullmatch(normalized) else None


def is_approximation(text: str, value: float) -> bool:
    """Return whether `text` is `value`, exactly or rounded or truncated to its decimal places.

    >>> is_approximation("4.66", 14 / 3), is_approximation("4", 13**0.5)
    (True, False)
    >>> is_approximation("3.6", 13**0.5)
    True
    """
    number = parse_fraction(text)
    n_decimals = len(text.replace(",", ".").partition(".")[2].strip().rstrip("0"))
    tolerance = 10.0**-n_decimals if n_decimals > 0 else 0
    return number is not None and abs(number - value) < max(0.99 * tolerance, 1e-9)


class Worksheet:
    """The entries for one problem, which is solved one stage at a time."""

    def __init__(self, solution: Solution) -> None:
        self.solution = solution
        self.stages = solution.build_stages()
        self.entries: dict[AnswerField, str] = {}

    @property
    def current_fields(self) -> list[AnswerField]:
        """The fields of the first stage that is not all correct. Empty once it is solved."""
        for stage in self.stages:
            if not all(self.is_field_correct(field) for field in stage):
                return stage
        return []

    def parse_entry(self, field: AnswerField) -> Fraction | None:
        return parse_fraction(self.entries.get(field, ""))

    def is_field_correct(self, field: AnswerField) -> bool:
        return self.parse_entry(field) == field.answer

    def set_entry(self, field_name: str, text: str) -> None:
        """Store `text` for the field named `field_name`, if it is in the current stage."""
        for field in self.current_fields:
            if field.name == field_name:
                self.entries[field] = text.strip()

    def get_hint(self, field: AnswerField) -> str:
        """Return the hint for the entry in `field`, or "" if the entry is correct or empty."""
        text = self.entries.get(field, "")
        if not text or self.is_field_correct(field):
            return ""
        if text == "?":
            return f"{field.explanation}."
        if self.parse_entry(field) is None:
            return "Write one number here, or ? to see the working."
        # A mistake that would have spoiled one of the correct entries was not made.
        evidence = [field] + [
            other
            for other in self.entries
            if (other.kind, other.iteration_index) == (field.kind, field.iteration_index)
            and self.is_field_correct(other)
        ]
        for field_mistake in FIELD_MISTAKES:
            if field_mistake.kind is field.kind:
                for table in field_mistake.compute_mutant_tables(
                    self.solution, field.iteration_index
                ):
                    if all(is_approximation(self.entries[f], table[f.index]) for f in evidence):
                        return field_mistake.mistake.hint
        return f"Not {text}. {DEFAULT_HINTS[field.kind]} Write ? to see the working."
