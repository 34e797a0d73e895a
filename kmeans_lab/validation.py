"""Convert arguments to float arrays in a safe range, or raise a ValueError that says why not."""

import math
from typing import Any

import numpy as np

MAX_POINTS = 10_000_000
MAX_CLUSTERS = 1_000
MAX_MAGNITUDE = 1e140  # Squares of anything much larger overflow.


def validate_numbers(values: Any, name: str) -> np.ndarray:
    """Return `values` as a finite float64 array of any shape. Errors call the argument `name`."""
    try:
        array = np.asarray(values)
    except ValueError:
        raise ValueError(f"The rows of {name} differ in length. Give each as many.") from None
    kind = array.dtype.kind
    if kind not in "fiubO" or (kind == "O" and any(isinstance(v, str) for v in array.flat)):
        raise ValueError(
            f"There is text, or something else that is no real number, in {name}. "
            "Select only the numeric columns, as in df[['x', 'y']]."
        )
    try:
        array = array.astype(float, copy=False)
    except (TypeError, ValueError):
        raise ValueError(
            f"There are missing values or non-numbers in {name}. Drop or fill them."
        ) from None
    if array.size == 0:
        raise ValueError(f"There is nothing in {name}: it is empty. Give at least one point.")
    max_magnitude = max(array.max(), -array.min())
    if not math.isfinite(max_magnitude):
        row = np.argwhere(~np.isfinite(np.atleast_1d(array)))[0, 0]
        raise ValueError(
            f"There is a NaN or an infinity in {name}, first at position {row}. "
            "Drop or fill those rows, as with df.dropna()."
        )
    if max_magnitude > MAX_MAGNITUDE:
        raise ValueError(
            f"Values in {name} exceed {MAX_MAGNITUDE:g}: one has magnitude {max_magnitude:g}. "
            "Use a larger unit."
        )
    return array


def validate_points(values: Any, name: str = "points") -> np.ndarray:
    """Return one row per point. A flat list is read as points on a line."""
    shape = getattr(values, "shape", ())
    if shape and shape[0] > MAX_POINTS:
        raise ValueError(f"The limit is {MAX_POINTS:,} {name}, not {shape[0]:,}. Take a sample.")
    array = validate_numbers(values, name)
    if array.ndim not in (1, 2):
        raise ValueError(f"Give {name} as a table with one row each, not shape {array.shape}.")
    return array.reshape(len(array), -1)


def validate_centroids(values: Any, n_columns: int) -> np.ndarray:
    """Return one row per centroid, with as many columns as the points have."""
    centroids = validate_points(values, "centroids")
    if centroids.shape[1] != n_columns:
        raise ValueError(
            f"A point has {n_columns} coordinates but the centroids have shape {centroids.shape}. "
            "Give one row per centroid, and select the same coordinate columns in both."
        )
    return centroids


def validate_labels(values: Any, n_points: int, n_clusters: int) -> np.ndarray:
    """Return one integer label per point, each below `n_clusters`."""
    labels = validate_numbers(values, "labels")
    if labels.shape != (n_points,):
        raise ValueError(f"Give one label for each of {n_points} points, not shape {labels.shape}.")
    if not np.isin(labels, np.arange(n_clusters)).all():
        raise ValueError(f"Labels must be whole numbers from 0 to {n_clusters - 1}.")
    return labels.astype(int)


def prevent_underflow(values: np.ndarray) -> np.ndarray:
    """Scale `values` up to about MAX_MAGNITUDE, since squares below 1e-308 underflow to 0.

    The factor is a power of two, so nothing is rounded, and distances keep their order and ties.
    """
    exponent = math.frexp(MAX_MAGNITUDE)[1] - math.frexp(np.abs(values).max())[1]
    return np.ldexp(values, exponent)


def get_column_names(table: Any, n_columns: int) -> list[str]:
    """Return a DataFrame's column names, or x and y, or x1, x2, x3 and so on."""
    if hasattr(table, "columns"):
        return [str(name) for name in table.columns]
    if n_columns <= 2:
        return ["x", "y"][:n_columns]
    return [f"x{i + 1}" for i in range(n_columns)]
