"""Format numbers and points for display."""

import math

import numpy as np

MAGNITUDE_NAMES = {1e9: "billion", 1e6: "million", 1e3: "thousand"}
MIN_NAMED_VALUE = 10_000


def format_number(value: float, digits: int = 3) -> str:
    """Format `value` with at least `digits` significant digits, and an exponent only if extreme.

    >>> [format_number(value) for value in (76812.3, -0.012346, 2.5, 3.2e15)]
    ['76,812', '-0.0123', '2.5', '3.2e+15']
    """
    if not 1e-4 <= abs(value) < 1e10:
        return f"{value + 0.0:.{digits}g}"  # Adding zero converts -0.0 to 0.0.
    integer_digits = len(str(round(abs(value))))
    return f"{value:,.{max(digits, integer_digits)}g}"


def format_quantity(value: float, unit: str = "", digits: int = 3) -> str:
    """Format `value` like `format_number`, but with large magnitudes named, and with `unit`.

    >>> format_quantity(1903.45, "km²"), format_quantity(93_712_345)
    ('1,903 km²', '93.7 million')
    >>> format_quantity(104_281, "km²"), format_quantity(0.8389, "km"), format_quantity(999_900)
    ('104 thousand km²', '0.839 km', '1 million')
    """
    rounded = abs(float(f"{value:.{digits}g}"))
    for magnitude, name in MAGNITUDE_NAMES.items():
        if max(magnitude, MIN_NAMED_VALUE) <= rounded < 1000 * magnitude:
            return f"{format_number(value / magnitude, digits)} {name} {unit}".strip()
    return f"{format_number(value, digits)} {unit}".strip()


def count_distinguishing_digits(first: float, second: float) -> int:
    """Return the significant digits needed to format `first` and `second` differently."""
    for digits in range(3, 17):
        if first == second or format_number(first, digits) != format_number(second, digits):
            return digits
    return 17


def format_point(point: np.ndarray, plot_width: float | None = None) -> str:
    """Format the first four coordinates of `point`, to about a pixel if `plot_width` is given.

    >>> format_point(np.array([585.7481, 4509.1663]), plot_width=10)
    '(585.75, 4509.17)'
    """
    values, digits = point[:4].tolist(), 6
    if plot_width is not None:
        decimals = 2 - math.floor(math.log10(plot_width / 3))
        values, digits = [round(value, decimals) for value in values], 12
    coordinates = [format_number(value, digits).replace(",", "") for value in values]
    if len(point) > 4:
        coordinates.append("…")
    return f"({', '.join(coordinates)})"


def format_count(count: int, noun: str) -> str:
    """Format `count` followed by the singular or plural of `noun`."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"
