"""Small synthetic data sets, each with initial centroids that show one property of K-means."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from kmeans_lab.errors import UserError


@dataclass(frozen=True, eq=False)
class Example:
    """A data set, its initial centroids (`start`) and a caption (`lesson`)."""

    points: np.ndarray
    start: np.ndarray
    lesson: str


def blobs() -> np.ndarray:
    """Return the lesson's 500 points, which lie in four blobs.

    >>> blobs()[20]
    array([-10.4768696 ,  -3.60318139])
    """
    from sklearn.datasets import make_blobs

    return make_blobs(n_samples=500, n_features=2, centers=4, random_state=1)[0]


def _sample_gaussians(
    *components: tuple[int, Sequence[float], float | Sequence[float]],
) -> np.ndarray:
    """Sample Gaussian `components`, each given as (size, mean, standard deviation)."""
    rng = np.random.default_rng(0)
    return np.vstack([rng.normal(centre, spread, (size, 2)) for size, centre, spread in components])


def _sample_arcs(*arcs: tuple[Sequence[float], float, float]) -> np.ndarray:
    """Sample noisy `arcs`, each given as (centre, radius, turns)."""
    angles = np.linspace(0, 2 * np.pi, 150)
    curves = [
        centre + radius * np.column_stack([np.cos(angles * turns), np.sin(angles * turns)])
        for centre, radius, turns in arcs
    ]
    return np.vstack(curves) + _sample_gaussians((150 * len(arcs), (0, 0), 0.07))


EXAMPLES: dict[str, tuple[Callable[[], np.ndarray], list[list[float]], str]] = {
    "blobs": (
        blobs,
        [[-4, -10], [-4, -8], [-10, -10]],
        "Four blobs, three centroids: two blobs will have to share.",
    ),
    "local-minimum": (
        lambda: _sample_gaussians((80, (0, 0), 0.7), (80, (9, 3), 0.7), (80, (9, -3), 0.7)),
        [[0, 1], [0, -1], [6, 0]],
        "Two centroids start in one cloud. Can either of them ever leave it?",
    ),
    "empty-cluster": (
        lambda: _sample_gaussians(*[(25, (x, 0), (0.2, 1.1)) for x in (-5, -3.3, 3.3, 5)]),
        [[-8, 0], [0, 0], [8, 0]],
        "Watch centroid 1: it wins points on both sides, then loses them all.",
    ),
    "tie": (
        lambda: np.array([[0, 0], [0, 2], [1, 1], [3, 1], [5, 1], [6, 0], [6, 2]], dtype=float),
        [[1, 1], [5, 1]],
        "The middle point is equally far from both centroids. Which one takes it?",
    ),
    "rings": (
        lambda: _sample_arcs(((0, 0), 1, 1), ((0, 0), 2.5, 1)),
        [[0, 1], [2.5, 0]],
        "One centroid starts on each ring, but a border is always a straight line.",
    ),
    "moons": (
        lambda: _sample_arcs(((0, 0), 1, 0.5), ((1, 0.5), 1, -0.5)),
        [[0, 1], [1, -0.5]],
        "Two moons, and no straight border that parts them.",
    ),
    "unequal-sizes": (
        lambda: _sample_gaussians((450, (0, 0), 1.6), (25, (6, 1.2), 0.25), (25, (6, -1.2), 0.25)),
        [[0, 0], [6, 1.2], [6, -1.2]],
        "The start is the true answer. K-means leaves it, to split the large cloud.",
    ),
    "unscaled": (
        lambda: _sample_gaussians((150, (0, 1), (6, 0.2)), (150, (0, -1), (6, 0.2))),
        [[-1, 1], [1, -1]],
        "The groups differ in y, but x has the larger numbers, so x decides.",
    ),
}


def example(name: str) -> Example:
    """Return the example that `name`, a key of `EXAMPLES`, identifies.

    >>> example("tie").points.shape
    (7, 2)
    """
    if name not in EXAMPLES:
        raise UserError(
            f"There is no example called {name!r}. Choose from {', '.join(EXAMPLES)}, "
            "or load a file with datasets.read_points(path)."
        )
    generate_points, start, lesson = EXAMPLES[name]
    return Example(generate_points(), np.array(start, dtype=float), lesson)
