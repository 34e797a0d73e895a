"""Convert between images and points, and encode images for a chart or a page."""

import base64
import io
from collections.abc import Sequence
from typing import Any

import numpy as np
from PIL import Image

from kmeans_lab.errors import UserError

MAX_LEVEL = 255


def encode_data_url(image: Image.Image, image_format: str = "PNG", **options: Any) -> str:
    """Return `image` as a data URL in `image_format`. `options` are those of `Image.save`."""
    buffer = io.BytesIO()
    image.save(buffer, image_format, **options)
    content = base64.b64encode(buffer.getvalue()).decode()
    return f"data:image/{image_format.lower()};base64,{content}"


def decode_data_url(url: str) -> Image.Image:
    """Return the image that `encode_data_url` encoded as `url`."""
    return Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2])))


def round_channel_values(levels: Any) -> np.ndarray:
    """Round and clip `levels` to 8-bit channel values."""
    return np.rint(levels).clip(0, MAX_LEVEL).astype(np.uint8)


def format_colours(levels: Any) -> list[str]:
    """Return a CSS colour for each row of `levels`, which has red, green and blue from 0 to 255.

    >>> format_colours([[255, 0, 15.6]])
    ['#ff0010']
    """
    return [f"#{row.tobytes().hex()}" for row in round_channel_values(levels)]


def validate_image_shape(image_shape: Sequence[int], column_count: int) -> tuple[int, int]:
    """Return `image_shape` as (height, width), if such an image has `column_count` pixels."""
    shape = np.asarray(image_shape)
    is_pair = shape.shape == (2,) and shape.dtype.kind in "iu"
    if not is_pair or shape.min() < 1 or shape.prod() != column_count:
        raise UserError(
            "image_shape must be a (height, width) whose product is the number of columns, "
            f"{column_count}, got {image_shape!r}."
        )
    return int(shape[0]), int(shape[1])


def render_image_grid(images: np.ndarray, minimum: float, maximum: float) -> Image.Image:
    """Tile greyscale images into one.

    Args:
        images: An array of shape (rows, columns, height, width).
        minimum: The value that is white.
        maximum: The value that is black.
    """
    levels = round_channel_values(MAX_LEVEL * (1 - (images - minimum) / (maximum - minimum or 1)))
    row_count, _, height, _ = images.shape
    return Image.fromarray(levels.swapaxes(1, 2).reshape(row_count * height, -1))
