"""Taxi drop-offs in km: simulated, downloaded, or read from a file."""

from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from kmeans_lab.datasets.download import download_rides
from kmeans_lab.datasets.grid import MAX_BYTES, normalize_heading
from kmeans_lab.datasets.new_york import is_simulated, simulate_dropoffs
from kmeans_lab.datasets.number_parsing import parse_table
from kmeans_lab.datasets.optional_imports import import_optional_module
from kmeans_lab.datasets.points import logger
from kmeans_lab.datasets.table import find_columns, read_table
from kmeans_lab.errors import UserError

COLUMNS = ["dropoff_easting", "dropoff_northing"]
KM_COLUMN_NAMES = [COLUMNS, ["easting", "northing"]]
DEGREE_COLUMN_NAMES = [
    [prefix + longitude, prefix + latitude]
    for prefix in ("dropoff_", "dropoff_centroid_", "end_", "")
    for longitude in ("longitude", "long", "lon", "lng")
    for latitude in ("latitude", "lat")
]
CITY_RADIUS_KM = 200


def taxi_rides(source: str | Path | None = None) -> pd.DataFrame:
    """Return `dropoff_easting` and `dropoff_northing` in km, one row per ride.

    `attrs["zone"]` is the EPSG code that longitudes and latitudes were projected to.

    Args:
        source: None for 100,000 simulated rides, "download" for the real rides of the Technion's
            course, or a file with those two columns or with longitudes and latitudes.

    >>> taxi_rides().attrs
    {'simulated': True, 'dropped': 0, 'zone': None}
    """
    if source is None:
        return _build_rides_frame(simulate_dropoffs(100_000), simulated=True, dropped=0, zone=None)
    path = download_rides() if source == "download" else Path(source).expanduser()
    table = _read_course_file(path)
    if table is None:
        table = _read_coordinates(path)
    points = table.to_numpy()
    # A taximeter without a GPS fix records zeros.
    points = points[np.isfinite(points).all(axis=1) & (points != 0).any(axis=1)]
    zone = None
    if list(table) in DEGREE_COLUMN_NAMES:
        points, zone = _project_to_utm(points[(np.abs(points) <= (180, 90)).all(axis=1)])
    if len(points):
        east, north = (points - np.median(points, axis=0)).T
        points = points[east**2 + north**2 < CITY_RADIUS_KM**2]
    dropped = len(table) - len(points)
    if dropped * 2 > len(table):
        raise UserError(
            f"Most rows of {path.name} have no possible position within {CITY_RADIUS_KM} km of "
            f"the others. Are {' and '.join(table)} in km, or in degrees, and of one city?"
        )
    if dropped:
        logger.warning(
            f"Dropped {dropped:,} of {len(table):,} rides: position missing or impossible."
        )
    return _build_rides_frame(points, simulated=is_simulated(points), dropped=dropped, zone=zone)


def _build_rides_frame(points: np.ndarray, **attrs: object) -> pd.DataFrame:
    rides = pd.DataFrame(points, columns=COLUMNS)
    rides.attrs = attrs
    return rides


def _read_course_file(path: Path) -> pd.DataFrame | None:
    """Read a rides file in the exact format of a handout, or return None for any other file.

    Every student's notebook reads this file, so this path needs no optional dependency.
    """
    with suppress(OSError, ValueError), path.open(encoding="utf-8") as file:
        header = ",".join(COLUMNS) + "\n"
        if len(header) + 1 < path.stat().st_size <= MAX_BYTES and file.read(len(header)) == header:
            return pd.DataFrame(np.loadtxt(file, delimiter=",", ndmin=2), columns=COLUMNS)
    return None


def _read_coordinates(path: Path) -> pd.DataFrame:
    """Return the two drop-off coordinate columns of `path`, in km or in degrees."""
    table, _remarks = read_table(path)
    headings = {normalize_heading(name) for name in table}
    for names in KM_COLUMN_NAMES + DEGREE_COLUMN_NAMES:
        if headings.issuperset(names):
            return parse_table(table[find_columns(table, names)]).set_axis(names, axis=1)
    if any("location" in name or "zone" in name for name in headings):
        raise UserError(
            f"{path.name} gives zone ids and no coordinates, as New York's files do from "
            "mid-2016 on. Use a file with the longitude and latitude of each drop-off."
        )
    raise UserError(
        f"{path.name} needs the columns {' and '.join(COLUMNS)} (km), or dropoff_longitude "
        f"and dropoff_latitude. It has {list(table)}."
    )


def _project_to_utm(degrees: np.ndarray) -> tuple[np.ndarray, int | None]:
    """Return `degrees` in km in the UTM zone of their median, and that zone's EPSG code."""
    pyproj = import_optional_module("Turning degrees into km", "pyproj")
    if not len(degrees):
        return degrees, None
    longitude, latitude = np.median(degrees, axis=0)
    # EPSG numbers the 60 zones of 6 degrees from 32601 in the north and 32701 in the south.
    zone = (32601 if latitude >= 0 else 32701) + int((longitude + 180) // 6) % 60
    transformer = pyproj.Transformer.from_crs("WGS84", zone, always_xy=True)
    metres = np.column_stack(transformer.transform(*degrees.T))
    return metres[np.isfinite(metres).all(axis=1)].round() / 1000, zone
