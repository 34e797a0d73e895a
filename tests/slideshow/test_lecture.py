"""The built-in lecture, presented in JupyterLab."""

import re

import pytest
from playwright.sync_api import expect

from kmeans_lab.instructor.release.create import create_demo
from tests.jupyterlab_driver import Notebook, open_offline_page, run_server, wait_until
from tests.slideshow.pages import iterate_screens

pytestmark = pytest.mark.slow

CELLS = f"{Notebook.PANEL}.model.toJSON().cells"


@pytest.fixture(scope="module")
def lecture(browser, tmp_path_factory):
    directory = tmp_path_factory.mktemp("demo")
    name = create_demo(directory, "simulated").name
    with (
        run_server(directory, tmp_path_factory.mktemp("home")) as address,
        open_offline_page(browser, reduced_motion="reduce") as page,
    ):
        notebook = Notebook(page, address, directory, name=name)
        notebook.run_command("notebook:run-all-cells")
        yield notebook
        assert page.blocked == []


def get_counter(screen):
    return re.findall(r"\d+ / \d+", screen)[-1]


def test_page_keys_traverse_the_lecture_without_modifying_the_notebook(lecture):
    page, before = lecture.page, lecture.page.evaluate(CELLS)
    page.get_by_role("button", name="Present").click()
    page.locator(".kmeans-slideshow").wait_for()
    assert page.evaluate("document.fullscreenElement !== null")
    forwards = list(iterate_screens(page, "PageDown", "To take away"))
    talk = "\n".join(forwards)
    steppers = sum("KMeansStepper(" in cell["source"] for cell in before)
    assert len({get_counter(screen) for screen in forwards if "converged" in screen}) == steppers
    for expected in (
        "Which centroid",
        "is in cluster",
        "Where will",
        "moved to",
        "K = 12",
        "K = 7",
    ):
        assert expected in talk
    assert "import numpy" not in talk and len(forwards) < 150
    backwards = list(iterate_screens(page, "PageUp", "How to find groups"))
    assert len({get_counter(screen) for screen in backwards if screen.startswith("0 ")}) == steppers

    page.keyboard.press("b")
    expect(page.locator(".kmeans-slide")).to_have_css("opacity", "0")
    page.keyboard.press("Escape")
    expect(page.locator(".kmeans-slideshow")).to_have_count(0)
    expect(page.locator(".jp-Notebook .kmeans-stepper")).to_have_count(steppers)
    assert page.evaluate(CELLS) == before


@pytest.mark.parametrize(("width", "height"), [(1920, 1080), (1280, 720)])
def test_plot_fills_the_height_below_the_title(lecture, width, height):
    page = lecture.page
    page.set_viewport_size({"width": width, "height": height})
    page.get_by_role("button", name="Present").click()
    page.locator(".kmeans-slideshow").wait_for()
    plot = page.locator(".kmeans-slideshow .kmeans-stage canvas")
    while not page.locator(".kmeans-slideshow .kmeans-stepper").count():
        page.keyboard.press("ArrowDown")
    wait_until(lambda: 0.7 * height < plot.bounding_box()["height"] <= height)
    page.keyboard.press("Escape")
    expect(page.locator(".kmeans-slideshow")).to_have_count(0)


def test_arrow_keys_change_price_slider_values(lecture):
    slider = lecture.page.locator(".vega-bind input").first
    slider.press("ArrowRight")
    slider.press("ArrowUp")
    expect(slider).to_have_value("11000")
