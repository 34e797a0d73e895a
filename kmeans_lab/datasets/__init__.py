"""Data sets: synthetic examples, taxi rides, and a reader for the user's own files."""

from kmeans_lab.datasets.columns import numeric_columns
from kmeans_lab.datasets.new_york import NEW_YORK, Basemap, basemap_for
from kmeans_lab.datasets.number_parsing import parse_number
from kmeans_lab.datasets.points import read_points
from kmeans_lab.datasets.rides import taxi_rides
from kmeans_lab.datasets.synthetic import EXAMPLES, Example, blobs, example

__all__ = [
    "EXAMPLES",
    "NEW_YORK",
    "Basemap",
    "Example",
    "basemap_for",
    "blobs",
    "example",
    "numeric_columns",
    "parse_number",
    "read_points",
    "taxi_rides",
]
