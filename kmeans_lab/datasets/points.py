"""Read points from a user's file."""

import logging
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from kmeans_lab.datasets.columns import numeric_columns
from kmeans_lab.datasets.number_parsing import is_numeric_column, parse_table
from kmeans_lab.datasets.table import find_columns, read_table
from kmeans_lab.errors import UserError

logger = logging.getLogger("kmeans_lab")

SUMMARY_LABEL = re.compile(
    r"(grand |sub)?(totals?|sum|mean|average|summe|gesamt)\b:?", re.IGNORECASE
)


def read_points(
    path: str | Path,
    columns: Sequence[str] | str | None = None,
    *,
    decimal: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Return the numeric columns of a text file or a workbook.

    Excluded columns and rows are logged, and listed in the result's `attrs["remarks"]`.

    Args:
        path: A text file, optionally gzipped, or a workbook.
        columns: The names of the columns to return. By default, all numeric columns except ids.
        decimal: The decimal separator, "." or ",". Required only if the numbers are ambiguous.
        sheet: The worksheet's name. Required only if several contain numbers.
        encoding: The text encoding, such as "cp1251". By default it is detected, and a remark names
            any encoding other than Unicode.
    """
    table, remarks = read_table(path, sheet, encoding)
    last_row = [cell.strip() for cell in table.iloc[-1]]
    if any(SUMMARY_LABEL.fullmatch(cell) for cell in last_row):
        raise _build_totals_error(table.index[-1])
    if columns is None:
        numeric_names = find_columns(
            table, [name for name, column in table.items() if is_numeric_column(column)]
        )
    else:
        numeric_names = find_columns(table, [columns] if isinstance(columns, str) else columns)
        table = table[numeric_names]
        table.attrs["selected_columns"] = numeric_names
    numbers = parse_table(table[numeric_names], decimal)
    if _has_totals_row(numbers, has_label=any(SUMMARY_LABEL.match(cell) for cell in last_row)):
        raise _build_totals_error(table.index[-1])

    points, exclusion_remarks = numeric_columns(table.assign(**numbers))
    for key in ("separator", "legacy_encoding"):
        points.attrs.pop(key, None)
    points.attrs["remarks"] = remarks + exclusion_remarks
    for remark in points.attrs["remarks"]:
        logger.warning("%s: %s", Path(path).name, remark)
    return points.reset_index(drop=True)


def _has_totals_row(numbers: pd.DataFrame, has_label: bool) -> bool:
    """Check the sums as well as the label, since "Total Eclipse" may be a film's title."""
    other_rows, last = numbers.iloc[:-1], numbers.iloc[-1]
    if (
        len(other_rows) < 5 and not has_label
    ):  # A few small numbers can sum to the last row by chance.
        return False
    is_sum = np.isclose(last, other_rows.sum(), rtol=1e-3) & (last > other_rows.max())
    return bool(is_sum.sum() * 2 > last.count())


def _build_totals_error(line: int) -> UserError:
    return UserError(f"Line {line} looks like a total, not a point. Delete it.")
