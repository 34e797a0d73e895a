"""The size and colour of a saved page's text."""

import pytest
from playwright.sync_api import expect

from kmeans_lab import KMeansStepper
from kmeans_lab.plot_data.voronoi import PALETTE
from tests.jupyterlab_driver import Stepper, open_offline_page

pytestmark = pytest.mark.slow

RECORD_CANVAS_FONTS = """{
    window.canvasFontSizes = [];
    const {fillText} = CanvasRenderingContext2D.prototype;
    CanvasRenderingContext2D.prototype.fillText = function (...args) {
        canvasFontSizes.push(Number(this.font.match(/([\\d.]+)px/)[1]));
        fillText.apply(this, args);
    };
}"""
GET_FONT_SIZES = """root => [...root.querySelectorAll("*")]
    .filter(element => element.checkVisibility() && element.textContent.trim())
    .map(element => parseFloat(getComputedStyle(element).fontSize))"""


@pytest.fixture(scope="module")
def stepper(browser, tmp_path_factory):
    """A quiz in large type that displays the answer to its first question."""
    path = tmp_path_factory.mktemp("typography") / "quiz.html"
    KMeansStepper("blobs", 10, quiz=True, large=True).save(path)
    with open_offline_page(browser, reduced_motion="reduce") as page:
        page.add_init_script(RECORD_CANVAS_FONTS)
        page.goto(path.as_uri())
        stepper = Stepper(page)
        stepper.press("Next")
        stepper.wait_for_step(1)
        yield stepper


def test_large_font_size_is_at_least_18_pixels(stepper):
    assert min(stepper.root.evaluate(GET_FONT_SIZES)) >= 18
    assert min(stepper.page.evaluate("canvasFontSizes")) >= 18


def test_cluster_name_has_the_colour_of_its_table_row(stepper):
    name = stepper.note.locator(".kmeans-cluster").first
    colour = name.evaluate("name => getComputedStyle(name).getPropertyValue('--kmeans-colour')")
    assert colour in PALETTE
    expect(stepper.note.locator(".kmeans-assigned span")).to_have_attribute(
        "style", f"color: {colour}"
    )
