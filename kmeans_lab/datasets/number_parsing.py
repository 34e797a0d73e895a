"""Parse localized numbers: 1234.5, 1,234.5, 1.234,5, $12 or 45%."""

import re
from contextlib import suppress

import numpy as np
import pandas as pd

from kmeans_lab.errors import UserError

MISSING_VALUES = {
    "",
    "na",
    "n/a",
    "<na>",
    "nan",
    "null",
    "none",
    "-",
    "--",
    "–",
    "—",
    ".",
    "..",
    "?",
}
MISSING_VALUES |= {"#n/a", "#div/0!", "#value!", "#num!", "#ref!"}  # Excel's error values.
SEPARATOR_PATTERN = re.compile("[.,．，]")
# Not NFKC, which would turn 10² into 102.
FULL_WIDTH_TO_ASCII = {code + 0xFEE0: code for code in range(0x21, 0x7F)}


def _compile_number_pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    return re.compile(
        rf"""
        (?P<sign> [-+−]? ) ([$€£¥]\s?)?
        (?= \{decimal}? \d )
        (?P<integer> \d* | [1-9]\d?\d? ([{thousands}'’\s]\d\d\d)+ )
        (\{decimal} (?P<fraction> \d* ))?
        (?P<exponent> [eE][-+]?\d+ )?
        (\s?[$€£¥%])?
        """,
        re.VERBOSE,
    )


NUMBER_PATTERNS = {".": _compile_number_pattern(".", ","), ",": _compile_number_pattern(",", ".")}


def _normalize_cell(cell: str) -> str:
    return cell.strip().translate(FULL_WIDTH_TO_ASCII)


def is_cell_missing(cell: str) -> bool:
    """Return whether `cell` is empty or a missing-value marker such as NA."""
    return cell.strip().casefold() in MISSING_VALUES


def is_number(cell: str) -> bool:
    """Return whether `cell` is a number with either decimal separator."""
    return any(pattern.fullmatch(_normalize_cell(cell)) for pattern in NUMBER_PATTERNS.values())


def parse_number(text: str, decimal: str | None = None) -> float | None:
    """Return the number in `text`, or None if it is invalid or ambiguous.

    Args:
        text: A number with a decimal point or comma, and optional thousands separators.
        decimal: The decimal separator, "." or ",". By default both are tried.

    >>> [parse_number(text) for text in ("1,000.00", "1.000,00", "1 000", "10,5", "1,000", "-")]
    [1000.0, 1000.0, 1000.0, 10.5, None, None]
    """
    patterns = [NUMBER_PATTERNS[decimal]] if decimal else NUMBER_PATTERNS.values()
    matches = (pattern.fullmatch(_normalize_cell(text)) for pattern in patterns)
    values = {_convert_match_to_number(match) for match in matches if match}
    return values.pop() if len(values) == 1 else None


def _convert_match_to_number(match: re.Match[str]) -> float:
    parts = match.groupdict(default="")
    sign = parts["sign"].replace("−", "-")
    integer_digits = re.sub(r"\D", "", parts["integer"])
    return float(f"{sign}{integer_digits}.{parts['fraction']}{parts['exponent']}")


def is_numeric_column(column: pd.Series) -> bool:
    """Return whether the text in `column` is numeric, allowing for a few typos."""
    sample = column.iloc[:: len(column) // 1000 + 1]
    cells = [cell for cell in sample if not is_cell_missing(cell)]
    text_count = sum(not is_number(cell) for cell in cells)
    return text_count * 2 <= len(cells) and text_count <= max(2, len(cells) / 10)


def parse_table(table: pd.DataFrame, decimal: str | None = None) -> pd.DataFrame:
    """Convert text cells to floats. Missing values become NaN, and other text is an error.

    Args:
        table: The cells, indexed by line number.
        decimal: The decimal separator, "." or ",". By default it is detected.
    """
    if decimal not in (None, ".", ","):
        raise UserError(f"decimal must be '.' or ',', got {decimal!r}.")
    decimal = decimal or _detect_decimal_separator(table)
    return pd.DataFrame(
        {name: _parse_column(table[name], decimal) for name in table}, index=table.index
    )


def _detect_decimal_separator(table: pd.DataFrame) -> str:
    """Return the separator of the first unambiguous number, such as 1,5 or 1234.567."""
    ambiguous_cell = ""
    for cell in table.to_numpy().flat:
        if not SEPARATOR_PATTERN.search(cell):
            continue
        separators = [
            key
            for key, pattern in NUMBER_PATTERNS.items()
            if pattern.fullmatch(_normalize_cell(cell))
        ]
        if len(separators) == 1:
            return separators[0]
        # 1.234 is ambiguous only with semicolon delimiters, which suggest decimal commas.
        if separators and ("," in _normalize_cell(cell) or table.attrs.get("separator") == ";"):
            ambiguous_cell = ambiguous_cell or cell
    if ambiguous_cell:
        raise UserError(
            f"In numbers like {ambiguous_cell}, the mark could be a decimal mark or group "
            "thousands. Say which is the decimal mark, with decimal='.' or decimal=','."
        )
    return "."


def _parse_column(column: pd.Series, decimal: str) -> np.ndarray:
    cells = column.to_numpy()
    if decimal == ".":
        with suppress(ValueError):  # Fast path: NumPy converts a column of plain floats.
            return cells.astype(float)
    values = np.full(len(cells), np.nan)
    for i, cell in enumerate(cells):
        if (value := parse_number(cell, decimal)) is not None:
            values[i] = value
        elif not is_cell_missing(cell):
            raise UserError(
                f"Line {column.index[i]} has {cell.strip()!r} for {column.name!r}, which is not a "
                f"number with {decimal!r} as its decimal mark. Correct it, or leave out the column."
            )
    return values
