"""Extract the header and data rows from a grid of text, skipping titles and footnotes."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from kmeans_lab.datasets.grid import SAMPLE_LINE_COUNT, normalize_heading, read_grid
from kmeans_lab.datasets.number_parsing import is_cell_missing, is_number
from kmeans_lab.errors import UserError

DECIMAL_COMMAS = re.compile(r"-?\d+,\d+([\s;]+-?\d+,\d+)+")  # Such as 1,5 2,25


def read_table(
    path: str | Path, sheet: str | None = None, encoding: str | None = None
) -> tuple[pd.DataFrame, list[str]]:
    """Return the data rows as text, and remarks on how the file was parsed. Headings may repeat.

    Args:
        path: A text file, optionally gzipped, or a workbook.
        sheet: The worksheet's name. Required only if several contain numbers.
        encoding: The text encoding. By default it is detected.
    """
    grid = read_grid(path, sheet, encoding)
    sample = grid.head(SAMPLE_LINE_COUNT).to_numpy()
    if not any(is_number(cell) for cell in sample.flat):
        raise UserError(
            f"{Path(path).name} has no column of numbers. "
            "Columns must all be separated alike: by commas, semicolons, tabs or spaces."
        )
    last_line = ",".join(cell for cell in sample[-1] if cell)
    if grid.attrs.get("separator") == "," and DECIMAL_COMMAS.fullmatch(last_line):
        raise UserError(
            f"In {Path(path).name}, the commas could separate columns or be decimal commas. "
            "Save it with decimal points."
        )
    header_index, first_row = _find_header_and_first_row(sample)
    rows, remarks = _drop_footnotes(grid.iloc[first_row:])
    if legacy_encoding := grid.attrs.get("legacy_encoding"):
        remarks.append(
            f"Decoded as {legacy_encoding}, a legacy encoding. If the headings look wrong, "
            "pass encoding= or save the file as CSV UTF-8."
        )
    if header_index is None:
        rows = rows.loc[:, [_has_values(rows[column]) for column in rows]]
        remarks.append(f"Found no header, so the data start at line {grid.index[first_row]}.")
        return rows.set_axis([f"column {i + 1}" for i in range(rows.shape[1])], axis=1), remarks
    headings = [cell.strip() for cell in sample[header_index]]
    has_other_candidate = header_index > 0 and all(
        sample[header_index - 1]
    )  # Such as names above a line of units.
    if has_other_candidate or any(is_number(heading) for heading in headings):
        remarks.append(f"Took line {grid.index[header_index]} as the header.")
    if grid.attrs.get("separator") == " ":
        headings = _parse_spaced_header(headings, sum(_has_values(rows[name]) for name in rows))
    return _assign_headings(rows, headings), remarks


def find_columns(table: pd.DataFrame, names: Sequence[str]) -> list[str]:
    """Return the heading that matches each name, or raise UserError unless exactly one does.

    Args:
        table: The table to search.
        names: Column names. Case and whitespace are ignored.
    """
    headings = []
    for name in names:
        matches = [other for other in table if normalize_heading(other) == normalize_heading(name)]
        if not matches:
            raise UserError(f"There is no column {name!r}. The columns are {list(table)}.")
        if len(matches) > 1:
            raise UserError(f"More than one column is called {name!r}. Rename one.")
        headings += matches
    return headings


def _find_header_and_first_row(sample: np.ndarray) -> tuple[int | None, int]:
    """Return the index of the header, or None, and the index of the first data row."""
    numbers = np.vectorize(is_number)(sample)
    missing = np.vectorize(is_cell_missing)(sample)
    # Titles and headers contain text in the columns where data rows contain numbers.
    numeric = numbers.sum(axis=0) * 2 >= numbers.sum(axis=0).max()
    words = ~(numbers | missing)[:, numeric]
    widths = (sample != "").sum(axis=1)
    is_wide = widths * 2 > np.median(widths[numbers.any(axis=1)])
    first_row = int((is_wide & numbers.any(axis=1) & ~words.any(axis=1)).argmax())
    has_line_above = first_row > 0 and widths[first_row - 1] >= widths[first_row]
    if not has_line_above and _has_numeric_header(sample[first_row:, numeric]):
        return first_row, first_row + 1
    # The preceding row is also data if all its values are missing, or numeric except for a typo.
    while first_row > 1:
        is_all_missing = (
            not words[first_row - 1].any() and widths[first_row - 1] >= widths[first_row]
        )
        has_typo = is_wide[first_row - 2] and numbers[first_row - 1, numeric].mean() >= 0.5
        if not (is_all_missing or has_typo):
            break
        first_row -= 1
    # The header is the last preceding line with text in most numeric columns.
    candidates = np.flatnonzero(words[:first_row].mean(axis=1) >= 0.5)
    candidates = candidates[widths[candidates] * 2 >= widths[first_row]]
    if len(candidates) == 0:
        candidates = np.flatnonzero(is_wide[:first_row])
    if len(candidates) == 0:
        return None, first_row
    header_index = int(candidates[-1])
    return header_index, header_index + 1


def _has_numeric_header(rows: np.ndarray) -> bool:
    """Return whether the first of `rows` is a header although it is numeric."""
    if len(rows) < 2:
        return False
    first_row, second_row = ([cell.strip() for cell in row] for row in rows[:2])
    if _is_year_sequence(first_row) and not _is_year_sequence(second_row):
        return True
    # pandas calls unnamed columns 0, 1, 2, ... and leaves the heading of its index empty.
    has_index = first_row[0] == ""
    headings = first_row[1:] if has_index else first_row
    is_range_index = len(first_row) > 1 and headings == [str(i) for i in range(len(headings))]
    return is_range_index and (has_index or not any(cell.isdigit() for cell in second_row))


def _is_year_sequence(cells: list[str]) -> bool:
    years = [cell for cell in cells if cell]
    is_in_range = all(len(year) == 4 and "1800" <= year <= "2100" for year in years)
    return is_in_range and len(years) > 1 and years == sorted(set(years))


def _drop_footnotes(rows: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Drop trailing rows that contain only text, and return a remark if there were any."""
    end = len(rows)
    while end > 1 and rows.shape[1] > 1:
        cells = [cell for cell in rows.iloc[end - 1] if cell]
        if any(is_number(cell) or is_cell_missing(cell) for cell in cells):
            break
        end -= 1
    if end == len(rows):
        return rows, []
    count, line = len(rows) - end, rows.index[end]
    remark = (
        f"Dropped {count:,} of {len(rows):,} rows, from line {line} on, for holding no numbers."
    )
    return rows.iloc[:end], [remark]


def _has_values(column: pd.Series) -> bool:
    return any(cell.strip() for cell in column)


def _parse_spaced_header(cells: list[str], column_count: int) -> list[str]:
    """Return `column_count` headings from a header that was split at whitespace."""
    words = [cell for cell in cells if cell]
    if words[0] == "#" and len(words) > column_count:  # NumPy writes its header as a comment.
        words = words[1:]
    if column_count == 1:
        words = [" ".join(words)]
    if len(words) > column_count:
        raise UserError(
            "The header has more words than the rows have values. Where spaces separate "
            "the columns, write each heading as one word or put it in quotes."
        )
    return words + [""] * (len(cells) - len(words))


def _assign_headings(rows: pd.DataFrame, headings: list[str]) -> pd.DataFrame:
    # A title or a footnote may extend into columns that the table does not use.
    used_indices = [
        i for i, heading in enumerate(headings) if heading or _has_values(rows.iloc[:, i])
    ]
    rows, headings = rows.iloc[:, used_indices], [headings[i] for i in used_indices]
    if all(headings[:-1]) and not headings[-1] and _has_row_names(rows):
        headings = ["", *headings[:-1]]  # R omits the header cell of the row names.
    normalized = [normalize_heading(heading) for heading in headings]
    if "" in normalized[1:]:
        line = (rows.iloc[:, normalized.index("", 1)] != "").idxmax()
        raise UserError(
            f"Line {line} has a value in a column with no heading. Name that column or, "
            "if the file has decimal commas, save it with semicolons between the columns."
        )
    return rows.set_axis(headings, axis=1)


def _has_row_names(rows: pd.DataFrame) -> bool:
    """Return whether each row has a unique name or number, followed by all its values."""
    names, last = rows.iloc[:, 0], rows.iloc[:, -1]
    if not names.is_unique or not all(last):
        return False
    # With no decimal point in the data, the extra field may result from a decimal comma.
    has_point = any("." in cell and is_number(cell) for cell in rows.to_numpy().flat)
    if rows.attrs.get("separator") == "," and not has_point:
        return False
    if all(name.isdecimal() for name in names):
        return names.map(int).is_monotonic_increasing
    return not any(is_number(name) for name in names)
