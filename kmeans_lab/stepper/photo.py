"""A photo whose pixels are the points. web/photo.js quantizes its preview at each step."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from kmeans_lab.errors import UserError
from kmeans_lab.plot_data.images import MAX_LEVEL, encode_data_url, round_channel_values
from kmeans_lab.validation import MAX_POINTS, validate_numbers

MAX_PREVIEW_SIZE = 512


@dataclass(frozen=True, eq=False)
class Photo:
    """An image in the units and dtype of the input."""

    pixels: np.ndarray
    """An array of shape (height, width, 3)."""
    level_scale: int
    """The factor that converts a pixel or a centroid to levels from 0 to 255."""

    @cached_property
    def preview_url(self) -> str:
        """A JPEG of at most MAX_PREVIEW_SIZE pixels a side, as a data URL."""
        image = Image.fromarray(round_channel_values(self.pixels * float(self.level_scale)))
        # Interpolation would add colours that the photo does not have.
        image.thumbnail((MAX_PREVIEW_SIZE,) * 2, Image.Resampling.NEAREST, reducing_gap=None)
        return encode_data_url(image, "JPEG", quality=95, subsampling=0)


def is_photo(value: Any) -> bool:
    """Return whether `value` is a PIL image or a three-dimensional array."""
    return isinstance(value, Image.Image) or getattr(value, "ndim", None) == 3


def create_photo(image: Any) -> Photo:
    """Validate `image`, a PIL image or an RGB or RGBA array. An alpha channel is ignored."""
    if isinstance(image, Image.Image):
        image = ImageOps.exif_transpose(image).convert("RGB")
    array = np.asarray(image)
    if array.shape[2] not in (3, 4):
        raise UserError(
            f"An image must have shape (height, width, 3), got {array.shape}. To cluster many "
            "small images, pass one row for each, and image_shape=(height, width)."
        )
    if (pixel_count := array.shape[0] * array.shape[1]) > MAX_POINTS:
        raise UserError(f"The limit is {MAX_POINTS:,} pixels, got {pixel_count:,}. Resize it.")
    values = validate_numbers(array[..., :3], "the image")
    if values.min() < 0 or values.max() > MAX_LEVEL:
        raise UserError(
            f"An image's values must be from 0 to {MAX_LEVEL}, or floats from 0 to 1, "
            f"got {values.min():g} to {values.max():g}."
        )
    is_normalized = array.dtype.kind not in "iu" and values.max() <= 1
    return Photo(array[..., :3].copy(), MAX_LEVEL if is_normalized else 1)
