"""Lloyd's algorithm for K-means, with every step recorded. See `_run_lloyd_iterations`."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from kmeans_lab.by_hand import compute_cluster_means
from kmeans_lab.cluster.accelerated import Partition
from kmeans_lab.cluster.initialization import initialize_centroids
from kmeans_lab.cluster.labels import assign_labels, compute_squared_errors
from kmeans_lab.cluster.medians import compute_cluster_medians
from kmeans_lab.validation import get_column_names, validate_points


@dataclass(frozen=True, eq=False)
class Step:
    """The state after an assignment or an update. The initial step has no labels or inertia."""

    phase: Literal["start", "assign", "update"]
    centroids: np.ndarray
    inertia: float | None = None
    """The summed squared distance from each point to its cluster's centroid."""
    n_changed: int = 0
    """How many points changed cluster in this step."""
    sizes: np.ndarray | None = field(default=None, repr=False)
    chosen_from: np.ndarray | None = field(default=None, repr=False)
    """The centroids of the latest assignment, which determine the labels."""
    points: np.ndarray = field(kw_only=True, repr=False)

    @property
    def labels(self) -> np.ndarray | None:
        """Each point's cluster, computed on demand so that a long run needs little memory."""
        if self.chosen_from is None:
            return None
        return assign_labels(self.points, self.chosen_from)

    @property
    def mean_distance(self) -> float | None:
        """The mean distance from a point to its cluster's centroid."""
        labels = self.labels
        if labels is None:
            return None
        distances = np.sqrt(compute_squared_errors(self.points, self.centroids, labels))
        return float(distances.mean())


@dataclass(frozen=True, eq=False)
class Trace:
    """A whole run: start, assign, update, assign, ... until an assignment changes nothing."""

    centroids: np.ndarray
    inertia: float
    n_iter: int
    """The number of assignment steps, including the last one, which changes no label."""
    labels: np.ndarray = field(repr=False)
    steps: tuple[Step, ...] = field(repr=False)
    points: np.ndarray = field(repr=False)
    columns: list[str] = field(repr=False)
    centre: str = field(repr=False)
    attrs: dict[str, Any] = field(repr=False)
    """The metadata of a DataFrame of points, such as that they are simulated."""


def trace_kmeans(
    points: ArrayLike,
    n_clusters: int | None = None,
    init: str | ArrayLike = "random",
    random_state: Any = 0,
    *,
    centre: str = "mean",
) -> Trace:
    """Run K-means until no label changes, and keep every step.

    Args:
        points: A table with one row per point.
        n_clusters: K. It can be left out if `init` is an array.
        init: The initial centroids: an array, "random", "k-means++" or "farthest".
        random_state: The seed for choosing the initial centroids.
        centre: "mean", or "median" to move centroids to geometric medians.

    >>> trace = trace_kmeans([0, 1, 8, 9], init=[0, 1])
    >>> trace.centroids.ravel(), trace.labels, trace.n_iter
    (array([0.5, 8.5]), array([0, 0, 1, 1]), 3)
    """
    if centre not in ("mean", "median"):
        raise ValueError(f"centre must be 'mean' or 'median', not {centre!r}.")
    rows = validate_points(points).copy()  # The trace must stay true if the caller's points change.
    rows.flags.writeable = False
    initial_centroids = initialize_centroids(rows, n_clusters, init, random_state)
    steps, labels = _run_lloyd_iterations(rows, initial_centroids, centre)
    return Trace(
        centroids=steps[-1].centroids.copy(),
        inertia=steps[-1].inertia or 0.0,
        n_iter=sum(step.phase == "assign" for step in steps),
        labels=labels,
        steps=tuple(steps),
        points=rows,
        columns=get_column_names(points, rows.shape[1]),
        centre=centre,
        attrs=dict(getattr(points, "attrs", {})),
    )


def _run_lloyd_iterations(
    points: np.ndarray, centroids: np.ndarray, centre: str
) -> tuple[list[Step], np.ndarray]:
    """Assign and update in turn. Return every step, and the final labels."""
    # This gives the results of the arithmetic in by_hand.py, only faster.
    partition = Partition(points, len(centroids))

    steps = [Step("start", centroids, points=points)]
    visited = set()
    while True:
        # Assign: each point joins its nearest centroid.
        n_changed = partition.assign_points(centroids)
        assigned = Step(
            "assign",
            centroids,
            inertia=partition.compute_inertia(centroids),
            n_changed=n_changed,
            sizes=partition.sizes,
            chosen_from=centroids,
            points=points,
        )
        steps.append(assigned)

        # Stop once no label changes, or if rounding errors make the centroids cycle.
        if n_changed == 0 or centroids.tobytes() in visited:
            return steps, partition.labels
        visited.add(centroids.tobytes())

        # Update: each centroid moves to the mean, or the median, of its points.
        if centre == "mean":
            centroids = compute_cluster_means(partition.sums, partition.sizes, centroids)
        else:
            centroids = compute_cluster_medians(points, partition.labels, centroids)
        updated = Step(
            "update",
            centroids,
            inertia=partition.compute_inertia(centroids),
            sizes=partition.sizes,
            chosen_from=assigned.centroids,
            points=points,
        )
        steps.append(updated)
