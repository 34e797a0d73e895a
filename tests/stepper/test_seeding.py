"""The k-means++ draws that precede step 0."""

import numpy as np
import pytest
from playwright.sync_api import expect

from kmeans_lab import KMeansStepper, datasets, trace_kmeans
from kmeans_lab.by_hand import compute_distance_table
from kmeans_lab.plot_data.images import decode_data_url
from kmeans_lab.plot_data.tables import MAX_SHADE
from kmeans_lab.stepper.seeding import MAX_DISPLAYED_DRAWS, SHADING_SIZE
from tests.jupyterlab_driver import Stepper, open_offline_page
from tests.stepper.helpers import change_setting, get_frontend_state

POINTS = datasets.blobs()


def compute_expected_shades(points, centroids):
    distances = compute_distance_table(points, centroids).min(axis=1)
    return MAX_SHADE * np.sqrt(distances / distances.max())


@pytest.mark.parametrize("scale", [1, 1e-170])
def test_point_shading_encodes_squared_distance_to_nearest_centroid(scale):
    stepper = KMeansStepper(POINTS * scale, 5, "k-means++", 3)
    centroids = stepper.trace.steps[0].centroids / scale
    shades = np.array([row["shades"] for row in get_frontend_state(stepper)["tables"]["points"]])
    assert shades.shape == (500, 5) and (shades[:, 0] == MAX_SHADE).all()
    for k in range(1, 5):
        assert shades[:, k] == pytest.approx(
            compute_expected_shades(POINTS, centroids[:k]), abs=0.51
        )


def test_shading_beneath_a_point_mask_matches_the_points():
    points = np.random.default_rng(0).uniform(size=(3000, 2)) * (2, 1)
    stepper = KMeansStepper(points, 4, "k-means++")
    row = get_frontend_state(stepper)["tables"]["shading"][3]
    pixels = (points - (row["x"], row["y"])) * (1, -1) * SHADING_SIZE / (row["x2"] - row["x"])
    columns, rows = pixels.astype(int).T
    expected = compute_expected_shades(points, stepper.trace.steps[0].centroids[:3])
    assert np.asarray(decode_data_url(row["light"]))[rows, columns] == pytest.approx(
        expected, abs=3
    )


def test_seeding_steps_leave_trace_and_step_unchanged():
    stepper = KMeansStepper(POINTS, 30, "k-means++")
    state, expected = get_frontend_state(stepper), trace_kmeans(POINTS, 30, "k-means++")
    assert stepper.step == 0 and stepper.trace.inertia == expected.inertia
    assert len(state["captions"]) == len(expected.steps)
    assert len(state["draws"]) == MAX_DISPLAYED_DRAWS
    change_setting(stepper, "Start", "random")
    assert get_frontend_state(stepper)["draws"] == []


@pytest.mark.slow
def test_saved_page_steps_through_seeding_then_iterations(browser, tmp_path):
    KMeansStepper(POINTS, 3, "k-means++").save(tmp_path / "run.html")
    with open_offline_page(browser) as page:
        page.goto((tmp_path / "run.html").as_uri())
        stepper, images = Stepper(page), set()
        for frame in range(-3, 2):
            stepper.wait_for_step(frame)
            images.add(stepper.canvas.evaluate("canvas => canvas.toDataURL()"))
            page.keyboard.press("PageDown")
        assert len(images) == 5
        page.keyboard.press("Home")
        expect(stepper.caption).to_contain_text("draw 1 of 3")
