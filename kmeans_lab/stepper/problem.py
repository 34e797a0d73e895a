"""The input of a run: the points and the K-means parameters."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from kmeans_lab.datasets.new_york import Basemap, describe_data_source
from kmeans_lab.datasets.synthetic import example
from kmeans_lab.errors import UserError
from kmeans_lab.plot_data.images import validate_image_shape
from kmeans_lab.plot_data.viewport import COLOUR_COLUMNS, Viewport, fit_viewport
from kmeans_lab.stepper.photo import Photo, create_photo, is_photo
from kmeans_lab.validation import get_column_names, validate_points


@dataclass(frozen=True, eq=False)
class Problem:
    """The arguments of `trace_kmeans`, with metadata for display."""

    points: np.ndarray
    columns: list[str]
    n_clusters: int | None = None
    init: Any = "random"
    random_state: Any = 0
    centre: str = "mean"
    basemap: Basemap | str | None = None
    dtype: Any = float
    """The dtype of the input. `points` itself always contains floats."""
    example: str | None = None
    lesson: str = ""
    """An example's description, valid only for its own points and initial centroids."""
    remarks: tuple[str, ...] = ()
    """Messages about the data source and the excluded rows and columns."""
    original: "Problem | None" = None
    """If the columns have been standardised, the problem as it was before."""
    photo: Photo | None = None
    """The image whose pixels are `points`."""
    image_shape: tuple[int, int] | None = None
    """The height and width of the greyscale image that each point is."""

    def fit_viewport(self, centroids: np.ndarray, axes: Sequence[str] | None) -> Viewport:
        """Return a viewport on the columns `axes` that contains the points and `centroids`."""
        unit = "" if self.original is None else "SD"
        return fit_viewport(self.points, self.columns, centroids, self.basemap, axes, unit)

    def convert_to_input_units(self, values: np.ndarray) -> np.ndarray:
        """Return `values`, whose last axis is the columns, without any standardisation."""
        if self.original is None:
            return values
        mean, std = self.original._compute_mean_and_std()
        return values * std + mean

    def replace_fields(self, **changes: Any) -> "Problem":
        """Return a copy with `changes` applied and without `lesson`, which they invalidate."""
        return replace(self, lesson="", **changes)

    def replace_centroids(self, centroids: np.ndarray) -> "Problem":
        """Return a copy whose initial centroids are `centroids`."""
        return self.replace_fields(init=centroids, n_clusters=None)

    def standardise_columns(self) -> "Problem":
        """Return a copy with columns of mean 0 and standard deviation 1, `init` included."""
        if self.photo is not None:
            raise UserError("standardise must be False for an image, whose channels share a unit.")
        mean, std = self._compute_mean_and_std()
        init = (
            self.init if isinstance(self.init, str) else (validate_points(self.init) - mean) / std
        )
        return self.replace_fields(
            points=(self.points - mean) / std,
            init=init,
            dtype=float,
            basemap=None,
            remarks=(
                *self.remarks,
                "Each column is standardised to mean 0 and standard deviation (SD) 1.",
            ),
            original=self,
        )

    def restore_units(self) -> "Problem":
        """Invert `standardise_columns`, and preserve later changes."""
        assert self.original is not None
        init = self.init if isinstance(self.init, str) else self.convert_to_input_units(self.init)
        points = self.convert_to_input_units(self.points)
        if np.array_equal(self.points, self.original.standardise_columns().points):
            points = self.original.points  # A round trip would add rounding errors.
        return self.replace_fields(
            points=points,
            init=init,
            basemap=self.original.basemap,
            remarks=self.original.remarks,
            original=None,
        )

    def _compute_mean_and_std(self) -> tuple[np.ndarray, np.ndarray]:
        has_variance = np.ptp(self.points, axis=0) > 0
        return self.points.mean(axis=0), np.where(has_variance, self.points.std(axis=0), 1)


def create_problem(points: Any, n_clusters: int | None, init: Any, **options: Any) -> Problem:
    """Validate the stepper's arguments and apply their defaults.

    Args:
        points: An example's name, a DataFrame with any columns, an image, or an array-like.
        n_clusters: K. The default is 3, unless `init` or the example determines it.
        init: Initial centroids, the name of an initialization method, or None.
        **options: Other fields of `Problem`.
    """
    if isinstance(points, str):
        dataset = example(points)
        options["example"], points = points, dataset.points
        if init is None and n_clusters is None:
            init = dataset.start
            if options.get("centre", "mean") == "mean":
                options["lesson"] = dataset.lesson
    elif is_photo(points):
        options["photo"] = create_photo(points)
        points = options["photo"].pixels.reshape(-1, len(COLOUR_COLUMNS))
    elif hasattr(points, "select_dtypes"):
        from kmeans_lab.datasets import numeric_columns

        source_remarks = [*describe_data_source(points), *points.attrs.get("remarks", [])]
        points, exclusion_remarks = numeric_columns(points)
        options["remarks"] = (*source_remarks, *exclusion_remarks)
    array = validate_points(points).copy()
    input_dtype = np.asarray(points).dtype
    if input_dtype.kind in "iu":
        options["dtype"] = input_dtype
    if init is None:
        init = "random"
    if isinstance(init, str) and n_clusters is None:
        n_clusters = 3
    if options.get("image_shape") is not None:
        options["image_shape"] = validate_image_shape(options["image_shape"], array.shape[1])
    columns = COLOUR_COLUMNS if "photo" in options else get_column_names(points, array.shape[1])
    return Problem(array, columns, n_clusters, init, **options)
