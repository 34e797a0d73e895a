"""The point mask: one static image that displays any number of points.

A label depends only on position. The chart therefore fills each Voronoi region with its cluster's
colour and overlays this image, which is the basemap with transparent pixels at the points. A step
then redraws only K polygons.
"""

import numpy as np
from PIL import Image

from kmeans_lab.plot_data.images import encode_data_url
from kmeans_lab.plot_data.tables import Rows
from kmeans_lab.plot_data.viewport import Viewport

PALETTE_SIZE = 32
OPACITIES = [255, 110, 50, 20, 0]  # Indexed by the number of points that cover a pixel.
POINT_DIAMETERS = [(8_000, 5), (30_000, 3), (400_000, 2)]  # (Point count limit, pixels).
DARK_BACKGROUND_LEVEL = 17


def build_image_rows(viewport: Viewport, with_mask: bool, size: int = 800) -> Rows:
    """Return a row with the image's light and dark data URLs, or no row if it would be blank.

    Args:
        viewport: The points, bounds and basemap.
        with_mask: Whether pixels at the points are transparent.
        size: The image's width and height in pixels.
    """
    if not with_mask and viewport.basemap is None:
        return []
    background = _render_basemap(viewport, size)
    coverage = _compute_coverage(viewport, size) if with_mask else 0
    image = Image.fromarray((np.asarray(background) + PALETTE_SIZE * coverage).astype(np.uint8))
    light = np.resize(background.getpalette() or [], (PALETTE_SIZE, 3)).astype(int)
    # The dark palette inverts lightness and preserves hue.
    shift = 255 - np.ptp(light, axis=1, keepdims=True) - 2 * light.min(axis=1, keepdims=True)
    dark = (light + shift + DARK_BACKGROUND_LEVEL).clip(0, 255)
    x_min, x_max, y_min, y_max = viewport.bounds
    urls = {
        "light": _encode_palette_image(image, light),
        "dark": _encode_palette_image(image, dark),
    }
    return [{"x": x_min, "x2": x_max, "y": y_max, "y2": y_min, **urls}]


def _render_basemap(viewport: Viewport, size: int) -> Image.Image:
    canvas = Image.new("RGB", (size, size), "white")
    if viewport.basemap is not None:
        corners = _convert_to_pixels(np.reshape(viewport.basemap.extent, (2, 2)).T, viewport, size)
        (left, bottom), (right, top) = corners.round().astype(int).tolist()
        with Image.open(viewport.basemap.image) as image:
            shape = max(right - left, 1), max(bottom - top, 1)
            canvas.paste(image.convert("RGB").resize(shape, Image.Resampling.BILINEAR), (left, top))
    return canvas.quantize(PALETTE_SIZE, Image.Quantize.FASTOCTREE, dither=Image.Dither.NONE)


def _convert_to_pixels(positions: np.ndarray, viewport: Viewport, size: int) -> np.ndarray:
    x_min, _, _, y_max = viewport.bounds
    return (positions - (x_min, y_max)) * (size / viewport.width, -size / viewport.width)


def _compute_coverage(viewport: Viewport, size: int) -> np.ndarray:
    """Count the points that cover each pixel. Their diameter decreases with their number."""
    pixels = _convert_to_pixels(viewport.positions, viewport, size)
    column, row = (pixels.clip(-1, size) + 1).astype(np.int32).T
    counts = np.bincount(row * (size + 2) + column, minlength=(size + 2) ** 2)
    histogram = counts.clip(0, 4).astype(np.uint8).reshape(size + 2, -1)[1:-1, 1:-1]
    diameter = next((diameter for limit, diameter in POINT_DIAMETERS if len(row) < limit), 1)
    diameter = max(round(diameter * size / 800), 1)
    padded, coverage = np.pad(histogram, diameter), np.zeros_like(histogram)
    for dy, dx in np.ndindex(diameter, diameter):
        if np.hypot(dy - (diameter - 1) / 2, dx - (diameter - 1) / 2) <= diameter / 2:
            coverage += padded[diameter // 2 + dy + 1 :, diameter // 2 + dx + 1 :][:size, :size]
    return coverage.clip(0, len(OPACITIES) - 1)


def _encode_palette_image(image: Image.Image, palette: np.ndarray) -> str:
    image.putpalette(np.tile(palette, (len(OPACITIES), 1)).ravel().tolist())
    transparency = bytes(np.repeat(OPACITIES, PALETTE_SIZE).tolist())
    return encode_data_url(image, compress_level=2, transparency=transparency)
