import io
import re

import altair as alt
import numpy as np
import pandas as pd
import pytest
import vl_convert
from PIL import Image

from kmeans_lab import charts, datasets, trace_kmeans
from kmeans_lab.charts import rendering
from kmeans_lab.charts.comparison import build_comparison_chart
from kmeans_lab.checks.chart_marks import extract_chart_marks
from kmeans_lab.plot_data.images import decode_data_url

BLOBS = datasets.example("blobs")
TRACE = trace_kmeans(BLOBS.points, init=BLOBS.start)


def get_marks(chart, kind):
    return [
        mark
        for panel in extract_chart_marks(chart.to_dict())
        for mark in panel
        if mark["type"] == kind
    ]


def test_chart_layers_compose_with_addition_operator():
    chart = (
        charts.points(BLOBS.points, TRACE.labels)
        + charts.borders(BLOBS.points, TRACE.centroids)
        + charts.trails(TRACE)
        + charts.centroids(TRACE.centroids)
    )
    assert len(get_marks(chart, "symbol")) == 500 + 2 * 3  # A centroid has a halo.
    assert get_marks(chart, "line") and get_marks(chart, "rule")


def test_objective_is_non_increasing():
    heights = [-mark["y"] for mark in get_marks(charts.objective(TRACE), "line")]
    assert len(heights) == 11 and heights == sorted(heights, reverse=True)


@pytest.mark.slow
def test_step_grid_displays_powers_of_two_and_the_last_iteration():
    svg = vl_convert.vegalite_to_svg(charts.step_grid(TRACE).to_dict())
    assert re.findall(r">Iteration (\d+)<", svg) == ["1", "2", "4", "6"]
    assert len(get_marks(charts.step_grid(TRACE), "symbol")) == 4 * (500 + 2 * 3)


@pytest.mark.parametrize(
    ("distances", "lot_cost", "best", "warning"),
    [
        ({1: 1.0, 2: 0.5, 3: 0.49}, 10_000, "K = 2: $170k", None),
        ({1: 1.0, 2: 0.5, 3: 0.49}, 500, "K = 3: $149k", "larger"),
        ({2: 0.5, 3: 0.49}, 10_000, "K = 2: $170k", "smaller"),
        ({1: 1.0, 2: 0.99}, 10_000, "K = 1: $310k", None),
    ],
)
def test_cost_chart_labels_the_minimum_and_warns_at_the_boundary(
    distances, lot_cost, best, warning
):
    svg = vl_convert.vegalite_to_svg(charts.cost_against_k(distances, lot_cost).to_dict())
    assert f">{best}<" in svg
    assert re.findall(r"a (\w+) one may cost less.<", svg) == ([warning] if warning else [])


@pytest.mark.parametrize(("background", "foreground"), [("#333", "#f0f0f0"), ("white", "#1f2328")])
@pytest.mark.slow
def test_foreground_colour_depends_on_background(background, foreground):
    expected = TRACE.centroids, TRACE.labels
    specs = [
        charts.objective(TRACE).to_dict(),
        charts.cost_against_k({1: 1.0, 2: 0.5}).to_dict(),
        charts.snapshot(TRACE).to_dict(),
        build_comparison_chart(BLOBS.points, expected, (TRACE.centroids, TRACE.steps[1].labels)),
    ]
    for spec in specs:
        svg = vl_convert.vegalite_to_svg({**spec, "background": background})
        assert set(re.findall("#f0f0f0|#1f2328", svg)) == {foreground}


def test_large_simulated_dataset_produces_labelled_spec_within_size_limit():
    text = charts.points(datasets.taxi_rides(), basemap="nyc").to_json()
    assert len(text) < 600_000 and "Simulated" in text


def test_altair_renderer_returns_an_offline_mimebundle():
    chart = alt.Chart(pd.DataFrame({"a": [1, 2]})).mark_circle(color="red", opacity=1).encode(x="a")
    bundle = chart._repr_mimebundle_()
    assert rendering.VEGA_LITE_MIME_TYPE in bundle and "text/html" not in bundle
    pixels = np.asarray(Image.open(io.BytesIO(bundle["image/png"])).convert("RGB")).astype(int)
    assert (np.abs(pixels - (255, 0, 0)).sum(axis=2) < 30).any()


def test_ride_axes_have_names_and_units():
    svg = vl_convert.vegalite_to_svg(charts.points(datasets.taxi_rides()[:50]).to_dict())
    assert ">East (km)<" in svg and ">North (km)<" in svg and "dropoff" not in svg


def test_objective_axis_maximum_equals_iteration_count():
    rows = charts.objective(TRACE).data["values"]
    assert (rows[0]["iteration"], rows[-1]["iteration"]) == (1, TRACE.n_iter)


def test_plot_centroid_images_draws_each_centroid():
    spec = charts.plot_centroid_images([[0, 0, 0, 4, 4, 4], [2] * 6], (2, 3)).to_dict()
    urls = re.findall(r'href="(data:[^"]+)"', vl_convert.vegalite_to_svg(spec))
    first, second = (np.asarray(decode_data_url(url)) for url in urls)
    assert (first[0] == 255).all() and (first[-1] == 0).all() and (second == 128).all()


def test_snapshot_rejects_points_outside_the_basemap():
    with pytest.raises(ValueError, match="No point lies on the map"):
        charts.snapshot(TRACE, basemap="nyc")
