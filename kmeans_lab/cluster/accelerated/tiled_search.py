"""Label many points in a plane by tile: a run of TILE_SIZE consecutive points that lie close.

A tile's points all take the label of its centre, unless a cluster boundary may cross the tile.
That is so for about a tenth of the tiles, and only their points are searched. Tiles are measured
from their points, so the order of the points affects only the speed.
"""

import math

import numpy as np

from kmeans_lab.cluster.accelerated.bounded_search import compute_max_margin_loss
from kmeans_lab.cluster.accelerated.direct_search import MAX_SQUARE, DirectSearch
from kmeans_lab.cluster.accelerated.row_blocks import (
    argsort_high_bits,
    estimate_median,
    sample_rows,
)

TILE_SIZE = 16
SLACK_PER_LOSS = 16  # At constant speed, a selection of points serves at most this many calls.
# With fewer points, sorting takes more time than it saves, or boundaries cross too many tiles.
MIN_POINTS, MIN_POINTS_PER_CLUSTER = 20_000, 1_500


class TiledSearch:
    """Gives the labels of `DirectSearch`, and is faster on points from `sort_by_position`."""

    def __init__(self, points: np.ndarray, n_clusters: int) -> None:
        self.n_points, n_columns = points.shape
        # Copies of the last point fill the last tile.
        padded = np.vstack([points, points[[-1] * (-len(points) % TILE_SIZE)]])
        by_tile = np.ascontiguousarray(padded.reshape(-1, TILE_SIZE, n_columns).T)
        minima, maxima = by_tile.min(axis=1), by_tile.max(axis=1)
        centres = (minima + maxima) / 2
        radii = np.linalg.norm(np.maximum(maxima - centres, centres - minima), axis=0)
        # The factor allows for rounding. The cap exceeds every margin, and its square fits float32.
        self.diameters = np.minimum(2.001 * radii, 100 * math.sqrt(MAX_SQUARE)).astype(np.float32)
        self.max_slack = float(estimate_median(self.diameters))
        self.centre_search = DirectSearch(centres.T, n_clusters)
        self.point_search = DirectSearch(padded, n_clusters)
        self.tile_rows = np.arange(len(padded)).reshape(-1, TILE_SIZE)
        self.previous_centroids: np.ndarray | None = None
        # Once the centroids slow down, all points with a margin below `slack` are selected, so
        # that one selection serves until the centroids have drifted that far.
        self.slack = 0.0

    def find_labels(self, centroids: np.ndarray) -> np.ndarray:
        """Return the index of each point's nearest row of `centroids`."""
        loss = compute_max_margin_loss(self.previous_centroids, centroids)
        self.previous_centroids = centroids
        self.slack -= loss
        if self.slack <= 0:
            is_slow = 2 * loss < self.max_slack
            self.slack = min(self.max_slack, SLACK_PER_LOSS * loss) if is_slow else 0.0
            self._select_boundary_points(centroids)
        if len(self.boundary_rows):
            self.labels[self.boundary_rows] = self.boundary_search.find_labels(centroids)
        return self.labels[: self.n_points].copy()

    def _select_boundary_points(self, centroids: np.ndarray) -> None:
        """Select the points whose margin may be below `slack`, and label all others."""
        slack = 1.001 * self.slack
        labels, tiles = self.centre_search.estimate_labels(centroids, self.diameters + slack)
        self.labels = labels.repeat(TILE_SIZE)
        self.boundary_rows = self.tile_rows.take(tiles, axis=0).ravel()
        self.boundary_search = self.point_search.select_tiles(tiles, TILE_SIZE)
        if slack:
            margins = np.full(len(self.boundary_rows), slack, np.float32)
            labels, rows = self.boundary_search.estimate_labels(centroids, margins)
            self.labels[self.boundary_rows] = labels
            self.boundary_rows = self.boundary_rows.take(rows)
            self.boundary_search = self.boundary_search.select_tiles(rows, tile_size=1)


def is_tileable(points: np.ndarray, n_clusters: int) -> bool:
    """Return whether `TiledSearch` saves time on `points` with `n_clusters` centroids."""
    min_points = max(MIN_POINTS, MIN_POINTS_PER_CLUSTER * n_clusters)
    return points.shape[1] <= 2 and len(points) >= min_points and n_clusters > 1


@np.errstate(all="ignore")  # A key that overflows only puts distant points in one tile.
def sort_by_position(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return `rows` and `inverse`, such that `rows[inverse]` equals `points`.

    The rows are sorted into vertical strips about one tile wide, and by y within each strip.
    """
    sample = np.sort(sample_rows(points), axis=0)
    lower, median, upper = sample[np.array([1, 2, 3]) * len(sample) // 4]
    spread = np.sqrt((upper[0] - lower[0]) * (upper[-1] - lower[-1]))
    strip_width = 3 * spread / math.sqrt(len(points) / TILE_SIZE)
    x, y = ((points[:, index] - median[index]) / strip_width for index in (0, -1))
    # A key holds the strip from bit 46 up, and y below, in fixed point with 30 fractional bits.
    keys = (np.floor(x).astype(np.int64) << 46) + (y * 2**30).astype(np.int64)
    order = argsort_high_bits(keys)
    inverse = np.empty_like(order)
    inverse[order] = np.arange(len(order))
    return points.take(order, axis=0), inverse
