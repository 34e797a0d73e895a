"""Give each column mean 0 and standard deviation 1."""

from functools import partial

import numpy as np

from kmeans_lab.exercises import Case, Exercise, Mistake
from kmeans_lab.instructor.release import load_solution

scale_columns = load_solution("scale_columns")


def generate_inputs(rng):
    def draw_points(row_count, column_count):
        spreads = rng.uniform(2, 30, column_count)
        return rng.normal(20, spreads, (row_count, column_count)).round(1)

    for shape in [(4, 2), (6, 3), (25, 5)]:
        yield (draw_points(*shape),)
    for constant in (float(rng.integers(2, 9)), 0.0):
        yield Case("constant", np.insert(draw_points(4, 2), 1, constant, axis=1))
    yield Case("constant", draw_points(1, 3))
    # The mean of three times 0.1 has a rounding error, so the standard deviation is not 0.
    yield Case("inexact constant", np.insert(draw_points(3, 1), 1, 0.1, axis=1))
    yield Case("integers", draw_points(6, 2).astype(int))
    yield Case("one column", draw_points(5, 1))
    yield Case("square", draw_points(3, 3))
    yield Case("dimensions", draw_points(3, 13))
    yield Case("duplicates", draw_points(3, 2)[[0, 0, 0, 1, 2]])
    yield Case("tiny", draw_points(5, 2) * [1, 1e-10])
    yield Case("huge", draw_points(5, 2) * [1e12, 1])


def centre_columns(points):
    return points - points.mean(axis=0)


def keep_constant_columns(points):
    return np.where(np.ptp(points, axis=0) == 0, points, scale_columns(points))


def scale_columns_with_epsilon(points, epsilon, power):
    """Add `epsilon` to the standard deviation if `power` is 1, or to the variance if it is 2."""
    return centre_columns(points) / (points.std(axis=0) ** power + epsilon) ** (1 / power)


mistakes = [
    Mistake(
        "sample-deviation",
        "Your standard deviation divides by n - 1, as pandas does by default. Divide by n: ddof=0.",
        lambda points: scale_columns(points) * np.sqrt(1 - 1 / len(points)),
    ),
    Mistake(
        "variance-for-deviation",
        "You divide by the variance. The standard deviation is its square root.",
        lambda points: centre_columns(points) / points.var(axis=0),
    ),
    Mistake(
        "whole-table",
        "A mean or a standard deviation is taken over the whole table. Each column needs its own: "
        "axis=0.",
        lambda points: (points - points.mean()) / points.std(),
        lambda points: centre_columns(points) / points.std(),
        lambda points: (points - points.mean()) / points.std(axis=0),
    ),
    Mistake(
        "rows-scaled",
        "You scale each row. Scale each column: its mean is taken along axis 0.",
        lambda points: scale_columns(points.T).T,
    ),
    Mistake(
        "not-centred",
        "The spread is right, but the columns' means are not 0. Subtract the mean first, in "
        "brackets, and then divide.",
        lambda points: points / points.std(axis=0),
        lambda points: points - points.mean(axis=0) / points.std(axis=0),
        lambda points: (points - np.median(points, axis=0)) / points.std(axis=0),
    ),
    Mistake(
        "only-centred",
        "The means are 0, but each column keeps its spread. Divide by its standard deviation.",
        centre_columns,
    ),
    Mistake(
        "other-spread",
        "You divide by another measure of spread, such as the range. The task asks for the "
        "standard deviation, after subtracting the mean.",
        lambda points: (points - points.min(axis=0)) / np.ptp(points, axis=0),
        lambda points: centre_columns(points) / np.ptp(points, axis=0),
        lambda points: centre_columns(points) / np.abs(centre_columns(points)).mean(axis=0),
        lambda points: centre_columns(points) / np.linalg.norm(centre_columns(points), axis=0),
    ),
    Mistake(
        "epsilon-added",
        "You add a small number to the divisor, which changes every column a little. Treat a "
        "constant column separately instead.",
        *(partial(scale_columns_with_epsilon, epsilon=10.0**-e, power=1) for e in range(3, 10)),
        *(partial(scale_columns_with_epsilon, epsilon=10.0**-e, power=2) for e in range(3, 7)),
    ),
    Mistake(
        "deviation-not-exactly-zero",
        "It fails on a column that is 0.1 throughout. Rounding leaves its standard deviation just "
        "above 0, so `== 0` misses it. Compare its largest and smallest values instead.",
        topics=["inexact constant"],
    ),
    Mistake(
        "constant-column-kept",
        "A constant column keeps its values in your result. It must become zeros.",
        keep_constant_columns,
    ),
    Mistake(
        "constant-column",
        "It fails when all of a column's values are equal. Its standard deviation is 0, which you "
        "cannot divide by. That column must become zeros, and the others be scaled as usual.",
        topics=["constant"],
    ),
]
EXERCISE = Exercise(
    "scale_columns",
    solution=scale_columns,
    inputs=generate_inputs,
    mistakes=mistakes,
    forbidden_functions=[
        "sklearn.preprocessing.StandardScaler.fit",
        "sklearn.preprocessing.scale",
        "scipy.stats.zscore",
    ],
)
