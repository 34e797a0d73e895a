import json
import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest
import traitlets

from kmeans_lab import KMeansStepper, datasets, trace_kmeans
from kmeans_lab.instructor import reference
from kmeans_lab.stepper import student_code, widget
from kmeans_lab.widgets import channel_widget
from tests.stepper.helpers import get_frontend_state

BLOBS = datasets.example("blobs")


def get_caption(stepper):
    return get_frontend_state(stepper)["captions"][stepper.step]


def test_step_and_trace_are_writable():
    stepper = KMeansStepper("blobs")
    stepper.step = -1
    assert stepper.step == 11 and "converged" in get_caption(stepper)
    with pytest.raises(traitlets.TraitError, match="steps 0 to 11"):
        stepper.step = 12
    stepper.trace = trace_kmeans(BLOBS.points, 5)
    assert stepper.step == 0 and "5 centroids" in get_caption(stepper)


@pytest.mark.slow
def test_chart_saves_as_png_and_svg(tmp_path):
    stepper = KMeansStepper("blobs")
    stepper.step = 3
    for name in ("step.png", "step.svg"):
        stepper.chart().save(tmp_path / name)
    assert (tmp_path / "step.png").read_bytes().startswith(b"\x89PNG")
    assert "points changed cluster" in (tmp_path / "step.svg").read_text(encoding="utf-8")


def test_display_emits_widget_and_static_fallback(monkeypatch):
    bundles = []
    for module in (channel_widget, widget):
        monkeypatch.setattr(module, "display", lambda bundle, **_: bundles.append(bundle))
    KMeansStepper("tie")._ipython_display_()
    live, fallback = bundles
    assert "application/vnd.jupyter.widget-view+json" in live
    assert fallback["image/png"].startswith(b"\x89PNG") and "run the cell" in fallback["text/html"]


@pytest.mark.parametrize(
    ("functions", "step", "message"),
    [
        (
            {"assign": lambda p, c: np.abs(p[:, None] - c).sum(2).argmin(1)},
            1,
            "Your assign differs",
        ),
        (
            {"update": lambda p, labels, c: reference.update_centroids(p, labels, c) // 1},
            2,
            "It belongs at",
        ),
        ({"update": lambda p, labels, c: c * np.nan}, 1, "nan"),
        ({"assign": lambda p, c: 1 / 0}, 0, "ZeroDivisionError"),
        ({"assign": lambda p, c: "nonsense"}, 0, "not 500 labels"),
        ({"assign": lambda p, c: [None for _ in iter(int, 1) if 0]}, 0, "was stopped"),
        ({"assign": reference.assign_clusters, "update": reference.update_centroids}, 0, "Start"),
    ],
)
def test_student_code_runs_until_the_first_mismatch(functions, step, message, monkeypatch):
    monkeypatch.setattr(student_code, "TIMEOUT_SECONDS", 0.5)
    stepper = KMeansStepper("blobs", **functions)
    assert stepper.step == step and message in get_caption(stepper)


def update_centroid_copy_in_place(points, labels, centroids):
    moved = centroids.copy()
    for k in set(labels):
        moved[k] = points[labels == k].mean(axis=0)
    return moved


@pytest.mark.parametrize(
    ("points", "init", "truncates"),
    [
        (BLOBS.points, BLOBS.start.astype(int), True),
        (BLOBS.points, BLOBS.start.astype(int).tolist(), True),
        (BLOBS.points.astype(int), "random", True),
        (BLOBS.points, BLOBS.start, False),
    ],
)
def test_student_code_receives_the_input_dtype(points, init, truncates):
    stepper = KMeansStepper(points, init=init, update=update_centroid_copy_in_place)
    assert ("It belongs at" in get_caption(stepper)) == truncates


def test_failed_student_centroid_update_is_not_rendered():
    stepper = KMeansStepper("blobs", update=lambda points, labels, centroids: 1 / 0)
    drawn = get_frontend_state(stepper)["tables"]["centroids"]
    assert get_caption(stepper).startswith("Stopped before iteration 1, update")
    assert {xy for row in drawn for xy in zip(row["xs"], row["ys"], strict=True)} == set(
        map(tuple, BLOBS.start)
    )


def test_excluded_columns_are_reported_and_axes_are_validated():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 3)), columns=list("abc"))
    table.loc[4, "b"] = np.nan
    table.attrs["remarks"] = ["Said by the reader."]
    mixed_table = table.assign(town="x", id=range(30))
    stepper = KMeansStepper(mixed_table, axes=["c", "a"])
    assert stepper.trace.columns == ["a", "b", "c"] and len(stepper.trace.points) == 29
    remarks = get_frontend_state(stepper)["remarks"]
    assert all(text in remarks for text in ("Said by the reader.", "town", ": id", "1 of 30 rows"))
    for axes in (["a", "town"], ["a", "a"]):
        with pytest.raises(ValueError, match="axes must name two"):
            KMeansStepper(table, axes=axes)


@pytest.mark.parametrize("axes", [None, ["x1", "x2"]])
@pytest.mark.slow
def test_high_dimensional_data_projection_has_bounded_memory_usage(axes):
    points = np.random.default_rng(0).normal(size=(20, 20_000))
    tracemalloc.start()
    KMeansStepper(points, axes=axes)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20 * points.nbytes


def test_synced_state_is_within_size_limit_for_any_data():
    stepper = KMeansStepper(datasets.taxi_rides()[:5000], 10, basemap="nyc")
    assert len(json.dumps([stepper.get_state(), stepper._channel.get_state()])) < 5_000


def test_legend_lists_only_the_marks_of_each_step():
    legends = get_frontend_state(KMeansStepper("blobs"))["legends"]
    assert legends[:4] == [[], [], ["trail"], ["trail", "changed"]] and legends[-1] == ["trail"]
    with_point_mask = KMeansStepper(datasets.taxi_rides()[:2000], 3)
    assert get_frontend_state(with_point_mask)["legends"][3] == ["trail"]


def test_constructor_does_not_import_slow_libraries():
    KMeansStepper("tie")  # Fill the cache of compiled charts.
    code = (
        "import sys, kmeans_lab; kmeans_lab.KMeansStepper('tie');"
        "print({'altair', 'vl_convert', 'kmeans_lab.checks'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_observers_receive_step_and_trace_of_same_run():
    stepper, observed = KMeansStepper("blobs"), []
    stepper.step = 11
    stepper.observe(lambda _: observed.append((stepper.step, len(stepper.trace.centroids))), "step")
    stepper.trace = trace_kmeans(BLOBS.points, 1)
    assert observed == [(0, 1)]


def test_student_output_is_preserved_by_step_including_a_failed_call():
    def assign(points, centroids):
        print(len(points))
        return reference.assign_clusters(points, centroids)

    def update(points, labels, centroids):
        print("update")
        raise KeyError

    output = get_frontend_state(KMeansStepper("blobs", assign=assign))["studentOutput"]
    assert output == {str(step): "500\n" for step in range(1, 12, 2)}
    stepper = KMeansStepper("blobs", assign=assign, update=update)
    assert get_frontend_state(stepper)["studentOutput"] == {"1": "500\nupdate\n"}
