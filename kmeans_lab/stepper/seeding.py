"""The k-means++ draws that the stepper displays before step 0."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL import Image, ImageColor

from kmeans_lab.by_hand import compute_distance_table
from kmeans_lab.cluster.initialization import iterate_sampling_probabilities
from kmeans_lab.plot_data.images import encode_data_url, round_channel_values
from kmeans_lab.plot_data.tables import MAX_SHADE, SHADE_RAMPS, Rows
from kmeans_lab.plot_data.viewport import Viewport
from kmeans_lab.stepper.formatting import format_number
from kmeans_lab.stepper.view_model import ViewModel

MAX_DISPLAYED_DRAWS = 20
MAX_LISTED_DRAWS = 5
SHADING_SIZE = 96  # In pixels.


@dataclass(frozen=True)
class Seeding:
    """The state before each draw. All lists are empty unless `init` is "k-means++"."""

    draws: list[dict[str, Any]]
    """The `Draw`s of web/types.d.ts."""
    point_shades: list[list[int]]
    """For each point with an individual mark, its shade before each draw."""
    shading_rows: Rows
    """For a point mask, the image beneath it before each draw."""


def build_seeding_draws(view_model: ViewModel) -> Seeding:
    """Return the first MAX_DISPLAYED_DRAWS draws of `view_model`'s initial centroids."""
    init, viewport = view_model.problem.init, view_model.viewport
    if not isinstance(init, str) or init != "k-means++":
        return Seeding([], [], [])
    points, all_centroids = view_model.trace.points, view_model.steps[0].centroids
    centroids = all_centroids[:MAX_DISPLAYED_DRAWS]
    draws, shades, shading_rows = [], [], []
    history: list[str] = []
    for k, probabilities in enumerate(iterate_sampling_probabilities(points, centroids)):
        maximum = probabilities.max()
        html = _render_legend(maximum) + "".join(history[-MAX_LISTED_DRAWS:])
        draws.append({"caption": _describe_draw(k, len(all_centroids)), "note": {"html": html}})
        shades.append(_compute_shades(probabilities[view_model.drawn_indices] / maximum))
        if view_model.has_point_mask:
            farthest = points[probabilities.argmax()]
            shading_rows.append(_build_shading_row(viewport, centroids[:k], farthest))
        candidates = np.flatnonzero(points[:, 0] == centroids[k, 0])
        index = candidates[(points[candidates] == centroids[k]).all(axis=1)][0]
        chance = _format_probability(probabilities[index])
        history.append(f'<p class="kmeans-history">Centroid {k} had a chance of {chance}.</p>')
    return Seeding(draws, np.transpose(shades).tolist(), shading_rows)


def _describe_draw(k: int, cluster_count: int) -> str:
    heading = f"k-means++, draw {k + 1} of {cluster_count}"
    if k == 0:
        return f"{heading}: every point has the same chance of becoming centroid 0."
    caption = (
        f"{heading}: a point's chance grows with its squared distance to the nearest centroid."
    )
    if k + 1 == MAX_DISPLAYED_DRAWS < cluster_count:
        caption += " The remaining draws come all at once."
    return caption


def _format_probability(probability: float) -> str:
    """Format `probability` as "1 in n", or as a percentage if n would be small."""
    if probability > 0.1:
        return f"{probability:.0%}"
    return f"1 in {format_number(round(float(f'{1 / probability:.3g}')))}"


def _render_legend(max_probability: float) -> str:
    light, dark = (", ".join(SHADE_RAMPS[theme]) for theme in ("light", "dark"))
    return (
        '<p><b>Chance of being drawn next</b></p><p class="kmeans-legend">'
        f'0 <span style="--light: {light}; --dark: {dark}"></span> '
        f"{_format_probability(max_probability)}</p>"
    )


def _compute_shades(ratios: np.ndarray) -> np.ndarray:
    """Map ratios to the highest probability to shades. The root keeps low ones distinguishable."""
    return np.rint(MAX_SHADE * np.sqrt(ratios.clip(0, 1))).astype(np.uint8)


def _build_shading_row(
    viewport: Viewport, centroids: np.ndarray, farthest_point: np.ndarray
) -> dict[str, Any]:
    """Return an image of the shade that a point would have at each position in `viewport`."""
    x_min, x_max, y_min, y_max = viewport.bounds
    ratios = np.ones(SHADING_SIZE**2)
    if len(centroids):
        offsets = (np.arange(SHADING_SIZE) + 0.5) / SHADING_SIZE * viewport.width
        positions = np.dstack(np.meshgrid(x_min + offsets, y_max - offsets)).reshape(-1, 2)
        grid = np.vstack([positions @ viewport.basis.T, farthest_point])
        table = compute_distance_table(grid / viewport.width, centroids / viewport.width)
        ratios = table[:-1].min(axis=1) / table[-1].min()
    image = Image.fromarray(_compute_shades(ratios).reshape(SHADING_SIZE, -1))
    row: dict[str, Any] = {"draw": len(centroids), "x": x_min, "x2": x_max, "y": y_max, "y2": y_min}
    for theme, ramp in SHADE_RAMPS.items():
        stops = np.linspace(0, MAX_SHADE, len(ramp))
        channels = np.transpose([ImageColor.getrgb(colour) for colour in ramp])
        palette = [np.interp(range(MAX_SHADE + 1), stops, channel) for channel in channels]
        image.putpalette(round_channel_values(np.transpose(palette)).tobytes())
        row[theme] = encode_data_url(image)
    return row
