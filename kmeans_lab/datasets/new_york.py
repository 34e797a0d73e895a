"""The basemap of New York, and simulated drop-offs on its land."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from kmeans_lab.resources import get_resource_directory
from kmeans_lab.validation import validate_points


@dataclass(frozen=True)
class Basemap:
    """A background image for a chart, and its bounding box."""

    image: Path | str
    extent: tuple[float, float, float, float]
    """West, east, south, north, in the units of the points."""

    def contains(self, points: np.ndarray) -> np.ndarray:
        """Return a mask of the `points` that are inside the extent."""
        west, east, south, north = self.extent
        x, y = points.T
        return (west < x) & (x < east) & (south < y) & (y < north)


NEW_YORK = Basemap(get_resource_directory("media") / "nyc.png", (582.5, 592.5, 4505.5, 4515.5))
NEW_YORK_ZONE = 32618  # The EPSG code of UTM zone 18 north, in which the map is drawn.
FIRST_SIMULATED_POINTS = [[585.748, 4509.166], [583.828, 4510.401], [588.652, 4514.391]]


def basemap_for(rides: ArrayLike) -> Basemap | None:
    """Return the map of New York if most of `rides` are inside it, and None otherwise.

    >>> basemap_for([[585, 4510]]) is NEW_YORK, basemap_for([[0, 0]])
    (True, None)
    """
    # Every zone uses the same range of km, so Madrid can have New York's coordinates.
    if getattr(rides, "attrs", {}).get("zone") not in (None, NEW_YORK_ZONE):
        return None
    points = validate_points(rides, "rides")
    is_on_map = points.shape[1] == 2 and NEW_YORK.contains(points).mean() > 0.5
    return NEW_YORK if is_on_map else None


def is_on_land(points: np.ndarray) -> np.ndarray:
    """Return a mask of the `points` on land pixels, which are those with red >= blue."""
    with Image.open(NEW_YORK.image) as image:
        colours = np.asarray(image.convert("RGB"))
    land = colours[..., 0] >= colours[..., 2]
    west, east, _, north = NEW_YORK.extent
    pixels = ((points - (west, north)) * (1, -1) * len(land) / (east - west)).astype(int)
    column, row = pixels.clip(0, len(land) - 1).T
    return NEW_YORK.contains(points) & land[row, column]


def simulate_dropoffs(count: int) -> np.ndarray:
    """Sample `count` points from a 64-component Gaussian mixture fitted to real rides."""
    mixture = json.loads(
        (get_resource_directory("media") / "city.json").read_text(encoding="utf-8")
    )
    weights, means = np.array(mixture["weights"]), np.array(mixture["means"])
    cholesky_factors = np.linalg.cholesky(mixture["covariances"])
    rng = np.random.RandomState(0)  # NumPy guarantees a stable stream only for RandomState.
    components = rng.choice(len(weights), count * 5 // 4, p=weights / weights.sum())
    noise = np.einsum(
        "nij,nj->ni", cholesky_factors[components], rng.standard_normal((len(components), 2))
    )
    points = (means[components] + noise).round(3)
    return points[is_on_land(points)][:count]


def is_simulated(points: np.ndarray) -> bool:
    """Return whether `points` start with the first simulated rides."""
    return points[: len(FIRST_SIMULATED_POINTS)].tolist() == FIRST_SIMULATED_POINTS


def describe_data_source(data: object) -> list[str]:
    """Return the captions that a chart of `data`, a DataFrame or a trace, needs for its source."""
    return ["Simulated rides."] if getattr(data, "attrs", {}).get("simulated") else []
