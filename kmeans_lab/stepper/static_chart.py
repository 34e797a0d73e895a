"""One step of a stepper as a static Vega-Lite chart."""

import json
import textwrap
from typing import Any

import numpy as np
from PIL import Image

from kmeans_lab.cluster.labels import assign_labels
from kmeans_lab.plot_data.images import (
    decode_data_url,
    encode_data_url,
    format_colours,
    round_channel_values,
)
from kmeans_lab.stepper.view import build_interactive_spec

IMAGE_SIZE = 320


def build_static_spec(snapshot: dict[str, Any], step: int) -> dict[str, Any]:
    """Return the plot and the metric charts side by side, with their data.

    Args:
        snapshot: A result of `KMeansStepper.get_snapshot`.
        step: The index of the step to display.
    """
    run, charts = snapshot["run"], json.loads(build_interactive_spec())
    plot, values = charts["plot"], {**run["params"], "step": step}
    images = []
    if photo := run["photo"]:
        values["colours"] = format_colours(photo["palettes"][step // 2])
        images.append(_build_image_chart(_quantize_photo(photo, step), "The photo in this palette"))
    if grid := run["centroidImages"]:
        image, top = decode_data_url(grid["url"]), step // 2 * grid["height"]
        row = image.crop((0, top, image.width, top + grid["height"]))
        images.append(_build_image_chart(row, "The centroids"))
    params = [
        {**param, "value": values.get(param["name"], param.get("value"))}
        for param in plot["params"]
    ]
    datasets = {**plot.get("datasets", {}), **run["tables"], "image": snapshot["image"]}
    for chart in charts.values():
        for top_level_key in ("$schema", "autosize", "config", "datasets", "params"):
            chart.pop(top_level_key, None)
    for axis in "xy":  # Vega-Lite's schema requires a title to be a string.
        plot["layer"][0]["encoding"][axis]["axis"]["title"] = values[f"{axis}Title"]
    plot["title"] = values["plotTitle"]
    metric_charts = [
        {**charts[name], "title": labels[step]} for name, labels in run["metricLabels"].items()
    ]
    title = {
        "text": textwrap.wrap(run["captions"][step], 100),
        "subtitle": textwrap.wrap(f"{run['remarks']} {run['dominantFeatures']}".strip(), 120),
        "anchor": "start",
    }
    return {
        "concat": [plot, {"vconcat": [*images, *metric_charts]}],
        "align": "none",
        "title": title,
        "params": params,
        "datasets": datasets,
    }


def _quantize_photo(photo: dict[str, Any], step: int) -> Image.Image:
    """Return the preview with each pixel in the colour of its centroid at `step`."""
    pixels, palettes = np.asarray(decode_data_url(photo["url"]), float), np.array(photo["palettes"])
    labels = assign_labels(pixels.reshape(-1, 3), palettes[max(step - 1, 0) // 2])
    return Image.fromarray(round_channel_values(palettes[step // 2])[labels].reshape(pixels.shape))


def _build_image_chart(image: Image.Image, title: str) -> dict[str, Any]:
    width, height = (max(side * IMAGE_SIZE // max(image.size), 1) for side in image.size)
    url = encode_data_url(image.resize((width, height), Image.Resampling.NEAREST))
    size = {"width": width, "height": height}
    return {
        "title": title,
        "data": {"values": [{}]},
        "mark": {"type": "image", "url": url, "x": width / 2, "y": height / 2, **size},
        **size,
    }
