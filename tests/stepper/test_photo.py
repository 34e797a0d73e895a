"""A photo's pixels as points, and points that are images."""

import json

import numpy as np
import pytest
from PIL import Image
from sklearn.datasets import load_digits, load_sample_image

from kmeans_lab import KMeansStepper, trace_kmeans
from kmeans_lab.errors import UserError
from kmeans_lab.plot_data.images import decode_data_url
from tests.jupyterlab_driver import Stepper, open_offline_page
from tests.stepper.helpers import change_setting, get_frontend_state, get_status

PHOTO = load_sample_image("china.jpg")
SMALL_PHOTO = PHOTO[100:160, 200:290]


def compute_match_ratio(image, step):
    """Return the fraction of pixels in `image` that have their centroid's colour at `step`."""
    pixels = np.asarray(image.convert("RGB")).reshape(-1, 3)
    return (np.abs(pixels - step.centroids[step.labels]).max(axis=1) < 1).mean()


@pytest.mark.parametrize(
    "image",
    [
        SMALL_PHOTO,
        SMALL_PHOTO / 255,
        SMALL_PHOTO.astype(float),
        Image.fromarray(SMALL_PHOTO),
        np.asarray(Image.fromarray(SMALL_PHOTO).convert("RGBA")),
    ],
    ids=["uint8", "normalized", "float", "PIL", "RGBA"],
)
def test_image_formats_produce_the_same_palette(image):
    palette = get_frontend_state(KMeansStepper(image, 3))["photo"]["palettes"][-1]
    expected = trace_kmeans(SMALL_PHOTO.reshape(-1, 3), 3).centroids
    assert np.array(palette) == pytest.approx(expected, abs=0.06)


@pytest.mark.parametrize(
    ("points", "options", "parameter"),
    [
        (np.zeros((5, 8, 8)), {}, "image_shape"),
        (SMALL_PHOTO * 2.0, {}, "255"),
        (SMALL_PHOTO, {"standardise": True}, "standardise"),
        (np.eye(6), {"image_shape": (2, 2)}, "image_shape"),
        (np.eye(6), {"image_shape": 6}, "image_shape"),
    ],
)
def test_invalid_image_arguments_are_rejected(points, options, parameter):
    with pytest.raises(UserError, match=parameter):
        KMeansStepper(points, **options)


def test_full_photo_snapshot_is_within_size_limit():
    assert len(json.dumps(KMeansStepper(PHOTO, 16, "k-means++").get_snapshot())) < 700_000


def test_photo_updates_when_dataset_setting_changes():
    stepper = KMeansStepper(SMALL_PHOTO, 3)
    change_setting(stepper, "K", 5)
    assert len(get_frontend_state(stepper)["photo"]["palettes"][0]) == 5
    assert "Standardise" not in get_status(stepper)["settings"]
    for name, has_photo in (("rings", False), ("your data", True)):
        change_setting(stepper, "Data", name)
        assert bool(get_frontend_state(stepper)["photo"]) == has_photo


@pytest.mark.slow
def test_saved_page_displays_the_photo_in_each_palette(browser, tmp_path):
    widget = KMeansStepper(SMALL_PHOTO, 4)
    widget.save(tmp_path / "photo.html")
    with open_offline_page(browser) as page:
        page.goto((tmp_path / "photo.html").as_uri())
        stepper = Stepper(page)
        for index in (1, 2, 3):
            stepper.press("Next")
            stepper.wait_for_step(index)
            url = page.locator(".kmeans-photo canvas").evaluate("canvas => canvas.toDataURL()")
            assert compute_match_ratio(decode_data_url(url), widget.trace.steps[index]) > 0.95


@pytest.mark.slow
def test_static_chart_contains_the_photo_in_the_current_palette(tmp_path):
    stepper = KMeansStepper(SMALL_PHOTO, 4)
    stepper.step = 2
    stepper.chart().save(tmp_path / "photo.png")
    image = decode_data_url(stepper.chart().to_dict()["concat"][1]["vconcat"][0]["mark"]["url"])
    resized = image.resize(SMALL_PHOTO.shape[1::-1], Image.Resampling.NEAREST)
    assert compute_match_ratio(resized, stepper.trace.steps[2]) > 0.95


@pytest.mark.parametrize("standardise", [False, True])
def test_centroid_images_are_the_cluster_means_in_input_units(standardise):
    digits = load_digits().data[:200]
    stepper = KMeansStepper(digits, 4, image_shape=(8, 8), standardise=standardise)
    grid = np.asarray(decode_data_url(get_frontend_state(stepper)["centroidImages"]["url"]))
    for k in range(4):
        mean = digits[stepper.trace.labels == k].mean(axis=0).reshape(8, 8)
        assert grid[-8:, 8 * k : 8 * k + 8] == pytest.approx(255 * (1 - mean / 16), abs=0.51)
