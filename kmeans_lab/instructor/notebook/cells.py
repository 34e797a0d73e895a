"""Accessors for the metadata that nbgrader and this package store in a cell."""

from collections.abc import Mapping
from enum import StrEnum
from typing import Any

from nbformat import NotebookNode
from nbgrader.utils import is_grade, is_solution

ORIGIN_KEY = "role"


class CellOrigin(StrEnum):
    """Who wrote a cell of a sanitized notebook. Autograded notebooks store these values."""

    INSTRUCTOR = "ours"
    STUDENT = "theirs"
    STUB = "stub"
    """An answer cell that the student left as it was released."""


def get_origin(cell: Mapping[str, Any]) -> CellOrigin | None:
    """Return the origin of `cell`, or None if it is not from a sanitized notebook."""
    value = cell.get("metadata", {}).get(ORIGIN_KEY)
    return CellOrigin(value) if value in CellOrigin else None


def is_student_cell(cell: Mapping[str, Any]) -> bool:
    """Return whether the student wrote or edited `cell`."""
    return get_origin(cell) is CellOrigin.STUDENT


def get_grade_id(cell: Mapping[str, Any]) -> str:
    """Return nbgrader's grade id for `cell`, or an empty string."""
    return cell["metadata"].get("nbgrader", {}).get("grade_id", "")


def is_test(cell: NotebookNode) -> bool:
    """Return whether `cell` is an autograder test cell."""
    return is_grade(cell) and not is_solution(cell) and cell.cell_type == "code"
