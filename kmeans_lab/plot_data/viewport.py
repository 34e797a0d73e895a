"""The square viewport of a plot, and the projection of points of any dimension into it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kmeans_lab.datasets.new_york import NEW_YORK, Basemap
from kmeans_lab.errors import UserError

MAX_POINT_MARKS = 1_500
FOCUS_SCALE = 1.35
MAX_MAGNIFICATION = 3
MAP_COLUMN_NAMES = {"dropoff_easting": "East", "dropoff_northing": "North"}
MAP_UNIT = "km"
COLOUR_COLUMNS = ["red", "green", "blue"]
COLOUR_BASIS = np.column_stack([np.array([1, 1, 1]) / 3**0.5, np.array([1, 0, -1]) / 2**0.5])
COLOUR_TITLES = "Brightness: dark to light", "Warmth: blue to red"
Bounds = tuple[float, float, float, float]
"""x_min, x_max, y_min, y_max."""


@dataclass(frozen=True, eq=False)
class Viewport:
    """Points, their projection onto two axes, and the visible range of those axes."""

    points: np.ndarray
    origin: np.ndarray
    basis: np.ndarray
    """The directions of the two axes, as columns."""
    titles: tuple[str, str]
    bounds: Bounds
    basemap: Basemap | None
    column_names: list[str]
    """The name to display for each column of `points`."""
    unit: str
    """The unit of every column, or no text if it is unknown."""

    @cached_property
    def positions(self) -> np.ndarray:
        """Each point's x and y. One-dimensional points get vertical jitter."""
        positions = self.project_points(self.points)
        if len(self.basis) == 1:
            jitter = np.random.default_rng(0).uniform(-0.2, 0.2, len(positions))
            positions[:, 1] = jitter * self.bounds[3]
        return positions

    @property
    def width(self) -> float:
        """The length of either axis, in data units."""
        return self.bounds[1] - self.bounds[0]

    @property
    def is_projection(self) -> bool:
        """Whether dimensions are dropped, in which case Voronoi regions cannot be drawn."""
        return len(self.basis) > 2

    @property
    def has_point_mask(self) -> bool:
        """Whether the points are drawn as a point mask instead of as individual marks."""
        return not self.is_projection and len(self.points) > MAX_POINT_MARKS

    @cached_property
    def sample_indices(self) -> np.ndarray:
        """The indices of the points that are drawn if each needs an individual mark."""
        count = len(self.points)
        return np.sort(np.random.default_rng(0).choice(count, min(count, MAX_POINT_MARKS), False))

    @cached_property
    def remarks(self) -> list[str]:
        """Messages about the dimensions and points that the plot omits."""
        remarks = []
        if self.is_projection:
            remarks.append(f"Clustered on all {len(self.basis)} columns, drawn in a projection.")
            if len(self.points) > MAX_POINT_MARKS:
                remarks.append(f"Showing {MAX_POINT_MARKS:,} of {len(self.points):,} points.")
        x_min, x_max, y_min, y_max = self.bounds
        x, y = self.positions.T
        if outlier_count := np.count_nonzero((x < x_min) | (x > x_max) | (y < y_min) | (y > y_max)):
            remarks.append(f"Far-off points outside the picture: {outlier_count:,}.")
        return remarks

    def compute_zoom_bounds(self, *positions: np.ndarray) -> Bounds:
        """Return the square within the bounds to which a plot zooms to display `positions`."""
        stacked = np.vstack(positions)
        middle = (stacked.min(axis=0) + stacked.max(axis=0)) / 2
        min_radius = self.width / MAX_MAGNIFICATION / FOCUS_SCALE / 2
        corners = np.vstack([stacked, middle - min_radius, middle + min_radius])
        x_min, x_max, y_min, _ = _compute_square_bounds(corners, FOCUS_SCALE)
        width = min(x_max - x_min, self.width)
        lower, upper = np.reshape(self.bounds, (2, 2)).T
        x, y = np.clip([x_min, y_min], lower, upper - width).tolist()
        return x, x + width, y, y + width

    def project_points(self, points: np.ndarray) -> np.ndarray:
        """Return the x and y of `points`."""
        return (points - self.origin) @ self.basis

    def unproject_position(self, position: Sequence[float], reference: np.ndarray) -> np.ndarray:
        """Return the point nearest to `reference` among those that project to `position`."""
        offset = np.asarray(position) - self.project_points(reference)
        return reference + offset @ np.linalg.pinv(self.basis)


def fit_viewport(
    points: np.ndarray,
    columns: list[str],
    centroids: np.ndarray | None = None,
    basemap: Basemap | str | None = None,
    axes: Sequence[str] | None = None,
    unit: str = "",
) -> Viewport:
    """Return a viewport with equal scales that contains the points, centroids and basemap.

    Args:
        points: One row per point.
        columns: The names of the columns of `points`.
        centroids: The initial centroids.
        basemap: A background map, or "nyc". It is ignored unless the axes are the only columns.
        axes: Two of `columns`. By default, wider data uses its first two principal components,
            and COLOUR_COLUMNS use brightness and warmth.
        unit: The unit of every column. For rides, the default is km.
    """
    if basemap == "nyc":
        basemap = NEW_YORK
    if not (basemap is None or isinstance(basemap, Basemap)):
        raise UserError(f"basemap must be 'nyc' or a datasets.Basemap, not {basemap!r}.")
    names = [MAP_COLUMN_NAMES.get(column, column.replace("_", " ")) for column in columns]
    if basemap is NEW_YORK and columns == ["x", "y"]:
        names = list(MAP_COLUMN_NAMES.values())
    if not unit and (set(columns) <= set(MAP_COLUMN_NAMES) or basemap is NEW_YORK):
        unit = MAP_UNIT if len(columns) <= 2 else ""
    origin, basis, titles = _choose_projection(points, columns, names, axes, unit)
    if not np.array_equal(basis, np.eye(2)):
        basemap = None
    corners = _compute_extent((points - origin) @ basis)
    if centroids is not None:
        corners = np.vstack([corners, (centroids - origin) @ basis])
    if basemap is None:
        bounds = _compute_square_bounds(corners, scale=1.1)
    else:
        map_min, map_max = np.reshape(basemap.extent, (2, 2)).T
        if (corners.min(axis=0) > map_max).any() or (corners.max(axis=0) < map_min).any():
            raise UserError(
                f"No point lies on the map, which covers {basemap.extent} (west, east, south, "
                "north). Check the units, or omit basemap."
            )
        bounds = _compute_square_bounds(np.vstack([corners, map_min, map_max]), scale=1)
    return Viewport(points, origin, basis, titles, bounds, basemap, names, unit)


def _choose_projection(
    points: np.ndarray, columns: list[str], names: list[str], axes: Sequence[str] | None, unit: str
) -> tuple[np.ndarray, np.ndarray, tuple[str, str]]:
    """Return the origin, the basis and the axis titles."""
    count = len(columns)
    column_titles = [f"{name} ({unit})" if unit else name for name in names]
    if axes is not None:
        selected = [str(name) for name in axes]
        if len(selected) != 2 or len(set(selected) & set(columns)) != 2:
            raise UserError(f"axes must name two of the numeric columns {columns}, not {axes!r}.")
        x_index, y_index = map(columns.index, selected)
        basis = np.zeros((count, 2))
        basis[[x_index, y_index], [0, 1]] = 1
        return np.zeros(count), basis, (column_titles[x_index], column_titles[y_index])
    if count <= 2:
        return np.zeros(count), np.eye(count, 2), (column_titles[0], "".join(column_titles[1:]))
    if columns == COLOUR_COLUMNS:
        return np.zeros(count), COLOUR_BASIS, COLOUR_TITLES
    origin = points.mean(axis=0)
    sample = np.vstack([points[:: len(points) // 5_000 + 1] - origin, 0 * origin])
    _, singular_values, components = np.linalg.svd(sample, full_matrices=False)
    ratios = singular_values[:2] ** 2 / ((singular_values**2).sum() or 1)
    first, second = (f"{ratio:.0%} of the spread" for ratio in ratios)
    titles = f"Principal component 1 ({first})", f"Principal component 2 ({second})"
    return origin, components[:2].T, titles


def _compute_extent(positions: np.ndarray) -> np.ndarray:
    """Return the minimum and maximum of `positions`, without outliers that triple the range."""
    extent = np.array([[column.min(), column.max()] for column in positions.T]).T
    if len(positions) <= MAX_POINT_MARKS:
        return extent
    trimmed = np.quantile(positions[:: len(positions) // 20_000 + 1], [0.001, 0.999], axis=0)
    has_outliers = 0 < np.ptp(trimmed, axis=0).max() * 3 < np.ptp(extent, axis=0).max()
    return trimmed if has_outliers else extent


def _compute_square_bounds(corners: np.ndarray, scale: float) -> Bounds:
    """Return the smallest square that contains `corners`, enlarged by the factor `scale`."""
    x, y = ((corners.min(axis=0) + corners.max(axis=0)) / 2).tolist()
    radius = float(np.ptp(corners, axis=0).max()) * scale / 2 or max(1, abs(x) / 1e6, abs(y) / 1e6)
    return x - radius, x + radius, y - radius, y + radius
