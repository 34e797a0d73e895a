"""Select, sample and sort the rows of large arrays. A block of rows fits in the CPU cache."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

type Rows = slice | np.ndarray

ELEMENTS_PER_BLOCK = 200_000


def split_into_blocks(n_rows: int, elements_per_row: int) -> list[slice]:
    """Return consecutive slices that cover `n_rows` rows."""
    block_size = ELEMENTS_PER_BLOCK // elements_per_row + 1
    return [slice(start, start + block_size) for start in range(0, n_rows, block_size)]


def select_blocks(indices: np.ndarray, n_rows: int, elements_per_row: int) -> Sequence[Rows]:
    """Return blocks of `indices`, or slices of all `n_rows` rows if `indices` holds most."""
    if len(indices) > 0.7 * n_rows:
        return split_into_blocks(n_rows, elements_per_row)
    if 0 < len(indices) * elements_per_row <= ELEMENTS_PER_BLOCK:
        return [indices]
    return [indices[block] for block in split_into_blocks(len(indices), elements_per_row)]


def take_rows(array: np.ndarray, rows: Rows) -> np.ndarray:
    """Return `array[rows]`. For an index array, `take` is many times faster than indexing."""
    return array[rows] if isinstance(rows, slice) else array.take(rows, axis=0)


def get_indices(rows: Rows, mask: np.ndarray) -> np.ndarray:
    """Return the indices of those `rows` for which `mask` is true."""
    selected = mask.nonzero()[0]
    return selected + rows.start if isinstance(rows, slice) else rows.take(selected)


def select_memory_order(points: np.ndarray) -> Literal["C", "F"]:
    """Return the layout on which NumPy is fastest: column-major if there are few columns."""
    return "F" if points.shape[1] < 8 else "C"


def sample_rows(points: np.ndarray, max_rows: int = 64) -> np.ndarray:
    """Return at most `max_rows` evenly spaced rows."""
    return points[:: len(points) // max_rows + 1]


def estimate_median(values: np.ndarray) -> np.ndarray:
    """Return each column's median in a sample of the rows of `values`."""
    sample = np.sort(sample_rows(values), axis=0)
    return np.asarray(sample[len(sample) // 2], dtype=float)


def argsort_high_bits(keys: np.ndarray) -> np.ndarray:
    """Return the indices that sort the int64 `keys`, ignoring their low bits. Overwrites `keys`.

    With each key's index in those bits, `sort` does the work of the much slower `argsort`.
    """
    index_mask = 2 ** len(keys).bit_length() - 1
    keys &= ~index_mask
    keys |= np.arange(len(keys))
    keys.sort()
    keys &= index_mask
    return keys
