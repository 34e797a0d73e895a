"""The quiz's questions, and the verdicts of a saved page, which has no kernel."""

import numpy as np
import pytest
from PIL import ImageColor
from playwright.sync_api import expect

from kmeans_lab import KMeansStepper, datasets
from kmeans_lab.by_hand import compute_distance_table
from kmeans_lab.plot_data.voronoi import PALETTE
from tests.jupyterlab_driver import Stepper, open_offline_page
from tests.stepper.helpers import get_frontend_state


def get_questions(widget, phase):
    questions = get_frontend_state(widget)["questions"].items()
    return {int(step): question for step, question in questions if question["phase"] == phase}


@pytest.mark.parametrize(("n_clusters", "seed"), [(4, 0), (4, 1), (4, 2), (4, 3), (4, 8), (12, 0)])
def test_assignment_question_selects_only_points_whose_label_changes(n_clusters, seed):
    widget = KMeansStepper(datasets.blobs(), n_clusters, random_state=seed, quiz=True)
    steps, points = widget.trace.steps, widget.trace.points
    colours = np.array(get_frontend_state(widget)["params"]["colours"])
    questions = get_questions(widget, "assign")
    assert 0 in questions and len(steps) - 2 not in questions
    for step in range(2, len(steps) - 1, 2):
        is_changing = colours[steps[step].labels] != colours[steps[step + 1].labels]
        distances = np.sort(compute_distance_table(points, steps[step].centroids))
        is_candidate = is_changing & (distances[:, 0] <= 0.95 * distances[:, 1])
        assert (step in questions) == is_candidate.any()
        if step in questions:
            [marker] = questions[step]["prompt"]["markers"]
            assert marker["label"] == "?"
            assert [marker["x"], marker["y"]] in points[is_candidate].tolist()


@pytest.mark.parametrize("seed", range(5))
def test_focus_is_a_square_in_the_viewport_that_contains_the_markers(seed):
    widget = KMeansStepper(datasets.blobs(), 6, random_state=seed, quiz=True)
    viewport, widths = widget._session.view_model.viewport, []
    for question in get_frontend_state(widget)["questions"].values():
        x_min, x_max, y_min, y_max = focus = question["prompt"]["focus"]
        widths.append(x_max - x_min)
        assert y_max - y_min == pytest.approx(widths[-1]) and question["answer"]["focus"] == focus
        assert (np.subtract(focus, viewport.bounds) * (1, -1, 1, -1) > -1e-9).all()
        for marker in question["prompt"]["markers"]:
            assert x_min < marker["x"] < x_max and y_min < marker["y"] < y_max
    assert min(widths) < 0.7 * viewport.width


@pytest.fixture
def open_saved_page(browser, tmp_path):
    with open_offline_page(browser) as page:

        def open_page(widget):
            widget.save(tmp_path / "quiz.html")
            page.goto((tmp_path / "quiz.html").as_uri())
            question = get_frontend_state(widget)["questions"][str(widget.step)]
            return Stepper(page), question["prompt"]["focus"]

        yield open_page


@pytest.mark.slow
def test_assignment_question_accepts_a_centroid_or_its_number_key(open_saved_page):
    centroids = [[4, 0], [0, 5], [-9, 0]]
    stepper, bounds = open_saved_page(KMeansStepper([[0, 0]], init=centroids, quiz=True))
    for position in ([-3, 4], [0, 0]):
        stepper.click(bounds, *position)
        expect(stepper.hint).to_contain_text("click one of the centroids")
        stepper.wait_for_step(0)
    for k, verdict in enumerate(["Right", "Close", "No,"]):
        for use_key in (True, False):
            if use_key:
                stepper.page.keyboard.press(str(k))
            else:
                stepper.click(bounds, *centroids[k])
            stepper.wait_for_step(1)
            expect(stepper.note.locator(".kmeans-verdict")).to_contain_text(verdict)
            stepper.page.keyboard.press("Home")
            stepper.wait_for_step(0)


@pytest.mark.slow
def test_centroid_outside_the_zoomed_plot_has_a_clickable_arrow(open_saved_page):
    centroids = [[4, 0], [0, 5], [-4, 0], [90, 0]]
    stepper, bounds = open_saved_page(KMeansStepper([[1, 0]], init=centroids, quiz=True))
    x_min, x_max, y_min, y_max = bounds
    assert x_max < 90
    middle = np.array([x_min + x_max, y_min + y_max]) / 2
    direction = centroids[3] - middle
    arrow = middle + 0.46 * (x_max - x_min) * direction / direction[0]
    x, y = map(round, stepper.convert_position_to_canvas_pixel(bounds, *arrow))
    assert tuple(stepper.capture_pixels()[y, x]) == ImageColor.getrgb(PALETTE[3])
    stepper.click(bounds, *arrow)
    expect(stepper.note.locator(".kmeans-verdict")).to_contain_text("No,")
    expect(stepper.note.locator("tr").first.locator("th")).to_have_text(
        ["centroid", "Δx²", "Δy²", "sum"]
    )
    expect(stepper.root.locator("[data-mark=ray]")).to_be_visible()


@pytest.mark.slow
def test_update_question_verdict_depends_on_centroid_position_error(open_saved_page):
    widget = KMeansStepper("blobs", quiz=True)
    widget.step, question = next(iter(get_questions(widget, "update").items()))
    stepper, bounds = open_saved_page(widget)
    origin, target = np.array(question["origin"]), np.array(question["target"])
    verdict = stepper.note.locator(".kmeans-verdict")
    for fraction, expected in ((0.0001, "Right."), (0.4, "Close."), (1, "Not close.")):
        stepper.click(bounds, *(target + fraction * (origin - target)))
        expect(verdict).to_have_text(expected)
        stepper.press("Back")
        stepper.wait_for_step(widget.step)
    for marker in question["prompt"]["markers"]:
        stepper.page.keyboard.press(marker["label"].lower())
        is_target = np.allclose([marker["x"], marker["y"]], target)
        expect(verdict).to_have_text("Right." if is_target else "Not close.")
        stepper.press("Back")
        stepper.wait_for_step(widget.step)


@pytest.mark.slow
def test_click_at_the_edge_of_the_correct_letter_is_correct(open_saved_page):
    # The centroid moves about 30 px, so 7 px exceeds the tolerance of a free position.
    widget = KMeansStepper([[-10, 0], [10, 0]], init=[[0, 1.4]], quiz=True)
    widget.step = 1
    stepper, bounds = open_saved_page(widget)
    x, y = stepper.convert_position_to_page_pixel(bounds, 0, 0)
    stepper.page.mouse.click(x, y + 7)
    expect(stepper.note.locator(".kmeans-verdict")).to_have_text("Right.")
