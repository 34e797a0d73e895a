"""Ten restarts, and the best of them. No figure is stored, since JPEG decoders differ."""

import numpy as np

from kmeans_lab import trace_kmeans
from kmeans_lab.checks import Property, VariableExercise


def has_ten_palettes(palettes):
    return np.shape(palettes) == (10, 16, 3) and np.isfinite(palettes).all()


def has_distinct_initializations(palettes):
    return len({palette.tobytes() for palette in palettes}) > 5


def has_converged(palettes, sample):
    # The tolerance admits scikit-learn's earlier stop, and colours rounded to whole numbers.
    traces = [trace_kmeans(sample, init=palette) for palette in palettes]
    return all(trace.steps[1].inertia <= 1.01 * trace.steps[2].inertia for trace in traces)


def is_one_of_palettes(best_palette, palettes):
    return np.shape(best_palette) == (16, 3) and any(
        np.allclose(best_palette, palette, atol=1) for palette in palettes
    )


def has_lowest_inertia(best_palette, palettes, sample):
    inertias = np.array([trace_kmeans(sample, init=p).steps[1].inertia for p in palettes])
    is_chosen = [np.allclose(best_palette, palette, atol=1) for palette in palettes]
    return inertias[is_chosen].min() <= 1.001 * inertias.min()


properties = [
    Property(
        "not-ten-palettes",
        "`palettes` must be a list of 10 arrays of shape (16, 3): each run's `.centroids`.",
        has_ten_palettes,
    ),
    Property(
        "same-start",
        "Your palettes repeat each other. Does each restart get its own seed?",
        has_distinct_initializations,
    ),
    Property(
        "palette-not-converged",
        "Another iteration on `sample` would still improve a palette. Keep the centroids with "
        "which each run ends, not those with which it starts.",
        has_converged,
    ),
    Property(
        "not-a-restart",
        "`best_palette` must be one of the arrays in `palettes`, not its index or its inertia.",
        is_one_of_palettes,
    ),
    Property(
        "not-lowest-inertia",
        "Another of your palettes has a lower inertia on `sample`. Lower is better.",
        has_lowest_inertia,
    ),
]
EXERCISE = VariableExercise("best_palette", properties)
