"""Voronoi regions of centroids, and a colouring in which adjacent regions differ."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from kmeans_lab.by_hand import compute_distance_table
from kmeans_lab.plot_data.viewport import Bounds

# Okabe and Ito's palette, which is colour-blind safe, without its low-contrast yellow.
PALETTE = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#56B4E9"]
GREY = "#8a8f98"

Region = list[tuple[float, float, int]]
"""Vertices (x, y, neighbour). `neighbour` is the region across the next edge, or -1 for none."""


def compute_regions(centroids: np.ndarray, bounds: Bounds) -> list[Region]:
    """Return each centroid's Voronoi region, which may be empty.

    Args:
        centroids: An array of shape (K, 2).
        bounds: The rectangle to which the regions are clipped.
    """
    x_min, x_max, y_min, y_max = bounds
    distances = compute_distance_table(centroids, centroids)
    sites, regions = centroids.tolist(), []
    for k, ((x, y), order) in enumerate(zip(sites, distances.argsort(kind="stable"), strict=True)):
        corners = (x_min, y_min), (x_max, y_min), (x_max, y_max), (x_min, y_max)
        region = [(a - x, b - y, -1) for a, b in corners]
        for other in order.tolist():
            dx, dy = sites[other][0] - x, sites[other][1] - y
            if dx == dy == 0:
                region = [] if other < k else region  # Of duplicates, the lowest index wins.
            elif not region or dx * dx + dy * dy > 4 * max([a * a + b * b for a, b, _ in region]):
                break  # No bisector at this distance or more intersects the region.
            else:
                region = _clip_region(region, dx, dy, other)
        regions.append([(a + x, b + y, neighbour) for a, b, neighbour in region])
    return regions


def _clip_region(region: Region, dx: float, dy: float, other: int) -> Region:
    """Clip `region` to the half-plane that is nearer to (0, 0) than to (dx, dy)."""
    threshold = (dx * dx + dy * dy) / 2
    vertices = []
    for (x, y, neighbour), (x2, y2, _) in zip(region, region[1:] + region[:1], strict=True):
        start_offset, end_offset = x * dx + y * dy - threshold, x2 * dx + y2 * dy - threshold
        if start_offset <= 0:
            vertices.append((x, y, neighbour))
        if (start_offset <= 0) != (end_offset <= 0):
            t = start_offset / (start_offset - end_offset)
            vertices.append(
                (x + t * (x2 - x), y + t * (y2 - y), other if start_offset <= 0 else neighbour)
            )
    return vertices


def choose_colours(iterations: list[list[Region]], fixed_colours: Sequence[str] = ()) -> list[str]:
    """Return one colour per cluster, such that adjacent final regions differ.

    Args:
        iterations: The regions of each iteration.
        fixed_colours: The colours of the first clusters, which take precedence over adjacency.
    """
    cluster_count = len(iterations[-1])
    if cluster_count <= len(PALETTE):
        unused = [colour for colour in PALETTE if colour not in fixed_colours]
        return [*fixed_colours, *unused][:cluster_count]
    adjacency_counts: list[Counter[int]] = [Counter() for _ in range(cluster_count)]
    for regions in iterations:
        for k, region in enumerate(regions):
            adjacency_counts[k].update(other for _, _, other in region if other >= 0)
    neighbours = [{other for _, _, other in region if other >= 0} for region in iterations[-1]]
    # A planar graph has a vertex of degree at most 5, so smallest-last order needs 6 colours.
    order, remaining = [], set(range(len(fixed_colours), cluster_count))
    while remaining:
        order.append(min(remaining, key=lambda k: (len(neighbours[k] & remaining), k)))
        remaining.remove(order[-1])
    colours = dict(enumerate(fixed_colours))
    for k in reversed(order):
        penalties = dict.fromkeys(PALETTE, 0.0)
        for other, colour in colours.items():
            penalties[colour] += (
                adjacency_counts[k][other] + 0.001
            )  # Ties go to the least used colour.
            if other in neighbours[k]:
                penalties[colour] += math.inf
        colours[k] = min(PALETTE, key=penalties.__getitem__)
    return [colours[k] for k in range(cluster_count)]
