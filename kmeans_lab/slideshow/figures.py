"""Charts for slides, and the arithmetic of each step as a chart beside its working."""

from collections.abc import Mapping
from typing import Any

import altair as alt
import numpy as np
from IPython.display import HTML, display
from numpy.typing import ArrayLike

from kmeans_lab import charts
from kmeans_lab.by_hand import compute_distance_table
from kmeans_lab.charts.figures import CLUSTER_COLOURS
from kmeans_lab.charts.layers import FOREGROUND, create_chart
from kmeans_lab.plot_data.voronoi import GREY
from kmeans_lab.templating import render_template
from kmeans_lab.validation import validate_centroids, validate_points

PLOT_SIZE = 290
FONT_SIZE = 13  # A slide of 1280 x 720 enlarges a plot of PLOT_SIZE by more than 1.4.


def style_for_slide(
    *panels: Any, width: int = PLOT_SIZE, height: int = PLOT_SIZE
) -> alt.HConcatChart:
    """Return Altair charts side by side, as an SVG whose text is legible on a slide.

    Args:
        *panels: The charts.
        width: The width of each plot.
        height: The height of each plot.
    """
    sized = [panel.properties(width=width, height=height) for panel in panels]
    for panel in sized:
        panel.usermeta = alt.Undefined  # Only the outermost chart may have it.
    fonts = {"labelFontSize": FONT_SIZE, "titleFontSize": FONT_SIZE, "titleFontWeight": "normal"}
    title = {"fontSize": FONT_SIZE + 2, "subtitleFontSize": FONT_SIZE, "anchor": "start"}
    # Each `configure_` method would copy the whole chart.
    config = alt.Config(
        axis={"tickCount": 6, **fonts},
        legend=fonts,
        title={"offset": 8, **title},
        view={"stroke": None},
    )
    usermeta = {"embedOptions": {"renderer": "svg"}}
    return alt.hconcat(*sized, spacing=40, config=config, usermeta=usermeta)


def mark_elbow(inertias: Mapping[int, float], k: int) -> alt.LayerChart:
    """Plot inertia against K, and label the elbow.

    Args:
        inertias: The inertia for each K.
        k: The K of the elbow.
    """
    elbow = create_chart([{"K": k, "value": float(inertias[k])}]).encode(x="K:Q", y="value:Q")
    ring = elbow.mark_point(size=220, color=FOREGROUND, opacity=1)
    label = elbow.mark_text(
        text=f"Elbow: K = {k}",
        align="left",
        dx=4,
        dy=-20,
        fontSize=FONT_SIZE + 2,
        fontWeight="bold",
        color=FOREGROUND,
    )
    return alt.LayerChart(
        layer=[
            charts.plot_inertia_by_k(inertias).properties(width=PLOT_SIZE, height=PLOT_SIZE),
            ring,
            label,
        ]
    )


def show_assignment(points: ArrayLike, centroids: ArrayLike, index: int) -> None:
    """Display one point's squared distance to each centroid, on a chart and as arithmetic.

    Args:
        points: A few points, of shape (n, 2).
        centroids: An array of shape (K, 2).
        index: The index of the point.
    """
    points, centroids = validate_points(points), validate_centroids(centroids, 2)
    point, distances = points[index], compute_distance_table(points, centroids)[index]
    nearest = int(distances.argmin())
    colours = [GREY] * len(points)
    colours[index] = CLUSTER_COLOURS[nearest]
    lines, labels = [], []
    for k, centroid in enumerate(centroids):
        lines.append(_draw_line(point, centroid, CLUSTER_COLOURS[k], is_solid=k == nearest))
        text = f"d² = {distances[k]:.3g}"
        labels.append(_draw_label((point + centroid) / 2, text, point - centroid, offset=24))
    labels.append(_draw_label(point, _format_position(point), np.array([-1, 0.4]), offset=18))
    display(_build_plot(points, colours, centroids, lines + labels))
    rows = list(zip(CLUSTER_COLOURS, centroids, distances, strict=False))
    _display_calculation("assignment", point=point, rows=rows, nearest=nearest)


def show_update(points: ArrayLike, centroids: ArrayLike, k: int) -> None:
    """Display one centroid's move to the mean of its points, on a chart and as arithmetic.

    Args:
        points: A few points, of shape (n, 2).
        centroids: An array of shape (K, 2), before the update.
        k: The index of a centroid that is the nearest one to at least one point.
    """
    points, centroids = validate_points(points), validate_centroids(centroids, 2)
    labels = compute_distance_table(points, centroids).argmin(axis=1)
    members, colour = points[labels == k], CLUSTER_COLOURS[k]
    if not len(members):
        raise ValueError(f"k must be the index of a centroid that has points, got {k!r}.")
    mean, moved = members.mean(axis=0), centroids.copy()
    moved[k] = mean
    origin = create_chart([{"x": centroids[k, 0], "y": centroids[k, 1]}]).encode(x="x:Q", y="y:Q")
    marks = [
        _draw_line(centroids[k], mean, colour, is_solid=False),
        origin.mark_point(size=160, stroke=colour, opacity=1),
        _draw_label(centroids[k], "before", np.array([-1, 0]), offset=17),
        *(
            _draw_label(member, _format_position(member), np.array([member[1] - mean[1], 0]))
            for member in members
        ),
    ]
    display(_build_plot(points, [CLUSTER_COLOURS[label] for label in labels], moved, marks))
    _display_calculation("update", k=k, colour=colour, members=members, mean=mean)


def _display_calculation(name: str, **context: Any) -> None:
    html = render_template(
        f"slideshow/{name}.html",
        format_number=_format_number,
        format_position=_format_position,
        **context,
    )
    display(HTML(html))


def _format_number(value: float) -> str:
    return f"{value:.3g}".replace("-", "−")


def _format_position(position: np.ndarray) -> str:
    return f"({', '.join(map(_format_number, position))})"


def _draw_line(start: np.ndarray, end: np.ndarray, colour: str, is_solid: bool) -> alt.Chart:
    source = create_chart([{"x": start[0], "y": start[1], "x2": end[0], "y2": end[1]}])
    style = {"strokeWidth": 3} if is_solid else {"strokeWidth": 1.5, "strokeDash": [4, 3]}
    return source.mark_rule(stroke=colour, **style).encode(x="x:Q", y="y:Q", x2="x2:Q", y2="y2:Q")


def _draw_label(
    position: np.ndarray, text: str, direction: np.ndarray, offset: float = 14
) -> alt.Chart:
    """Draw `text` `offset` pixels from `position`, to the left when facing in `direction`."""
    angle = np.arctan2(direction[1], direction[0])
    source = create_chart([{"x": position[0], "y": position[1]}])
    return source.mark_text(
        text=text,
        dx=-offset * np.sin(angle),
        dy=-offset * np.cos(angle),
        fontSize=FONT_SIZE,
        color=FOREGROUND,
    ).encode(x="x:Q", y="y:Q")


def _build_plot(
    points: np.ndarray, colours: list[str], centroids: np.ndarray, marks: list[alt.Chart]
) -> alt.HConcatChart:
    positions = np.vstack([points, centroids])
    domain = [np.floor(positions.min()) - 1, np.ceil(positions.max()) + 1]
    scale = alt.Scale(domain=domain, nice=False)
    rows = [{"x": x, "y": y, "colour": c} for (x, y), c in zip(points, colours, strict=True)]
    circles = (
        create_chart(rows)
        .mark_circle(size=80, opacity=1)
        .encode(alt.X("x:Q", scale=scale, title="x"), alt.Y("y:Q", scale=scale, title="y"))
        .encode(alt.Color("colour:N", scale=None))
    )
    return style_for_slide(alt.layer(*marks, circles, charts.centroids(centroids)))
