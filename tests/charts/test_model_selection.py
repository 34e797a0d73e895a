import numpy as np
import pytest

from kmeans_lab import charts
from kmeans_lab.checks.chart_marks import RenderedChart, extract_chart_marks, has_curve

VALUES = {2: 0.27, 3: 0.29, 4: 0.25, 7: 0.14}


def list_marks(chart, mark_type):
    panels = extract_chart_marks(chart.to_dict())
    return [mark for panel in panels for mark in panel if mark["type"] == mark_type]


@pytest.mark.parametrize("plot", [charts.plot_inertia_by_k, charts.plot_silhouette_by_k])
def test_curve_plots_metric_values_by_k(plot):
    rendered = RenderedChart(extract_chart_marks(plot(VALUES).to_dict()))
    assert has_curve(rendered, VALUES, VALUES.values())
    assert not has_curve(rendered, range(4), VALUES.values())


def test_plot_silhouette_by_k_circles_maximum():
    *points, ring = list_marks(charts.plot_silhouette_by_k(VALUES), "symbol")
    assert (ring["x"], ring["y"]) == (points[1]["x"], min(point["y"] for point in points))


def test_plot_point_silhouettes_sorts_within_clusters():
    chart = charts.plot_point_silhouettes([9, 3, 0, 7, 1], ["b", "a", "a", "b", "a"])
    rows = chart.layer[0].data["values"]
    assert [row["cluster"] for row in rows] == list("aaabb")
    expected = [5.5 / 7, 6 / 8, 0.5, 17 / 23, 11 / 17]
    assert [row["silhouette"] for row in rows] == pytest.approx(expected)
    assert len(list_marks(chart, "rect")) == 5


def test_plot_restarts_offsets_equal_inertias():
    chart = charts.plot_restarts({"random": [5, 5, 9], "k-means++": np.array([4.0])})
    assert len({(dot["x"], dot["y"]) for dot in list_marks(chart, "symbol")}) == 4


@pytest.mark.parametrize(
    ("plot", "args"),
    [
        (charts.plot_inertia_by_k, [[3, 2, 1]]),
        (charts.plot_silhouette_by_k, [{2: np.nan}]),
        (charts.plot_restarts, [{"random": []}]),
        (charts.plot_point_silhouettes, [[0, 1, 2], [0, 0, 0]]),
        (charts.plot_point_silhouettes, [[0, 1, 2], [0, 1]]),
        (charts.plot_point_silhouettes, [np.arange(20_001), np.arange(20_001) % 2]),
    ],
)
def test_charts_reject_invalid_input(plot, args):
    with pytest.raises(ValueError):
        plot(*args)
