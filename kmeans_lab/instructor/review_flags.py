"""The one type for anything that an instructor must decide before a grade is final."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ReviewFlag:
    """A reason to give a submission the status `review`, which keeps it out of uploads."""

    reason: str
    grade_id: str = ""
    """The cell whose score is affected. Empty if the flag concerns the whole submission."""
