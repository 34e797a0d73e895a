"""Select the columns and rows of a table that can be clustered."""

import re

import numpy as np
import pandas as pd

from kmeans_lab.errors import UserError

# The headings that pandas, R and `read_points` give to row names, and to an unnamed first column.
ROW_NAME_HEADING = re.compile(r"|unnamed: 0(\.\d)?|\.\.\.1|row[._ ]?names?", re.IGNORECASE)
DEFAULT_FIRST_HEADING = re.compile(r"0|V1|column 1")
DEFAULT_HEADING = re.compile(r"(V|column )?\d+")
# The following patterns are matched against the result of `_split_words`.
ENTITY_NOUN = (
    "(row|obs|observation|case|record|sample|serial|subject|participant|respondent|patient"
    "|person|passenger|customer|client|user|student|employee|account|order|invoice|product|item)"
)
ID_HEADING = re.compile(
    rf"id|id .*|.* id|{ENTITY_NOUN} ?(id|no|nr|num|number|code|code number|key|#)"
)
# These denote an id only if the values are a sequence: "NO" is also a gas, and "acid" ends in "id".
COUNTER_HEADING = re.compile(rf"{ENTITY_NOUN}|\w*id|index|idx|(s |sl |sr )?no|nr|num|number|#")
CLASS_HEADING = re.compile(
    r"(true )?(class|label|target|cluster|category|species|cultivar)( label)?"
)
MAX_CLASS_COUNT = 10
MIN_SEQUENCE_LENGTH = 10  # Shorter runs of consecutive integers occur by chance.
MIN_ROW_NUMBER_COUNT = 5  # A run that also starts at 0 or 1 is less likely to.
ID_REASON = "ids or row names"


def numeric_columns(table: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Return the part of `table` that can be clustered, and remarks on what was excluded.

    Text, ids, class numbers and mostly empty columns are excluded, and then incomplete rows.

    Args:
        table: The data. Rows keep their index. Remarks already in `attrs["remarks"]` are not
            repeated, and the columns in `attrs["selected_columns"]` are never excluded.

    >>> table = pd.DataFrame({"TreeID": [1, 2, 3], "kind": "oak", "height": [4, None, 9]})
    >>> points, remarks = numeric_columns(table)
    >>> points["height"].tolist()
    [4.0, 9.0]
    >>> print(*remarks, sep="\\n")
    Left out, as ids or row names: TreeID.
    Left out, as not numbers: kind.
    Dropped 1 of 3 rows, for a missing value in: height.
    """
    table = table.infer_objects()
    selected = table.attrs.get("selected_columns", [])
    reasons = [
        None if name in selected else _get_exclusion_reason(str(name), column)
        for name, column in table.items()
    ]
    row_numbers = [
        index
        for index, (name, column) in enumerate(table.items())
        if reasons[index] is None and name not in selected and _is_row_number(column)
    ]
    # Beside a single other column, 1, 2, 3, ... is more likely the x of a series than an id.
    if reasons.count(None) - len(row_numbers) >= 2:
        for index in row_numbers:
            reasons[index] = ID_REASON
    included = [index for index, reason in enumerate(reasons) if reason is None]
    excluded: dict[str, list[str]] = {}
    for name, reason in zip(table, reasons, strict=True):
        if reason:
            excluded.setdefault(reason, []).append(str(name) or "the column with no heading")
    remarks = [f"Left out, as {reason}: {', '.join(names)}." for reason, names in excluded.items()]
    if not included:
        raise UserError(" ".join(["This table has no column of numbers to cluster.", *remarks]))

    points = table.iloc[:, included]
    if possible_ids := [
        str(name) for name in _find_candidate_id_columns(points) if name not in selected
    ]:
        remarks.append(f"Kept, but leave out if only an id: {', '.join(possible_ids)}.")
    points, row_remarks = _drop_incomplete_rows(points)
    previous_remarks = table.attrs.get("remarks", [])
    return points, [remark for remark in remarks + row_remarks if remark not in previous_remarks]


def _to_float_array(values: pd.Series | pd.DataFrame) -> np.ndarray:
    return values.to_numpy(dtype=float, na_value=np.nan)


def _get_exclusion_reason(name: str, column: pd.Series) -> str | None:
    if ROW_NAME_HEADING.fullmatch(name):
        return ID_REASON
    if column.dtype.kind not in "fiub":
        return "not numbers"
    values = _to_float_array(column)
    values = values[np.isfinite(values)]
    if len(values) * 2 < len(column):
        return "mostly empty"
    if _is_class_column(name, values):
        return "class numbers"
    return ID_REASON if _is_id_column(name, values) else None


def _is_class_column(name: str, values: np.ndarray) -> bool:
    """Return whether `values` number classes. Without a heading, they must be sorted."""
    classes, counts = np.unique(values, return_counts=True)
    if not (_has_integer_values(classes) and 1 < len(classes) <= len(values) / 2):
        return False
    if CLASS_HEADING.fullmatch(_split_words(name)):
        return True
    return bool(
        DEFAULT_HEADING.fullmatch(name)
        and len(classes) <= MAX_CLASS_COUNT
        and counts.min() >= MIN_SEQUENCE_LENGTH
        and classes[0] in (0, 1)
        and _has_consecutive_values(classes)
        and (np.diff(values) >= 0).all()
    )


def _is_id_column(name: str, values: np.ndarray) -> bool:
    """Check both `name` and `values`, since ages or years may be consecutive like ids."""
    if not _has_integer_values(values):
        return False
    if DEFAULT_FIRST_HEADING.fullmatch(name):
        return len(values) >= MIN_SEQUENCE_LENGTH and _is_row_number(pd.Series(values))
    if ID_HEADING.fullmatch(_split_words(name)):
        return True
    # Allow for shuffled rows, and for up to 10% of deleted ones.
    is_count = (
        len(values) > 2 and _has_unique_values(values) and np.ptp(values) + 1 < 1.1 * len(values)
    )
    return is_count and bool(COUNTER_HEADING.fullmatch(_split_words(name)))


def _is_row_number(column: pd.Series) -> bool:
    """Return whether `column` counts the rows from 0 or 1. The heading's language is irrelevant."""
    values = _to_float_array(column)
    return (
        len(values) >= MIN_ROW_NUMBER_COUNT
        and values[0] in (0, 1)
        and _has_consecutive_values(values)
    )


def _find_candidate_id_columns(points: pd.DataFrame) -> list[object]:
    """Return the columns whose values resemble ids but whose headings are inconclusive."""
    if len(points) < MIN_SEQUENCE_LENGTH or points.shape[1] == 1:
        return []
    numbers = _to_float_array(points)
    # If all columns are integral, unique integers are no evidence of an id.
    is_all_integral = _has_integer_values(numbers)
    names = []
    for name, values in zip(points.columns, numbers.T, strict=True):
        if not _has_integer_values(values):
            continue
        is_unnamed = DEFAULT_FIRST_HEADING.fullmatch(str(name)) and not is_all_integral
        is_candidate = is_unnamed or COUNTER_HEADING.fullmatch(_split_words(str(name)))
        if _has_consecutive_values(values) or (is_candidate and _has_unique_values(values)):
            names.append(name)
    return names


def _split_words(heading: str) -> str:
    """Return the words of `heading` in lower case, separated by spaces.

    >>> _split_words("CustomerID"), _split_words("Serial No."), _split_words("malic_acid")
    ('customer id', 'serial no', 'malic acid')
    """
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading)
    return " ".join(re.findall(r"[^\W_]+|#", spaced.lower()))


def _has_integer_values(values: np.ndarray) -> bool:
    return np.array_equal(values, values.round(), equal_nan=True)


def _has_unique_values(values: np.ndarray) -> bool:
    return len(np.unique(values)) == len(values)


def _has_consecutive_values(values: np.ndarray) -> bool:
    return bool((np.diff(values) == 1).all())


def _drop_incomplete_rows(points: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    missing = ~np.isfinite(_to_float_array(points))
    if not missing.any():
        return points, []
    names = ", ".join(str(name) for name in points.columns[missing.any(axis=0)])
    is_incomplete = missing.any(axis=1)
    if is_incomplete.all():
        raise UserError(f"Every row has a missing value in: {names}. Choose fewer columns.")
    remark = (
        f"Dropped {is_incomplete.sum():,} of {len(points):,} rows, for a missing value in: {names}."
    )
    return points[~is_incomplete], [remark]
