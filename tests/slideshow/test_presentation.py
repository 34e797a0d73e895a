"""Present in JupyterLab, on small notebooks."""

import pytest
from playwright.sync_api import expect

from tests.jupyterlab_driver import Notebook, Stepper, open_offline_page, run_server

pytestmark = pytest.mark.slow

IMPORTS = "from kmeans_lab import KMeansStepper\nfrom kmeans_lab.slideshow import Slideshow\n"


@pytest.fixture(scope="module")
def open_notebook(browser, tmp_path_factory):
    directory = tmp_path_factory.mktemp("lab")
    with (
        run_server(directory, tmp_path_factory.mktemp("home")) as address,
        open_offline_page(browser, reduced_motion="reduce") as page,
    ):
        page.on("dialog", lambda dialog: dialog.accept())

        def run_cells(*cells):
            notebook = Notebook(page, address, directory, [IMPORTS, *cells, "Slideshow()"])
            notebook.run_command("notebook:run-all-cells")
            return notebook

        yield run_cells


def start_presentation(page, button="Present"):
    page.get_by_role("button", name=button).click()
    page.locator(".kmeans-slideshow").wait_for()
    return page.locator(".kmeans-slideshow")


def end_presentation(page):
    page.keyboard.press("Escape")
    expect(page.locator(".kmeans-slideshow")).to_have_count(0)


def test_only_new_presentation_resets_steppers(open_notebook):
    page = open_notebook("'title'", "KMeansStepper('blobs', quiz=True)", "'end'").page
    Stepper(page)
    for button in ("Present", "Start again", "Present"):
        slideshow = start_presentation(page, button)
        expect(slideshow).to_contain_text("title")
        expect(slideshow.locator("aside")).to_be_empty()
        page.keyboard.press("PageDown")
        stepper = Stepper(page)
        stepper.wait_for_step(0)
        expect(stepper.note).to_contain_text("Which centroid")
        page.keyboard.press("PageDown")
        stepper.wait_for_step(1)
        end_presentation(page)
        if button == "Start again":  # Resume, and finish the talk.
            start_presentation(page)
            expect(slideshow.locator(".kmeans-note")).to_contain_text("is in cluster")
            page.keyboard.press("ArrowDown")
            end_presentation(page)


def test_side_panel_fits_in_the_slide_with_settings_open(open_notebook):
    page = open_notebook("KMeansStepper('unscaled', mean_distance=True)").page
    stepper = Stepper(page)
    start_presentation(page)
    panel = stepper.root.locator(".kmeans-side")
    for _ in range(2):
        expect(stepper.root.get_by_role("button", name="Standardise")).to_be_in_viewport(ratio=1)
        expect(stepper.remarks).to_be_in_viewport(ratio=1)
        assert panel.evaluate("panel => panel.scrollHeight <= panel.clientHeight")
        stepper.press("More")
    end_presentation(page)


def test_unrendered_outputs_are_reported_after_kernel_restart(open_notebook):
    notebook = open_notebook("KMeansStepper('tie')", "'text'")
    page = notebook.page
    advice = page.get_by_text("is lost when the kernel restarts")
    Stepper(page)
    expect(page.get_by_role("button", name="Present")).to_be_visible()
    expect(advice).to_be_hidden()
    notebook.run_command("docmanager:save")
    page.evaluate(f"{notebook.PANEL}.sessionContext.restartKernel()")
    page.reload()
    notebook.wait_for_kernel()
    expect(advice).to_be_visible()

    notebook.set_cell_source(f"{IMPORTS}1 / 0")
    page.evaluate(f"{notebook.PANEL}.content.activeCellIndex = 0")
    notebook.run_command("notebook:run-cell")
    notebook.run_cell(3)
    slideshow = start_presentation(page)
    expect(slideshow.locator("aside")).to_have_text("Cell 1 did not draw.")
    page.keyboard.press("PageDown")
    expect(slideshow.locator("aside")).to_have_text("Cell 2 did not draw.")
    expect(slideshow.get_by_alt_text("A run of K-means")).to_be_visible()
    end_presentation(page)
    expect(page.locator(".kmeans-present")).to_contain_text("Cell 1 did not draw. Cell 2 did not")
