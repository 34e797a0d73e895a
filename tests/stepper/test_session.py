"""The session's responses to frontend requests, and the consistency of its text and plot."""

import re

import numpy as np
import pandas as pd
import pytest

from kmeans_lab import KMeansStepper, datasets, squared_distances, trace_kmeans
from kmeans_lab.plot_data.tables import get_point_label
from kmeans_lab.stepper.distance_table import MAX_RAYS, shorten_names
from tests.stepper.helpers import change_setting, get_frontend_state, get_status, send_request

BLOBS = datasets.example("blobs")
ROUNDING = 5e-3  # The relative error of three significant digits.
MAGNITUDES = {"thousand": 1e3, "million": 1e6, "billion": 1e9}


def get_note_html(stepper):
    note = get_status(stepper)["note"]
    return note["html"] + note["tables"][0]


def parse_last_number(text):
    number, *words = text.split(": ")[-1].split(" ")
    magnitude = MAGNITUDES.get(words[0], 1) if words else 1
    return float(number.replace(",", "")) * magnitude


def apply_random_action(stepper, rng):
    settings, params = get_status(stepper)["settings"], get_frontend_state(stepper)["params"]
    position = [rng.uniform(*params["xDomain"]), rng.uniform(*params["yDomain"])]
    kind = rng.choice(["step", "move", "click", "set", "set"])
    if kind == "step":
        stepper.step = rng.integers(len(stepper.trace.steps))
    elif kind == "move":
        send_request(
            stepper, "move", position=position, k=rng.integers(len(stepper.trace.centroids))
        )
    elif kind == "click":
        send_request(stepper, "click", position=position)
    else:
        label, step = str(rng.choice(list(settings))), stepper.step
        if options := settings[label].get("options"):
            change_setting(stepper, label, str(rng.choice(options)))
        elif "max" in settings[label]:
            change_setting(stepper, label, int(rng.integers(1, 9)))
        else:
            change_setting(stepper, label, not settings[label]["value"])
        if label in ("Click to", "Mean distance", "Across", "Up"):
            assert stepper.step == step


def assert_text_matches_plot(stepper, row):
    state, index = get_frontend_state(stepper), stepper.step
    step, points = stepper.trace.steps[index], state["tables"]["points"]
    project = stepper._session.view_model.viewport.project_points
    crosses = [[c["xs"][index // 2], c["ys"][index // 2]] for c in state["tables"]["centroids"]]
    assert np.allclose(crosses, project(step.centroids))
    assert np.allclose([[p["x"], p["y"]] for p in points], project(stepper.trace.points))
    heading = f"Iteration {(index + 1) // 2}, {step.phase}:" if index else "Start:"
    assert state["captions"][index].startswith(heading)
    if index:
        labels = [get_point_label(point, (index + 1) // 2) for point in points]
        assert labels == step.labels.tolist()
        total = ((stepper.trace.points - step.centroids[labels]) ** 2).sum()
        assert parse_last_number(state["metricLabels"]["inertia"][index]) == pytest.approx(
            total, ROUNDING, 1e-9
        )
    if changed := re.search(r"(\d+) points? changed", state["captions"][index]):
        assert int(changed[1]) == (step.labels != stepper.trace.steps[index - 1].labels).sum()

    tool = get_status(stepper)["settings"]["Click to"]["value"]
    change_setting(stepper, "Click to", "explain a point")
    send_request(stepper, "click", position=[points[row]["x"], points[row]["y"]])
    html, sums = (
        get_note_html(stepper),
        squared_distances(stepper.trace.points[row], step.centroids),
    )
    displayed = [parse_last_number(cell) for cell in re.findall(r"<td>([^<]*)</td></tr>", html)]
    assert displayed == pytest.approx(np.array(sums), ROUNDING)
    rays = get_status(stepper)["note"]["rays"]
    assert [ray["k"] for ray in rays] == np.argsort(sums, kind="stable")[:MAX_RAYS].tolist()
    for ray in rays:
        assert parse_last_number(ray["label"]) == displayed[ray["k"]]
        assert np.allclose([ray["x2"], ray["y2"]], crosses[ray["k"]])
    assert f"nearest to centroid {sums.argmin()}" in re.sub("<.*?>", "", html)
    if index:
        assert f"in cluster {step.labels[row]}" in html
        assert ("changes cluster next" in html) == (step.labels[row] != sums.argmin())
    change_setting(stepper, "Click to", tool)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.slow
def test_text_plot_and_trace_are_consistent_after_random_actions(seed):
    rng = np.random.default_rng(seed)
    stepper = KMeansStepper(rng.normal(size=(60, 2 + seed % 2 * 3)) * 10.0 ** (seed - 2))
    for _ in range(25):
        apply_random_action(stepper, rng)
        assert_text_matches_plot(stepper, rng.integers(len(stepper.trace.points)))


def test_distance_table_reports_a_pending_label_change():
    stepper = KMeansStepper("blobs")
    stepper.step = 2
    send_request(stepper, "click", position=[-7.57, -3.01])
    assert re.search(r"still in cluster 1.*centroid 2.*next", get_note_html(stepper))
    stepper.step = 3
    assert "is in cluster 2" in get_note_html(stepper) and get_status(stepper)["step"] == 3


def test_distance_table_uses_student_labels():
    stepper = KMeansStepper("blobs", assign=lambda points, centroids: [0] * len(points))
    send_request(stepper, "click", position=BLOBS.points[20])
    assert re.search(r"in cluster 0.*nearest to centroid 2", get_note_html(stepper))


def test_distance_table_distinguishes_nearly_equal_sums():
    stepper = KMeansStepper([[0, 0], [500, 500]], init=[[277.1501, 0], [0, 277.15]])
    send_request(stepper, "click", position=[0, 0])
    assert re.findall(r"<td>([^<]*)</td></tr>", get_note_html(stepper)) == ["76,812.2", "76,812.1"]


@pytest.mark.parametrize(
    "request_",
    [
        {"action": "move", "k": 0, "position": [9, -3]},
        {"action": "set", "label": "K", "value": 4},
        {"action": "set", "label": "Seed", "value": 4},
        {"action": "set", "label": "Standardise", "value": True},
    ],
)
def test_lesson_is_cleared_when_the_run_changes(request_):
    stepper = KMeansStepper("local-minimum")
    change_setting(stepper, "Mean distance", True)
    assert "start in one cloud" in get_frontend_state(stepper)["remarks"]
    send_request(stepper, **request_)
    assert "start in one cloud" not in get_frontend_state(stepper)["remarks"]
    assert "three centroids" not in get_frontend_state(KMeansStepper("blobs", 4))["remarks"]


def test_best_score_is_tracked_per_dataset_and_k():
    stepper = KMeansStepper("local-minimum")
    local_minimum = stepper.trace.inertia
    assert get_frontend_state(stepper)["bestScores"][0] == ""
    send_request(stepper, "move", k=0, position=[9, -3])
    best, improved = get_frontend_state(stepper)["bestScores"], stepper.trace.inertia
    assert [parse_last_number(best[0]), parse_last_number(best[-1])] == pytest.approx(
        [local_minimum, improved], ROUNDING
    )
    for label, value in (("K", 4), ("Data", "blobs")):
        change_setting(stepper, label, value)
        assert get_frontend_state(stepper)["bestScores"][0] == ""
    change_setting(stepper, "Data", "local-minimum")
    assert parse_last_number(get_frontend_state(stepper)["bestScores"][-1]) == pytest.approx(
        improved, ROUNDING
    )


def test_invalid_setting_reports_its_label_and_preserves_the_run():
    stepper = KMeansStepper("tie")
    trace = stepper.trace
    change_setting(stepper, "K", 8)
    assert get_status(stepper)["hint"].endswith("Lower K.")
    assert stepper.trace is trace and get_status(stepper)["settings"]["K"]["value"] == 2


def test_dominant_feature_is_reported_until_standardised():
    rng = np.random.default_rng(0)
    birds = pd.DataFrame(rng.normal(size=(50, 3)) * (5, 800, 0), columns=["bill", "mass", "year"])
    stepper = KMeansStepper(birds)
    assert "mass" in get_frontend_state(stepper)["dominantFeatures"]
    change_setting(stepper, "Standardise", True)
    assert get_frontend_state(stepper)["dominantFeatures"] == ""
    assert stepper.trace.points.std(axis=0) == pytest.approx([1, 1, 0])
    change_setting(stepper, "Standardise", False)
    assert np.array_equal(stepper.trace.points, birds)
    assert get_frontend_state(KMeansStepper("blobs"))["dominantFeatures"] == ""


def test_dataset_change_preserves_centre_setting():
    stepper = KMeansStepper(BLOBS.points)
    change_setting(stepper, "Centre", "median")
    for name in ("rings", "your data"):
        change_setting(stepper, "Data", name)
        assert stepper.trace.centre == "median"


def test_best_score_is_the_mean_distance_for_medians():
    stepper = KMeansStepper("local-minimum")
    change_setting(stepper, "Centre", "median")
    best = get_frontend_state(stepper)["bestScores"]
    assert best[0] == ""
    assert parse_last_number(best[-1]) == pytest.approx(
        stepper.trace.steps[-1].mean_distance, ROUNDING
    )


@pytest.mark.parametrize("n_clusters", [4, 6, 10])
def test_editing_centroids_preserves_the_colours(n_clusters):
    stepper = KMeansStepper(BLOBS.points, n_clusters)

    def get_colours():
        return get_frontend_state(stepper)["params"]["colours"][:-1]

    colours = get_colours()
    for k in range(n_clusters):
        send_request(stepper, "move", k=k, position=BLOBS.points[k])
        assert get_colours() == colours
    change_setting(stepper, "Click to", "add or remove a centroid")
    send_request(stepper, "click", k=1, position=[0, 0])
    del colours[1]
    assert get_colours() == colours
    send_request(stepper, "click", position=[0, 0])
    assert get_colours()[:-1] == colours
    assert len(set(get_colours())) == min(n_clusters, 6)


def test_request_for_superseded_run_is_applied_or_reported():
    stepper = KMeansStepper("blobs")
    old_run = {"runId": get_status(stepper)["runId"], "step": 11}
    stepper.trace = trace_kmeans(BLOBS.points, init=[[-9, 0], [0, 0]])
    send_request(stepper, "move", k=0, position=[-8, 1], **old_run)
    assert stepper.trace.steps[0].centroids.tolist() == [[-8, 1], [0, 0]]
    send_request(stepper, "move", k=2, position=[-8, 1], **old_run)
    assert "Centroid 2" in get_status(stepper)["hint"]


@pytest.mark.parametrize("seed", range(5))
def test_truncated_names_remain_unique(seed):
    rng = np.random.default_rng(seed)
    for _ in range(100):
        parts = rng.choice(["income", "a", "b", "x" * 30, "after tax, in dollars"], (4, 4))
        names = list({" ".join(words) for words in parts})
        assert len(set(shorten_names(names))) == len(names)
