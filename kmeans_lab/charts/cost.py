"""The chart of monthly cost against K."""

from collections.abc import Mapping
from typing import Any

import altair as alt

from kmeans_lab.charts.layers import (
    AXIS_STYLE,
    BACKGROUND,
    FOREGROUND,
    create_chart,
    create_expression,
    create_title,
)
from kmeans_lab.charts.rendering import CHART_SIGNATURE
from kmeans_lab.plot_data.voronoi import PALETTE

WIDTH = 560
FONT_SIZE = 13
PART_COLOURS: dict[str, Any] = {
    "Total": FOREGROUND,
    "Parking lots": PALETTE[4],
    "Driving": PALETTE[2],
}


def cost_against_k(
    mean_distances: Mapping[int, float],
    lot_cost: float = 10_000,
    rides_per_month: float = 100_000,
    cost_per_km: float = 3,
) -> alt.LayerChart:
    """Plot monthly cost against K, and circle the minimum.

    `lot_cost` and `cost_per_km` are bound to sliders, which work without a kernel.

    Args:
        mean_distances: For each K, the mean distance from a ride to its centroid, in km.
        lot_cost: The monthly cost of one parking lot, in dollars.
        rides_per_month: The number of rides in a month.
        cost_per_km: The cost of driving one km, in dollars.
    """
    lot_slider = alt.param(
        name="lot",
        value=lot_cost,
        bind=alt.binding_range(
            min=0, max=4 * lot_cost or 1, step=lot_cost / 20 or 1, name="$ per lot "
        ),
    )
    km_slider = alt.param(
        name="km",
        value=cost_per_km,
        bind=alt.binding_range(
            min=0, max=4 * cost_per_km or 1, step=cost_per_km / 30 or 1, name="$ per km "
        ),
    )
    rows = [{"K": int(k), "distance": float(d)} for k, d in mean_distances.items()]
    axis_style = {**AXIS_STYLE, "labelFontSize": FONT_SIZE, "titleFontSize": FONT_SIZE}
    costs = (
        create_chart(rows)
        .transform_calculate(
            lots="lot * datum.K", driving=f"km * {float(rides_per_month)} * datum.distance"
        )
        .transform_calculate(total="datum.lots + datum.driving")
        .encode(
            alt.X("K:Q", title="K, the number of parking lots")
            .scale(nice=False, zero=False, padding=12)
            .axis(tickMinStep=1, tickCount=8, format="d", grid=False, **axis_style)
        )
    )
    fields = ["total", "lots", "driving"]
    lines = (
        costs.transform_fold(fields, as_=["field", "cost"])
        .transform_calculate(part=f"{list(PART_COLOURS)}[indexof({fields}, datum.field)]")
        .mark_line(point={"size": 18})
        .encode(
            alt.Y("cost:Q", title="Cost per month").axis(
                labelExpr="format(datum.value, '$~s')", tickCount=5, **axis_style
            ),
            alt.Color("part:N", title=None)
            .scale(domain=list(PART_COLOURS), range=list(PART_COLOURS.values()))
            .legend(
                orient="top",
                offset=6,
                labelFontSize=FONT_SIZE,
                labelFontWeight="bold",
                labelColor=create_expression("scale('color', datum.value)"),
            ),
        )
    )
    best = (
        costs.transform_window(rank="row_number()", sort=[alt.SortField("total", "ascending")])
        .transform_filter("datum.rank == 1")
        .transform_calculate(label="'K = ' + datum.K + ': ' + format(datum.total, '$.3~s')")
        .encode(y="total:Q")
    )
    ring = best.mark_point(size=220, color=FOREGROUND, opacity=1)
    # At either edge, the label extends towards the middle.
    x = "scale('x', datum.K)"
    alignment = f"{x} > {WIDTH - 60} ? 'right' : {x} < 60 ? 'left' : 'center'"
    style: dict[str, Any] = {
        "dy": -20,
        "fontSize": 15,
        "fontWeight": "bold",
        "align": create_expression(alignment),
    }
    halo = best.mark_text(stroke=BACKGROUND, strokeWidth=5, strokeJoin="round", **style)
    label = (halo + best.mark_text(color=FOREGROUND, **style)).encode(text="label:N")
    warning = (
        best.transform_calculate(warning=_build_boundary_warning(list(mean_distances)))
        .mark_text(fontSize=14, color=FOREGROUND, baseline="top")
        .encode(x=alt.value(WIDTH / 2), y=alt.value(6), text="warning:N")
    )
    title = create_title("Monthly cost against K")
    marks = lines, ring, label, warning
    chart = alt.layer(*marks, width=WIDTH, height=250, title=title, description=CHART_SIGNATURE)
    # As SVG, the chart stays sharp when a slideshow enlarges it.
    return chart.add_params(lot_slider, km_slider).properties(
        usermeta={"embedOptions": {"renderer": "svg"}}
    )


def _build_boundary_warning(k_values: list[int]) -> str:
    """Return a Vega expression for a warning that the minimum may be outside `k_values`."""
    message = "'The best K is at the edge of the chart: a {} one may cost less.'"
    lower_warning = f"datum.K == {min(k_values)} && datum.K > 1 ? {message.format('smaller')} : ''"
    return f"datum.K == {max(k_values)} ? {message.format('larger')} : {lower_warning}"
