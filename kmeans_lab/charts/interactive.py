"""The stepper's charts. They contain every step, and the `step` parameter selects one."""

from typing import Any

import altair as alt

from kmeans_lab.charts import layers
from kmeans_lab.charts.layers import BACKGROUND, FOREGROUND, IS_DARK, X, Y, create_expression
from kmeans_lab.plot_data.tables import MAX_SHADE, METRIC_TITLES, SHADE_RAMPS

# The defaults of the parameters that the frontend controls, and of those that describe a run.
VIEW_PARAMS = {
    "step": 0,
    "draw": -1,  # The index of the next k-means++ draw, or -1 once all centroids exist.
    "progress": 1,
    "draggedCentroid": None,
    "dragLabels": None,  # Each point's label while a centroid is dragged.
    "hasRays": False,
    "zoom": 1,
}
RUN_PARAMS = {
    "plotTitle": "",
    "xDomain": [0, 1],
    "yDomain": [0, 1],
    "xTitle": "",
    "yTitle": "",
    "colours": [],
    "pointSize": 1,
    "centroidSize": 1,
    "hasPointMask": False,
    "hasCentroidLabels": True,
    "isPhoto": False,
}
IS_CURRENT_STEP, ITERATION, UPDATE_COUNT = "datum.step == step", "ceil(step / 2)", "floor(step / 2)"
AREA_SCALE = "pow(zoom, 1.5)"  # Marks scale less than text, to limit overlap.
FONT_SIZE = create_expression("13 * zoom")  # At least 18 px in large type.
LABEL_FONT_SIZE = create_expression("15 * zoom")


def build_stepper_charts() -> dict[str, alt.LayerChart]:
    """Return the plot and a chart for each metric, with named datasets that are empty."""
    domains = {"expr": "xDomain"}, {"expr": "yDomain"}
    axes = layers.draw_axes(*domains, {"expr": "xTitle"}, {"expr": "yTitle"}, "!!yTitle")
    rays, ray_labels = _build_distance_line_layers()
    plot = alt.layer(
        axes,
        *_build_region_layers(),
        *_build_point_layers(),
        *rays,
        *_build_centroid_layers(),
        *_build_edge_marker_layers(),
        *_build_marker_layers(),
        *ray_labels,
        title={"text": {"expr": "plotTitle"}},
        width=380,
        height=380,
    )
    charts = {"plot": _configure_chart(plot, VIEW_PARAMS | RUN_PARAMS)}
    for field in METRIC_TITLES:
        charts[field] = _configure_chart(_build_metric_chart(field), {"step": 0, "zoom": 1})
    return charts


def _configure_chart(chart: alt.LayerChart, params: dict[str, Any]) -> alt.LayerChart:
    """Add `params` to `chart`, and style its axes for the theme and the `zoom` parameter."""
    return (
        chart.add_params(*(alt.param(name=name, value=value) for name, value in params.items()))
        .properties(autosize="none")
        .configure(aria=False, font="Helvetica Neue, Helvetica, Arial, sans-serif")
        .configure_view(stroke=layers.GRID_COLOUR)
        .configure_title(
            anchor="start", frame="group", color=FOREGROUND, fontSize=LABEL_FONT_SIZE, offset=8
        )
        .configure_axis(
            **layers.AXIS_STYLE, labelFontSize=FONT_SIZE, titleFontSize=FONT_SIZE, labelLimit=0
        )
    )


def _create_dataset_reference(name: str) -> alt.Chart:
    return alt.Chart({"name": name})


def _build_region_layers() -> list[Any]:
    regions = _create_dataset_reference("regions").transform_filter(
        f"datum.iteration == {ITERATION}"
    )
    return [
        layers.draw_image(_create_dataset_reference("image").transform_filter("!hasPointMask")),
        layers.draw_regions(regions, create_expression("!hasPointMask ? 0.09 : hasRays ? 0.3 : 1")),
        layers.draw_image(
            _create_dataset_reference("shading").transform_filter("datum.draw == draw")
        ),
        layers.draw_image(_create_dataset_reference("image").transform_filter("hasPointMask")),
        layers.draw_region_boundaries(regions),
    ]


def _build_point_layers() -> list[Any]:
    def build_label_expression(iteration: str) -> str:
        return f"datum.labels[min({iteration}, length(datum.labels) - 1)]"

    label, previous_label = map(build_label_expression, (ITERATION, f"{ITERATION} - 1"))
    cluster_colour = (
        f"isPhoto && !step ? datum.colour : colours[dragLabels ? dragLabels[datum.i] : {label}]"
    )
    shade = f"datum.shades[draw] / {MAX_SHADE}"
    shade_colour = f"{IS_DARK} ? {_interpolate_shade_colour('dark', shade)} : "
    shade_colour += _interpolate_shade_colour("light", shade)
    points = _create_dataset_reference("points").transform_calculate(
        fill=f"draw < 0 ? ({cluster_colour}) : ({shade_colour})"
    )
    changed = _create_dataset_reference("points").transform_filter(
        f"!hasRays && !dragLabels && step > 1 && step % 2 && {label} != {previous_label}"
    )
    size = create_expression(f"pointSize * {AREA_SCALE}")
    # A pixel can have the background's colour, so it needs an outline.
    circles = points.mark_circle(
        size=size,
        opacity=create_expression(f"hasRays ? 0.3 : isPhoto || !step ? 1 : {layers.POINT_OPACITY}"),
        stroke=create_expression("isPhoto ? '#80808066' : null"),
        strokeWidth=0.7,
        clip=True,
    )
    rings = changed.mark_point(size=size, stroke=FOREGROUND, strokeWidth=1, opacity=0.9, clip=True)
    return [circles.encode(X, Y, alt.Fill("fill:N", scale=None)), rings.encode(X, Y)]


def _interpolate_shade_colour(theme: str, fraction: str) -> str:
    """Return a Vega expression for the colour at `fraction` of the shade ramp of `theme`."""
    channels = zip(*(bytes.fromhex(colour[1:]) for colour in SHADE_RAMPS[theme]), strict=True)
    # Vega's lerp uses only the ends of its array, so each half of the ramp has its own.
    levels = [
        f"{fraction} < 0.5 ? lerp([{low}, {middle}], 2 * {fraction})"
        f" : lerp([{middle}, {high}], 2 * {fraction} - 1)"
        for low, middle, high in channels
    ]
    return f"'' + rgb({', '.join(levels)})"


def _build_centroid_layers() -> list[Any]:
    previous = {v: f"datum.{v}s[max({UPDATE_COUNT} - 1, 0)]" for v in "xy"}
    # `progress` interpolates the centroids from the previous update (0) to this one (1).
    current = {v: f"lerp([{previous[v]}, datum.{v}s[{UPDATE_COUNT}]], progress)" for v in "xy"}
    is_dragged = "draggedCentroid && draggedCentroid.k == datum.k"
    source = _create_dataset_reference("centroids")
    centroids = source.transform_filter("draw < 0 || datum.k < draw").transform_calculate(
        colour="colours[datum.k]",
        **{v: f"{is_dragged} ? draggedCentroid.{v} : {current[v]}" for v in "xy"},
    )
    trails = source.transform_filter("!hasRays && step > 1")  # They would look like rays.
    paths = trails.transform_calculate(
        **{f"{v}Path": f"slice(datum.{v}s, 0, {UPDATE_COUNT})" for v in "xy"}
    ).transform_flatten(["xPath", "yPath"], as_=["x", "y"])
    last_moves = trails.transform_calculate(x0=previous["x"], y0=previous["y"], **current)
    labels = layers.draw_centroid_labels(
        centroids.transform_filter("hasCentroidLabels"),
        LABEL_FONT_SIZE,
        create_expression(f"0.42 * sqrt(centroidSize * {AREA_SCALE})"),
    )
    crosses = layers.draw_centroids(centroids, create_expression(f"centroidSize * {AREA_SCALE}"))
    return [
        paths.mark_line(order=False, strokeJoin="round", **layers.TRAIL_STYLE).encode(
            X, Y, detail="k:N"
        ),
        layers.draw_trajectories(last_moves),
        crosses,
        labels,
    ]


def _build_edge_marker_layers() -> list[Any]:
    """Draw the arrows of edge_markers.js, which point at the centroids outside a zoomed plot."""
    source = _create_dataset_reference("edgeMarkers").transform_calculate(colour="colours[datum.k]")
    arrows = source.mark_point(
        shape="M0,-1.2L0.8,0.8L0,0.35L-0.8,0.8Z",
        size=create_expression(f"300 * {AREA_SCALE}"),
        stroke=FOREGROUND,
        strokeWidth=1.5,
        opacity=1,
    ).encode(X, Y, layers.FILL, alt.Angle("angle:Q", scale=None))
    labels = source.transform_calculate(x="datum.labelX", y="datum.labelY")
    return [arrows, layers.draw_cluster_text(labels, "k:N", fontSize=LABEL_FONT_SIZE)]


def _build_distance_line_layers() -> tuple[list[Any], list[Any]]:
    """Return the lines from the selected point to the centroids, and their squared lengths."""
    rays = _create_dataset_reference("rays").transform_calculate(colour="colours[datum.k]")
    lines = rays.transform_calculate(
        stroke=layers.TEXT_COLOUR, width="(datum.isNearest ? 3 : 1.3) * zoom"
    ).encode(X, Y, x2="x2:Q", y2="y2:Q")
    point = _create_dataset_reference("rays").transform_filter("datum.isNearest").encode(X, Y)
    labelled = rays.transform_calculate(x="datum.labelX", y="datum.labelY")
    halo_width = create_expression("5 * zoom")
    return [
        lines.mark_rule(stroke=BACKGROUND, strokeWidth=halo_width, opacity=0.7, clip=True),
        lines.mark_rule(clip=True).encode(
            alt.Stroke("stroke:N", scale=None), alt.StrokeWidth("width:Q", scale=None)
        ),
    ], [
        point.mark_point(
            size=create_expression(f"90 * {AREA_SCALE}"),
            fill=FOREGROUND,
            stroke=BACKGROUND,
            strokeWidth=2,
            opacity=1,
        ),
        # A narrower halo would let the line show above a decimal point.
        layers.draw_cluster_text(
            labelled, "label:N", create_expression("9 * zoom"), fontSize=LABEL_FONT_SIZE
        ),
    ]


def _build_marker_layers() -> list[Any]:
    """Draw outline markers, and the quiz's labelled markers, which are opaque."""
    markers = _create_dataset_reference("markers").transform_filter(IS_CURRENT_STEP).encode(X, Y)
    outlined, labelled = (
        markers.transform_filter("!datum.label"),
        markers.transform_filter("datum.label"),
    )
    outline = {"stroke": FOREGROUND, "strokeWidth": 1.8, "opacity": 1}
    return [
        outlined.mark_point(
            size=create_expression(f"170 * {AREA_SCALE}"), clip=True, **outline
        ).encode(alt.Shape("shape:N", scale=None)),
        labelled.mark_point(
            size=create_expression("480 * zoom * zoom"), fill=BACKGROUND, **outline
        ),
        labelled.mark_text(
            fontSize=LABEL_FONT_SIZE, fontWeight="bold", fill=FOREGROUND, dy=1
        ).encode(text="label:N"),
    ]


def _build_metric_chart(field: str) -> alt.LayerChart:
    line = layers.draw_metric(_create_dataset_reference("metrics"), field)
    return alt.layer(
        line.mark_line(opacity=0),  # It fixes the axes, and does not reveal later steps.
        line.transform_filter("datum.step <= step"),
        line.transform_filter(IS_CURRENT_STEP).mark_circle(
            size=create_expression(f"70 * {AREA_SCALE}"), fill=FOREGROUND, opacity=1
        ),
        width=260,
        height=150,
    )
