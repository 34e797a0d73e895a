"""Charts for choosing K, and for choosing among restarts."""

from collections.abc import Mapping

import altair as alt
import numpy as np
from numpy.typing import ArrayLike

from kmeans_lab.charts.layers import FOREGROUND, create_chart
from kmeans_lab.charts.rendering import CHART_SIGNATURE
from kmeans_lab.plot_data.voronoi import PALETTE
from kmeans_lab.validation import validate_numbers, validate_points

WIDTH, HEIGHT = 320, 240
MAX_SILHOUETTE_POINTS = 20_000  # The time grows with the square of the point count.


def plot_inertia_by_k(inertias: Mapping[int, float]) -> alt.Chart:
    """Plot inertia against K.

    Args:
        inertias: The inertia for each K.
    """
    return _draw_curve(inertias, "inertias", "inertia").properties(
        width=WIDTH, height=HEIGHT, description=CHART_SIGNATURE
    )


def plot_silhouette_by_k(silhouettes: Mapping[int, float]) -> alt.LayerChart:
    """Plot the mean silhouette against K, and circle the maximum.

    Args:
        silhouettes: The mean silhouette for each K.
    """
    curve = _draw_curve(silhouettes, "silhouettes", "mean silhouette")
    best_k = max(silhouettes, key=silhouettes.__getitem__)
    ring = curve.transform_filter(f"datum.K == {int(best_k)}").mark_point(
        size=220, color=FOREGROUND, opacity=1
    )
    return alt.layer(curve, ring, width=WIDTH, height=HEIGHT, description=CHART_SIGNATURE)


def plot_point_silhouettes(points: ArrayLike, labels: ArrayLike) -> alt.LayerChart:
    """Plot each point's silhouette as a bar, sorted within its cluster, and their mean as a rule.

    Args:
        points: One row per point, at most MAX_SILHOUETTE_POINTS.
        labels: Each point's cluster. There must be at least two clusters.
    """
    from sklearn.metrics import silhouette_samples

    array, label_array = validate_points(points), np.asarray(labels)
    if len(array) > MAX_SILHOUETTE_POINTS:
        raise ValueError(
            f"points may have {MAX_SILHOUETTE_POINTS:,} rows, got {len(array):,}. Take a sample."
        )
    if label_array.shape != (len(array),):
        raise ValueError(f"labels must have shape ({len(array)},), got {label_array.shape}.")
    clusters, indices = np.unique(label_array, return_inverse=True)
    if not 2 <= len(clusters) < len(array):
        raise ValueError(f"labels must have 2 to {len(array) - 1} clusters, got {len(clusters)}.")
    scores = silhouette_samples(array, indices)
    gap = len(array) / 40
    rows = [
        {
            "cluster": str(clusters[indices[i]]),
            "silhouette": float(scores[i]),
            "top": float(rank + gap * indices[i]),
        }
        for rank, i in enumerate(np.lexsort((-scores, indices)))
    ]
    colour_scale = alt.Scale(domain=list(map(str, clusters)), range=PALETTE)
    x = alt.X("silhouette:Q").scale(domain=[min(0.0, float(scores.min())), 1], nice=True)
    bars = (
        create_chart(rows)
        .transform_calculate(bottom="datum.top + 1")
        .mark_rect(strokeWidth=0.5)  # The stroke hides the seams between thin bars.
        .encode(
            x,
            alt.X2(datum=0),
            alt.Y("top:Q", axis=None).scale(reverse=True, nice=False),
            alt.Y2("bottom:Q"),
            alt.Fill("cluster:N", scale=colour_scale),
            alt.Stroke("cluster:N", scale=colour_scale),
        )
    )
    mean = float(scores.mean())
    rule = create_chart([{"silhouette": mean}]).mark_rule(color=FOREGROUND, strokeDash=[5, 4])
    title = alt.Title(f"Mean silhouette {mean:.3f} (dashed)", fontWeight="normal")
    return alt.layer(
        bars, rule.encode(x), title=title, width=WIDTH, height=HEIGHT, description=CHART_SIGNATURE
    )


def plot_restarts(inertias: Mapping[str, ArrayLike]) -> alt.LayerChart:
    """Plot a dot for the final inertia of each run, in one row per method, with its median.

    Args:
        inertias: The final inertia of each run, by the name of its initialization method.
    """
    _require_mapping(inertias, "inertias")
    rows = [
        {"method": str(method), "run": run, "inertia": float(inertia)}
        for method, values in inertias.items()
        for run, inertia in enumerate(validate_numbers(values, f"inertias[{method!r}]").ravel())
    ]
    methods = list(map(str, inertias))
    source = create_chart(rows).encode(alt.Y("method:N", title=None, sort=methods))
    title = "final inertia (lower is better; the line is the median)"
    dots = source.mark_circle(size=70, opacity=0.8).encode(
        alt.X("inertia:Q", title=title).scale(zero=False, padding=12).axis(tickCount=6),
        alt.YOffset("run:Q").scale(padding=14),  # Runs with equal inertia stay visible.
        alt.Color("method:N", legend=None).scale(domain=methods, range=PALETTE),
        tooltip=["run:Q", alt.Tooltip("inertia:Q", format=",.6~r")],
    )
    medians = source.mark_tick(color=FOREGROUND, thickness=2, size=56, opacity=1).encode(
        alt.X("median(inertia):Q", title=title)
    )
    return alt.layer(
        dots, medians, width=460, height=80 * len(methods), description=CHART_SIGNATURE
    )


def _draw_curve(values: Mapping[int, float], parameter: str, title: str) -> alt.Chart:
    _require_mapping(values, parameter)
    pairs = validate_numbers(list(values.items()), parameter)
    rows = [{"K": int(k), "value": float(value)} for k, value in pairs]
    return (
        create_chart(rows)
        .mark_line(point={"color": PALETTE[0], "size": 50}, color=PALETTE[0])
        .encode(
            alt.X("K:Q").scale(zero=False, nice=False, padding=14).axis(tickMinStep=1, format="d"),
            alt.Y("value:Q", title=title),
            tooltip=["K:Q", alt.Tooltip("value:Q", title=title, format=",.4~r")],
        )
    )


def _require_mapping(values: object, parameter: str) -> None:
    if not isinstance(values, Mapping) or not values:
        raise ValueError(f"{parameter} must be a non-empty dictionary, got {values!r:.60}.")
