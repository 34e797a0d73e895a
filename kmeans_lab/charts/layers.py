"""The chart layers that the static figures and the stepper share.

Each `draw_` function takes a `source` chart, which has data and no mark, and returns a layer.
Sizes and opacities are numbers or Vega expressions.
"""

from collections.abc import Sequence
from typing import Any

import altair as alt


def create_expression(text: str) -> alt.ExprRef:
    """Wrap the Vega expression `text` for use as a mark property."""
    return alt.ExprRef(expr=text)


# `background` is a built-in Vega signal, which follows the notebook's theme.
IS_DARK = "luminance(background) < 0.2"
FOREGROUND = create_expression(f"{IS_DARK} ? '#f0f0f0' : '#1f2328'")
BACKGROUND = create_expression("background")
GRID_COLOUR = create_expression(f"{IS_DARK} ? '#30363d' : '#e3e6ea'")
AXIS_COLOUR = create_expression(f"{IS_DARK} ? '#b0b6bd' : '#59636e'")
AXIS_STYLE: dict[str, Any] = {
    **dict.fromkeys(("labelColor", "titleColor"), AXIS_COLOUR),
    **dict.fromkeys(("gridColor", "domainColor", "tickColor"), GRID_COLOUR),
    "titleFontWeight": "normal",
}
# The hue of `datum.colour`, at a lightness that is legible on the background.
TEXT_COLOUR = (
    "'' + hcl(hcl(datum.colour).h, hcl(datum.colour).c,"
    f" {IS_DARK} ? max(hcl(datum.colour).l, 68) : min(hcl(datum.colour).l, 48))"
)
POINT_OPACITY = 0.6
TRAIL_STYLE: dict[str, Any] = {
    "stroke": FOREGROUND,
    "strokeWidth": 1.5,
    "strokeCap": "round",
    "opacity": 0.7,
    "clip": True,
}
X, Y = alt.X("x:Q").scale(zero=False), alt.Y("y:Q").scale(zero=False)
FILL = alt.Fill("colour:N", scale=None)
COMPACT_TICK_FORMAT = (
    "datum.value && (datum.value >= 1e12 || datum.value < 1e-3) ? format(datum.value, '.2~e')"
    " : format(datum.value, datum.value >= 1e4 ? '.4~s' : ',.5~r')"
)


def create_chart(rows: list[dict[str, Any]]) -> alt.Chart:
    """Return a chart with `rows` as inline data, to which Altair's row limit does not apply."""
    return alt.Chart({"values": tuple(rows)})  # Altair deep-copies lists, but not tuples.


def create_title(text: str, remarks: Sequence[str] = ()) -> alt.Title:
    """Return the title `text`, with one line beneath it for each of `remarks`."""
    subtitle: dict[str, Any] = {"subtitle": list(remarks), "subtitleColor": AXIS_COLOUR}
    return alt.Title(
        text,
        anchor="start",
        frame="group",
        fontSize=15,
        color=FOREGROUND,
        **(subtitle if remarks else {}),
    )


def draw_axes(
    x_domain: Any, y_domain: Any, x_title: Any, y_title: Any, y_visible: str = "1"
) -> alt.Chart:
    """Return an empty layer that sets the scales and axes of the layers combined with it.

    Args:
        x_domain: The minimum and maximum of the x axis.
        y_domain: The minimum and maximum of the y axis.
        x_title: The title of the x axis.
        y_title: The title of the y axis.
        y_visible: A Vega expression for whether the y axis has ticks and labels.
    """
    axis_style = {"grid": False, "tickCount": 5, "labelFlush": False, "labelOverlap": True}
    axis_style |= AXIS_STYLE
    y_style = {
        "labelExpr": f"{y_visible} ? datum.label : ''",
        "tickOpacity": {"expr": f"+{y_visible}"},
    }
    return (
        create_chart([])
        .mark_point()
        .encode(
            alt.X(
                "x:Q",
                scale={"domain": x_domain, "nice": False, "zero": False},
                axis={"title": x_title, **axis_style},
            ),
            alt.Y(
                "y:Q",
                scale={"domain": y_domain, "nice": False, "zero": False},
                axis={"title": y_title, **axis_style, **y_style},
            ),
        )
    )


def draw_image(source: alt.Chart) -> alt.Chart:
    """Draw the rows of `build_image_rows`, in the variant that matches the theme."""
    themed = source.transform_calculate(url=f"{IS_DARK} ? datum.dark : datum.light")
    return themed.mark_image(aspect=False, aria=False, clip=True).encode(
        X, Y, x2="x2:Q", y2="y2:Q", url="url:N"
    )


def _draw_polygons(source: alt.Chart, **style: Any) -> alt.Chart:
    outline = source.transform_flatten(["xs", "ys"], as_=["x", "y"])
    return outline.mark_line(interpolate="linear-closed", order=False, clip=True, **style).encode(
        X, Y, detail="k:N"
    )


def draw_regions(source: alt.Chart, opacity: Any) -> alt.Chart:
    """Fill the rows of `build_region_rows` with their colours, at `opacity`."""
    return _draw_polygons(source, strokeWidth=0, fillOpacity=opacity).encode(FILL)


def draw_region_boundaries(source: alt.Chart) -> alt.Chart:
    """Outline the rows of `build_region_rows`."""
    return _draw_polygons(source, stroke=FOREGROUND, strokeWidth=1, strokeOpacity=0.4)


def draw_points(source: alt.Chart, size: Any) -> alt.Chart:
    """Draw each row as a circle with an area of `size` square pixels."""
    return source.mark_circle(size=size, opacity=POINT_OPACITY, clip=True).encode(X, Y, FILL)


def draw_trajectories(source: alt.Chart) -> alt.Chart:
    """Draw each row as a segment from (x0, y0) to (x, y)."""
    return source.mark_rule(**TRAIL_STYLE).encode(X, Y, x2="x0:Q", y2="y0:Q")


def draw_centroids(source: alt.Chart, size: Any) -> alt.LayerChart:
    """Draw each row as a cross of `size` square pixels, with a halo against nearby points."""
    style = {"shape": "cross", "size": size, "strokeJoin": "round", "opacity": 1, "clip": True}
    side = f"sqrt({size.expr if isinstance(size, alt.ExprRef) else size})"
    halo_width, outline_width = (create_expression(f"{side} / {divisor}") for divisor in (5.5, 11))
    halo = source.mark_point(stroke=BACKGROUND, strokeWidth=halo_width, **style)
    cross = source.mark_point(stroke=FOREGROUND, strokeWidth=outline_width, **style)
    return halo.encode(X, Y) + cross.encode(X, Y, FILL)


def draw_cluster_text(
    source: alt.Chart, field: str, halo_width: Any = 4, **style: Any
) -> alt.LayerChart:
    """Draw each row's `field` in the hue of its `colour`. `style` has text mark properties."""
    text = source.transform_calculate(textColour=TEXT_COLOUR).encode(X, Y, text=field)
    style = {"fontWeight": "bold", "clip": True, **style}
    halo = text.mark_text(stroke=BACKGROUND, strokeWidth=halo_width, strokeJoin="round", **style)
    return halo + text.mark_text(**style).encode(alt.Fill("textColour:N", scale=None))


def draw_centroid_labels(source: alt.Chart, size: Any = 14, offset: Any = 9) -> alt.LayerChart:
    """Draw each centroid's index in font `size`, `offset` pixels below and right of it."""
    return draw_cluster_text(
        source, "k:N", fontSize=size, dx=offset, dy=offset, align="left", baseline="top"
    )


def draw_metric(source: alt.Chart, field: str) -> alt.Chart:
    """Plot the column `field` of `build_metric_rows` against the iteration."""
    iterations = alt.X("iteration:Q", title="Iteration").scale(nice=False, zero=False)
    values = alt.Y(f"{field}:Q", title=None).scale(zero=True)
    integer_labels = "datum.value % 1 ? '' : datum.value"
    return source.mark_line(stroke=FOREGROUND, strokeWidth=2).encode(
        iterations.axis(tickCount=5, labelExpr=integer_labels, grid=False, **AXIS_STYLE),
        values.axis(
            tickCount=3,
            labelOverlap=True,
            labelSeparation=8,
            labelExpr=COMPACT_TICK_FORMAT,
            minExtent=45,
            **AXIS_STYLE,
        ),
    )
