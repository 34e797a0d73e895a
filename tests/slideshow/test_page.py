"""Exported talks, in a browser that can load nothing but the file."""

from contextlib import contextmanager

import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_output
from playwright.sync_api import expect

from kmeans_lab import KMeansStepper, charts
from kmeans_lab.charts.rendering import VEGA_LITE_MIME_TYPE
from kmeans_lab.instructor.slides import export_lecture
from kmeans_lab.instructor.slides.export import render_slides
from kmeans_lab.slideshow.export_extension import SNAPSHOT_MIME_TYPE
from tests.jupyterlab_driver import Stepper, open_offline_page
from tests.slideshow.pages import iterate_screens, read_screen

PHONE = {"viewport": {"width": 390, "height": 780}, "has_touch": True, "is_mobile": True}
# Records the size of the text that each canvas draws. Vega's canvases are never scaled by CSS.
RECORD_CANVAS_TEXT = """{
    window.canvasTexts = [];
    const { fillText } = CanvasRenderingContext2D.prototype;
    CanvasRenderingContext2D.prototype.fillText = function (text, ...rest) {
        canvasTexts.push([Number(this.font.match(/([\\d.]+)px/)[1]), text]);
        return fillText.call(this, text, ...rest);
    };
}"""
# The size on screen and the content of each visible text node, and of new canvas text.
READ_TEXT_SIZES = """() => {
    const slideshow = document.querySelector(".kmeans-slideshow");
    const walker = document.createTreeWalker(slideshow, NodeFilter.SHOW_TEXT);
    const texts = canvasTexts.splice(0);
    while (walker.nextNode()) {
        const { parentElement: element, data } = walker.currentNode;
        if (!data.trim() || !element.checkVisibility()) continue;
        const { a, b } = element.getScreenCTM?.() ?? { a: 1, b: 0 };
        texts.push([parseFloat(getComputedStyle(element).fontSize) * Math.hypot(a, b), data]);
    }
    return texts;
}"""
FIND_OVERFLOWS = """() => [...document.querySelectorAll(
    ".kmeans-slide, .kmeans-slide :is(.kmeans-side, .kmeans-outputs)"
)].filter((e) => e.scrollHeight > e.clientHeight + 1 || e.scrollWidth > e.clientWidth + 1)
  .map((element) => element.className)"""


@contextmanager
def open_slides_page(browser, path, fragment="", **options):
    """Yield a page that shows `path`, and fail if it requests anything else."""
    with open_offline_page(browser, reduced_motion="reduce", **options) as page:
        urls, violations = [], []
        page.route("**/*", lambda route: _block_requests_except_file(route, path))
        page.on("request", lambda request: urls.append(request.url))
        page.on("console", lambda line: line.type == "error" and violations.append(line.text))
        page.add_init_script(RECORD_CANVAS_TEXT)
        page.goto(path.as_uri() + fragment)
        page.locator(".kmeans-slideshow").wait_for()
        yield page
    assert {url for url in urls if not url.startswith(("blob:", "data:"))} == {path.as_uri()}
    assert violations == []


def _block_requests_except_file(route, path):
    route.continue_() if route.request.url == path.as_uri() else route.abort()


def create_output_cell(*bundles):
    return new_code_cell(outputs=[new_output("display_data", bundle) for bundle in bundles])


@pytest.fixture(scope="module")
def lecture_path(tmp_path_factory):
    path = tmp_path_factory.mktemp("lecture") / "talk.html"
    assert export_lecture(path, include_notes=True) == []
    return path


@pytest.fixture(scope="module")
def small_talk_path(tmp_path_factory):
    quiz = {SNAPSHOT_MIME_TYPE: KMeansStepper("blobs", quiz=True).get_snapshot()}
    cost = {VEGA_LITE_MIME_TYPE: charts.cost_against_k({1: 3, 2: 2, 3: 1.95}).to_dict()}
    failed = new_output("error", ename="KeyError", evalue="'</script>'", traceback=[])
    cells = [
        new_markdown_cell("## Quiz\n\nPredict.\n\n> **Speaker notes:** 2 min."),
        create_output_cell(quiz),
        create_output_cell(cost, {"text/plain": "beside the chart"}),
        new_markdown_cell("\n\n".join(f"Paragraph {number}" for number in range(30))),
        new_markdown_cell("## Last"),
        new_code_cell(outputs=[failed]),
    ]
    path = tmp_path_factory.mktemp("small") / "talk.html"
    path.write_text(render_slides(cells, path)[0], encoding="utf-8")
    return path


@pytest.mark.slow
def test_page_down_traverses_lecture_twice_with_text_at_or_above_minimum_font_size(
    browser, lecture_path
):
    assert lecture_path.stat().st_size < 5_000_000
    with open_slides_page(browser, lecture_path) as page:
        first_pass, small_texts, overflows = [], set(), []
        for screen in iterate_screens(page, "PageDown", "This is the end"):
            first_pass.append(screen)
            small_texts |= {(s, text) for s, text in page.evaluate(READ_TEXT_SIZES) if s < 18}
            overflows += [(name, screen) for name in page.evaluate(FIND_OVERFLOWS)]
        page.keyboard.press("PageDown")
        second_pass = list(iterate_screens(page, "PageDown", "This is the end"))
    # Vega reorders a chart's tick labels when a slider moves.
    for first, second in zip(first_pass, second_pass, strict=True):
        assert sorted(first.splitlines()) == sorted(second.splitlines())
    talk = "\n".join(first_pass)
    for expected in ("Which centroid", "Where will", "converged", "K = 12", "K = 7", "take away"):
        assert expected in talk
    assert "Speaker notes" not in talk and " min." not in talk and len(first_pass) < 170
    assert "Warning" not in talk and "Elbow: K = 4" in talk and "20,000" in talk
    assert small_texts == set()
    assert overflows == []


@pytest.mark.slow
def test_touch_events_update_quiz_and_sliders_in_mobile_viewport(browser, small_talk_path):
    with open_slides_page(browser, small_talk_path, **PHONE) as page:
        stepper = Stepper(page)
        page.locator(".kmeans-choices button").first.tap()
        stepper.wait_for_step(1)
        expect(page.locator(".kmeans-verdict")).to_be_visible()
        page.get_by_role("button", name="Go back").tap()
        stepper.wait_for_step(0)
        assert page.evaluate("document.querySelector('.kmeans-slide').scrollWidth") <= 390
        page.get_by_role("button", name="Skip slide").tap()
        chart = page.locator(".kmeans-slide svg.marks")
        expect(chart).to_contain_text("K = 3")
        expect(page.locator(".vega-bind output").first).to_have_text("10,000")
        page.locator(".vega-bind input").first.tap()  # The middle of the slider doubles the price.
        expect(chart).to_contain_text("K = 2")


@pytest.mark.slow
def test_figure_and_short_text_render_on_one_slide_with_notes_initially_hidden(
    browser, small_talk_path
):
    with open_slides_page(browser, small_talk_path) as page:
        slide, stepper = page.locator(".kmeans-slide"), Stepper(page)
        expect(slide.get_by_text("Predict.", exact=True)).to_be_visible()
        expect(slide.get_by_text("2 min")).to_be_hidden()
        page.keyboard.press("n")
        expect(slide.get_by_text("2 min")).to_be_visible()
        slide.get_by_role("heading").click()
        page.keyboard.press("PageDown")
        stepper.wait_for_step(1)
        page.keyboard.press("ArrowDown")
        expect(slide.get_by_role("heading")).to_have_text("Quiz")
        expect(slide.locator(".kmeans-outputs")).to_have_text("beside the chart")
        expect(slide.locator("svg.marks")).to_be_visible()


@pytest.mark.slow
def test_page_down_scrolls_long_text_before_it_changes_slide(browser, small_talk_path):
    with open_slides_page(browser, small_talk_path, "#3") as page:
        expect(page.get_by_text("Paragraph 29")).not_to_be_in_viewport()
        page.keyboard.press("PageDown")
        expect(page.get_by_text("Paragraph 29")).to_be_in_viewport()


@pytest.mark.slow
def test_failed_cell_is_reported_and_reload_preserves_the_slide(browser, small_talk_path):
    with open_slides_page(browser, small_talk_path) as page:
        expect(page.get_by_role("alert")).to_contain_text("6")
        for key in ("ArrowDown", "ArrowDown", "Escape", "ArrowDown"):
            page.keyboard.press(key)
        screen = read_screen(page)
        page.reload()
        assert read_screen(page) == screen
        expect(page.get_by_role("alert")).to_contain_text("Cell 6, under “Last”")
        expect(page.get_by_role("alert")).to_contain_text("KeyError: '</script>'")
