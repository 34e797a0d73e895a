"""Static charts of points, centroids and traces."""

from typing import Any

import altair as alt
import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from kmeans_lab.charts import layers
from kmeans_lab.charts.layers import create_chart
from kmeans_lab.charts.rendering import CHART_SIGNATURE
from kmeans_lab.datasets.new_york import Basemap, describe_data_source
from kmeans_lab.lloyd import Trace
from kmeans_lab.plot_data.images import encode_data_url, render_image_grid, validate_image_shape
from kmeans_lab.plot_data.point_mask import build_image_rows
from kmeans_lab.plot_data.tables import (
    METRIC_TITLES,
    Rows,
    RunTables,
    build_metric_rows,
    build_position_rows,
    build_region_rows,
    compute_point_size,
    filter_moved_centroids,
    format_step_name,
    get_point_label,
)
from kmeans_lab.plot_data.viewport import Viewport, fit_viewport
from kmeans_lab.plot_data.voronoi import GREY, PALETTE, compute_regions
from kmeans_lab.validation import (
    MAX_CLUSTERS,
    get_column_names,
    validate_centroids,
    validate_labels,
    validate_points,
)

PLOT_SIZE = 360
GRID_PANEL_SIZE = 220
IMAGE_SIZE = 64
IMAGES_PER_ROW = 10
CLUSTER_COLOURS = np.resize(PALETTE, MAX_CLUSTERS).tolist()


def points(
    points: ArrayLike, labels: ArrayLike | None = None, *, basemap: Basemap | str | None = None
) -> alt.LayerChart:
    """Draw a scatter plot with equal scales on both axes.

    Args:
        points: One row per point.
        labels: Each point's cluster index, which determines its colour.
        basemap: A background map, or "nyc".
    """
    viewport = _fit_viewport_to_points(points, basemap)
    title, remarks = f"Points (n = {len(viewport.points):,})", describe_data_source(points)
    if labels is None and viewport.has_point_mask:
        regions = compute_regions(viewport.positions[:1], viewport.bounds)
        fill = layers.draw_regions(create_chart(build_region_rows(regions, PALETTE)), 1)
        mask = layers.draw_image(create_chart(build_image_rows(viewport, with_mask=True)))
        return _add_title(_build_plot(viewport, [fill, mask]), title, viewport, remarks)
    sample, point_count = viewport.sample_indices, len(viewport.points)
    if labels is None:
        colours = [GREY] * len(sample)
    else:
        sample_labels = validate_labels(labels, point_count, MAX_CLUSTERS)[sample]
        colours = [CLUSTER_COLOURS[label] for label in sample_labels]
    source = create_chart(build_position_rows(viewport.positions[sample], colours))
    circles = layers.draw_points(source, compute_point_size(len(sample)))
    if viewport.has_point_mask:
        remarks.append(f"Showing {len(sample):,} of {point_count:,} points.")
    background = layers.draw_image(create_chart(build_image_rows(viewport, with_mask=False)))
    return _add_title(_build_plot(viewport, [background, circles]), title, viewport, remarks)


def centroids(centroids: ArrayLike) -> alt.LayerChart:
    """Draw centroids as numbered crosses.

    Args:
        centroids: An array of shape (K, 2).
    """
    source = create_chart(build_position_rows(validate_centroids(centroids, 2), CLUSTER_COLOURS))
    return layers.draw_centroids(source, 300) + layers.draw_centroid_labels(source)


def plot_centroid_images(centroids: ArrayLike, image_shape: tuple[int, int]) -> alt.FacetChart:
    """Draw each centroid as a greyscale image, in which high values are dark.

    Args:
        centroids: One row per centroid, with a column for each pixel.
        image_shape: The height and width of one image.
    """
    array = validate_points(centroids, "centroids")
    shape = validate_image_shape(image_shape, array.shape[1])
    height, width = (max(side * IMAGE_SIZE // max(shape), 1) for side in shape)
    rows = []
    for k, centroid in enumerate(array):
        image = render_image_grid(centroid.reshape(1, 1, *shape), array.min(), array.max())
        enlarged = image.resize((width, height), Image.Resampling.NEAREST)
        rows.append({"k": k, "url": encode_data_url(enlarged)})
    panel = create_chart(rows).mark_image(x=width / 2, y=height / 2, width=width, height=height)
    facet = alt.Facet(
        "k:O", title=None, header={"labelFontSize": 13, "labelColor": layers.FOREGROUND}
    )
    panel = panel.encode(url="url:N")
    grid = panel.properties(width=width, height=height).facet(facet, columns=IMAGES_PER_ROW)
    title = layers.create_title("The centroids as images")
    return grid.properties(title=title, spacing=8, description=CHART_SIGNATURE)


def borders(points: ArrayLike, centroids: ArrayLike) -> alt.Chart:
    """Draw the borders of the centroids' Voronoi regions.

    Args:
        points: The points, whose extent bounds the regions.
        centroids: An array of shape (K, 2).
    """
    bounds = _fit_viewport_to_points(points).bounds
    regions = compute_regions(validate_centroids(centroids, 2), bounds)
    return layers.draw_region_boundaries(create_chart(build_region_rows(regions, CLUSTER_COLOURS)))


def trails(trace: Trace) -> alt.Chart:
    """Draw the path of each centroid.

    Args:
        trace: A result of `trace_kmeans`.
    """
    centroid_rows = _build_run_tables(trace, None).centroid_rows
    return layers.draw_trajectories(create_chart(filter_moved_centroids(centroid_rows)))


def objective(trace: Trace) -> alt.Chart:
    """Plot the sum of squared distances against the iteration.

    Args:
        trace: A result of `trace_kmeans`.
    """
    source = create_chart(build_metric_rows(trace.steps, with_distance=False))
    return layers.draw_metric(source, "inertia").properties(
        title=layers.create_title(METRIC_TITLES["inertia"])
    )


def snapshot(
    trace: Trace, step: int = -1, *, basemap: Basemap | str | None = None
) -> alt.LayerChart:
    """Draw one step of a run: points, borders, trails and centroids.

    Args:
        trace: A result of `trace_kmeans`.
        step: An index into `trace.steps`.
        basemap: A background map, or "nyc".
    """
    tables = _build_run_tables(trace, basemap)
    index = range(len(trace.steps))[step]
    source = create_chart(_build_snapshot_rows(tables, index))
    plot = _build_plot(tables.viewport, _build_snapshot_layers(tables, source, PLOT_SIZE))
    return _add_title(plot, format_step_name(index), tables.viewport, describe_data_source(trace))


def step_grid(trace: Trace, *, basemap: Basemap | str | None = None) -> alt.FacetChart:
    """Draw the assignment of iterations 1, 2, 4, 8, ... and the last.

    Args:
        trace: A result of `trace_kmeans`.
        basemap: A background map, or "nyc".
    """
    iterations = sorted({2**i for i in range(trace.n_iter.bit_length())} | {trace.n_iter})
    tables = _build_run_tables(trace, basemap)
    rows = [
        {**row, "panel": n} for n in iterations for row in _build_snapshot_rows(tables, 2 * n - 1)
    ]
    # One faceted panel is many times faster to build than a panel for each iteration.
    marks = _build_snapshot_layers(tables, alt.Chart(), GRID_PANEL_SIZE)
    panel = _build_plot(tables.viewport, marks, GRID_PANEL_SIZE)
    header = {
        "labelExpr": "'Iteration ' + datum.value",
        "labelFontSize": 13,
        "labelColor": layers.FOREGROUND,
    }
    facet = alt.Facet("panel:O", title=None, header=header)
    grid = panel.facet(facet, data=create_chart(rows).data, columns=3).resolve_axis(x="independent")
    title = f"K-means with K = {len(trace.centroids)}, from the first iteration to the last"
    return _add_title(grid, title, tables.viewport, describe_data_source(trace))


def _fit_viewport_to_points(points: ArrayLike, basemap: Basemap | str | None = None) -> Viewport:
    array = validate_points(points)
    return fit_viewport(array, get_column_names(points, array.shape[1]), basemap=basemap)


def _build_run_tables(trace: Trace, basemap: Basemap | str | None) -> RunTables:
    viewport = fit_viewport(trace.points, trace.columns, trace.steps[0].centroids, basemap)
    return RunTables(trace.steps, viewport)


def _build_plot(viewport: Viewport, marks: list[Any], size: int = PLOT_SIZE) -> alt.LayerChart:
    x_min, x_max, y_min, y_max = viewport.bounds
    y_visible = "1" if viewport.titles[1] else "0"
    axes = layers.draw_axes([x_min, x_max], [y_min, y_max], *viewport.titles, y_visible)
    return alt.layer(axes, *marks, width=size, height=size, description=CHART_SIGNATURE)


def _add_title(chart: Any, text: str, viewport: Viewport, remarks: list[str]) -> Any:
    return chart.properties(title=layers.create_title(text, remarks + viewport.remarks))


def _build_snapshot_rows(tables: RunTables, step: int) -> Rows:
    """Return the data of `step` as one table, whose `part` column names each row's layer."""
    iteration = (step + 1) // 2
    regions = [row for row in tables.region_rows if row["iteration"] == iteration]
    moves = filter_moved_centroids(tables.centroid_rows)
    parts = {
        "region": regions,
        "border": regions,  # Vega-Lite cannot facet two layers that flatten the same rows.
        "centroid": [row for row in tables.centroid_rows if row["step"] == step],
        "move": [row for row in moves if row["step"] <= step],
    }
    if not tables.viewport.has_point_mask:
        parts["point"] = [
            {
                "x": row["x"],
                "y": row["y"],
                "colour": tables.colours[get_point_label(row, iteration)],
            }
            for row in tables.build_point_rows(tables.viewport.sample_indices)
        ]
    return [{**row, "part": part} for part, rows in parts.items() for row in rows]


def _build_snapshot_layers(tables: RunTables, source: alt.Chart, size: int) -> list[Any]:
    regions, outlines, crosses, moves, circles = (
        source.transform_filter(f"datum.part == '{part}'")
        for part in ("region", "border", "centroid", "move", "point")
    )
    viewport = tables.viewport
    image_rows = build_image_rows(viewport, viewport.has_point_mask, 2 * size)
    image = layers.draw_image(create_chart(image_rows))
    if viewport.has_point_mask:
        clusters = [layers.draw_regions(regions, 1), image]
    else:
        area = compute_point_size(len(viewport.sample_indices)) * size / PLOT_SIZE
        clusters = [image, layers.draw_regions(regions, 0.08), layers.draw_points(circles, area)]
    return [
        *clusters,
        layers.draw_region_boundaries(outlines),
        layers.draw_trajectories(moves),
        layers.draw_centroids(crosses, size**2 / 450),
        layers.draw_centroid_labels(crosses, offset=size / 40),
    ]
