"""Read the marks files that the grading page saves. Aliases are the keys in those files."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from kmeans_lab.errors import UserError
from kmeans_lab.instructor.checksums import compute_json_checksum
from kmeans_lab.instructor.course.assignment import Assignment
from kmeans_lab.instructor.json_files import read_json

MARKS_FORMAT = "kmeans-lab marks 1"
MAX_FILE_MB = 50

type Number = Annotated[float, Field(strict=True, allow_inf_nan=False)]
# A browser can save a lone surrogate, which neither SQLite nor UTF-8 can hold.
type Text = Annotated[
    str, AfterValidator(lambda text: text.encode(errors="replace").decode().strip())
]


@dataclass(frozen=True)
class ManualGrade:
    """What a grader gave one answer group."""

    score: Number
    comment: Text
    rubric_points: Annotated[dict[Text, Number], Field(alias="worths")]


@dataclass(frozen=True)
class QuestionState:
    """The page's working state for one question."""

    selections: Annotated[dict[str, Any], Field(alias="chosen")]
    """Has a key for each answer group that the grader has edited."""


@dataclass(frozen=True)
class MarksFile:
    format: str
    course_id: Annotated[str, Field(alias="course")]
    assignment: str
    grader_id: Annotated[Text, Field(alias="marker")]
    modified_milliseconds: Annotated[Number, Field(alias="changed")]
    grades: Annotated[dict[str, ManualGrade], Field(alias="marks")]
    """By answer group id."""
    questions: Annotated[dict[str, QuestionState], Field(alias="sheets")] = field(
        default_factory=dict
    )

    @cached_property
    def retracted_ids(self) -> set[str]:
        """The answer groups that the grader has edited and left without a score."""
        edited = {group_id for state in self.questions.values() for group_id in state.selections}
        return edited - self.grades.keys()


def compute_course_id(assignment: Assignment) -> str:
    """Return an id for the course of `assignment` that does not reveal its seed."""
    return compute_json_checksum(["marking", assignment.course.seed])[:16]


def read_marks_file(path: Path, assignment: Assignment) -> MarksFile:
    """Return the content of `path`, or raise UserError unless it holds marks for `assignment`."""
    if not path.is_file():
        raise UserError(f"{path} is not a file.")
    if path.stat().st_size > MAX_FILE_MB * 1_000_000:
        raise UserError(f"{path} is over {MAX_FILE_MB} MB, too large for a marks file.")
    try:
        content = read_json(path, MarksFile)
    except UserError, RecursionError:
        raise UserError(
            f"{path} is damaged, or is not a marks file. "
            "Ask the grader to press Save marks on their page, and to send the .json file."
        ) from None
    if content.format != MARKS_FORMAT:
        raise UserError(f"{path} has format {content.format!r}, expected {MARKS_FORMAT!r}.")
    if content.course_id != compute_course_id(assignment):
        raise UserError(f"{path} holds the marks of another course.")
    if content.assignment != assignment.name:
        raise UserError(
            f"{path} holds marks for {content.assignment!r}, not for {assignment.name!r}."
        )
    return content
