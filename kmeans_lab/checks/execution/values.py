"""Convert and compare return values, whatever their container type."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

MAX_DEPTH = 5


def to_jsonable(value: Any, depth: int = 0) -> Any:
    """Convert `value` to JSON-compatible data. `depth` is its nesting level, up to MAX_DEPTH.

    >>> to_jsonable((np.arange(2), {7: np.float32(0.5)}))
    [[0, 1], {'items': [[7, 0.5]]}]
    """
    if value is None or type(value) in (bool, int, float, str):
        return value
    if hasattr(value, "to_numpy"):
        value = value.to_numpy()
    if isinstance(value, str):
        return str(value)
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biuf":
        return (value.astype(float) if value.dtype.kind == "f" else value).tolist()
    if depth < MAX_DEPTH and isinstance(value, Mapping):
        pairs = value["items"] if _is_serialized_mapping(value) else value.items()
        return {
            "items": [
                [to_jsonable(key, depth + 1), to_jsonable(item, depth + 1)] for key, item in pairs
            ]
        }
    if depth < MAX_DEPTH and isinstance(value, Sequence | np.ndarray):
        return [to_jsonable(item, depth + 1) for item in value]
    if hasattr(value, "__float__"):
        return float(value)
    return f"<{type(value).__name__}>"


def _is_serialized_mapping(value: Mapping[Any, Any]) -> bool:
    """Return whether `to_jsonable` produced `value`, which keeps it idempotent."""
    pairs = value["items"] if list(value) == ["items"] else None
    return type(pairs) is list and all(type(pair) is list and len(pair) == 2 for pair in pairs)


def to_float_array(value: Any) -> np.ndarray | None:
    """Return `value` as a float array, or None if it is not numeric and rectangular."""
    try:
        array = np.asarray(value)
    except ValueError:
        return None
    return array.astype(float) if array.dtype.kind in "biuf" else None


def is_value_close(actual: Any, expected: Any, points: np.ndarray) -> bool:
    """Compare `actual` with `expected`, with a tolerance relative to the scale of `points`."""
    if np.shape(actual) != np.shape(expected):
        return False
    tolerance = 1e-6 * np.ptp(points, axis=0).max() + 1e-12 * np.abs(points).max()
    return bool(np.all(np.abs(actual - expected) <= tolerance))
