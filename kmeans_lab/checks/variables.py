"""The data model of a variable check, and validated access to a student's variables."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from kmeans_lab.checks.common_mistakes import (
    FORBIDDEN_CALL,
    NOT_ROW_NUMBERS,
    PART_SIZES,
    WRONG_SHAPE,
)
from kmeans_lab.checks.execution import to_float_array
from kmeans_lab.checks.models import Mistake

ChartMark = dict[str, Any]
"""One rendered symbol, bar or line vertex."""
MarkExtractor = Callable[[dict[str, Any]], list[list[ChartMark]]]

NOT_ALTAIR = Mistake(
    "not-altair",
    "The task asks for an Altair chart, stored under this name. A matplotlib, seaborn or pandas "
    "plot does not count.",
)
CHART_DATA = Mistake(
    "chart-data",
    "Which columns go to x and y, and are they numbers? If there are several curves, does "
    "`color=` separate them? Are all the rows there, and do the layers share their axes?",
)
CHART_LAYER = Mistake(
    "chart-layer",
    "A layer or a line that the task names is missing, has other values, or is in a chart of its "
    "own. Join layers with +, or give each line its rows in one long table.",
)
CHART_MISTAKES = [NOT_ALTAIR, CHART_DATA, CHART_LAYER]


class IncorrectAnswer(Exception):
    """A variable is wrong. `mistake` is None if the cause is unknown."""

    def __init__(self, mistake: Mistake | None, detail: str) -> None:
        self.mistake, self.detail = mistake, detail


class MissingAnswer(Exception):
    """The task has not been attempted."""


@dataclass(frozen=True)
class VariableCheck:
    """A named check of the variables that a task asks for."""

    name: str
    evaluate: Callable[["SubmittedVariables"], None]
    """Raises IncorrectAnswer or MissingAnswer unless the answer is correct."""
    mistakes: Sequence[Mistake] = ()


@lru_cache(maxsize=2)
def _read_rides(path: Path, modified: int) -> np.ndarray:
    from kmeans_lab.datasets import taxi_rides

    return np.ascontiguousarray(taxi_rides(path).to_numpy())


@dataclass
class SubmittedVariables:
    """A student's variables. The `read_` methods raise IncorrectAnswer or MissingAnswer."""

    values: dict[str, Any]
    constants: Mapping[str, Any]
    """The notebook's constants, such as PRICES."""
    rides_file: Path
    extract_marks: MarkExtractor
    _rows: dict[str, np.ndarray] = field(default_factory=dict)

    @cached_property
    def rides(self) -> np.ndarray:
        return _read_rides(self.rides_file.resolve(), self.rides_file.stat().st_mtime_ns)

    def read_value(self, name: str) -> Any:
        """Return the variable `name`, which must be set."""
        if self.values.get(name) in (None, {"items": []}):
            raise MissingAnswer(
                f"`{name}` has no value yet. If you did answer, look for an error in that cell, "
                "or another name."
            )
        return self.values[name]

    def read_array(self, name: str, shape: tuple[int, ...] = ()) -> np.ndarray:
        """Return the variable `name` as a finite float array of this `shape`."""
        return require_shape(self.read_value(name), shape, f"`{name}`")

    def read_rows(self, name: str) -> np.ndarray:
        """Return the rides that the row numbers in the variable `name` select."""
        if name not in self._rows:
            rows = to_float_array(self.read_value(name))
            if rows is None or rows.ndim != 1 or not ((rows >= 0) & (rows < len(self.rides))).all():
                raise IncorrectAnswer(
                    NOT_ROW_NUMBERS, f"`{name}` must hold row numbers, not the rides themselves."
                )
            if len(rows) < len(self.rides) / 20:
                raise IncorrectAnswer(PART_SIZES, f"`{name}` holds only {len(rows)} rows.")
            self._rows[name] = self.rides.take(rows.astype(int), axis=0)
        return self._rows[name]

    def read_subsets(self, *required: str) -> dict[str, np.ndarray]:
        """Return the `required` subsets of rides, any other valid ones, and all rides, by name."""
        named = {name: self.read_rows(name) for name in required}
        for name in self.values:
            if name.endswith("_rows"):
                with suppress(IncorrectAnswer, MissingAnswer):  # Another check reports it.
                    named[name] = self.read_rows(name)
        return {**named, "all the rides": self.rides}

    def read_panels(self, name: str) -> list[list[ChartMark]]:
        """Return the marks in each panel of the chart in the variable `name`."""
        from kmeans_lab.charts import rendering

        previous_cell = str(self.constants.get("_i"))  # As IPython keeps it.
        used_other_library = name in previous_cell and re.search(
            r"\b(plt|sns)\.|\.plot\b", previous_cell
        )
        chart = self.values.get(name) if used_other_library else self.read_value(name)
        if not isinstance(chart, dict) or "chart" not in chart:
            raise IncorrectAnswer(NOT_ALTAIR, f"`{name}` does not hold an Altair chart.")
        if rendering.CHART_SIGNATURE in json.dumps(chart):
            raise IncorrectAnswer(FORBIDDEN_CALL, "This chart comes from kmeans_lab.charts.")
        try:
            return self.extract_marks(chart["chart"])
        except ValueError:
            raise IncorrectAnswer(
                CHART_DATA, "The chart cannot be drawn from its own data."
            ) from None


def require_shape(value: Any, shape: tuple[int, ...], label: str) -> np.ndarray:
    """Return `value` as a finite float array of `shape`, or raise an error that names `label`."""
    array = to_float_array(value)
    if array is not None and array.squeeze().shape == shape:
        array = array.squeeze()
    if array is None and _is_clustering(value):
        found = "is a pair: unpack (centroids, labels)"
    elif array is None and isinstance(value, list) and len(shape) == 2:
        rows = [to_float_array(row) for row in value]
        uneven = (i for i, row in enumerate(rows) if row is None or row.shape != shape[1:])
        found = f"has a row, number {next(uneven, 0)}, that is not {shape[1]} numbers"
    elif array is None:
        found = "is a dictionary" if isinstance(value, dict) else f"is {str(value)[:40]}"
    elif array.shape != shape:
        found = f"has shape {array.shape}"
    elif not (np.abs(array) < 1e100).all():
        found = "holds NaN or infinity"
    else:
        return array
    expected = f"finite numbers of shape {shape}" if shape else "one finite number"
    raise IncorrectAnswer(WRONG_SHAPE, f"{label} must be {expected}, but it {found}.")


def _is_clustering(value: Any) -> bool:
    """Return whether `value` is a table and a vector, like the result of `run_kmeans`."""
    arrays = [to_float_array(item) for item in value] if isinstance(value, list) else []
    return [array is not None and array.ndim for array in arrays] == [2, 1]


def get_mark_positions(marks: list[ChartMark]) -> np.ndarray:
    """Return the (x, y) pixel coordinates of `marks`, with y pointing up."""
    return np.array([[mark["x"], -mark["y"]] for mark in marks], dtype=float).reshape(-1, 2)


def normalize_coordinates(coordinates: np.ndarray) -> np.ndarray:
    """Scale each column of `coordinates` to [0, 1], so that pixels and data are comparable."""
    span = np.ptp(coordinates, axis=0)
    return (coordinates - coordinates.min(axis=0)) / np.where(span > 0, span, 1)
