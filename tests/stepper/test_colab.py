"""The stepper and the charts under Notebook 6 with Colab's versions, the nearest thing to Colab."""

import os

import nbformat
import pytest
from playwright.sync_api import expect

from kmeans_lab import KMeansStepper, datasets
from kmeans_lab.resources import PACKAGE_DIRECTORY
from tests.jupyterlab_driver import Stepper, open_offline_page, run_server

PYTHON = os.environ.get("KMEANS_LAB_COLAB")
pytestmark = pytest.mark.skipif(not PYTHON, reason="Set KMEANS_LAB_COLAB to such a Python.")

CELLS = [
    "from kmeans_lab import KMeansStepper, charts\nstepper = KMeansStepper('blobs')\nstepper",
    "charts.step_grid(stepper.trace)",
    "charts.cost_against_k({1: 2, 2: 1})",
    "stepper.chart()",
]


def test_stepper_and_charts_render_in_notebook_6(browser, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(PACKAGE_DIRECTORY.parent))
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(c) for c in CELLS])
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(notebook, tmp_path / "colab.ipynb")
    bounds = KMeansStepper("blobs")._session.view_model.viewport.bounds
    command = (PYTHON, "-m", "notebook")
    with (
        run_server(tmp_path, tmp_path / "home", command) as (url, token),
        open_offline_page(browser) as page,
    ):
        # Notebook 6 looks for old widgets as it starts, and drops any that are shown meanwhile.
        with page.expect_console_message(lambda message: "widget.control" in message.text):
            page.goto(f"{url}notebooks/colab.ipynb?token={token}")
        page.evaluate("new Promise((replied) => Jupyter.notebook.kernel.kernel_info(replied))")
        page.evaluate("Jupyter.notebook.execute_all_cells()")
        expect(page.locator(".output_png img")).to_have_count(3)
        stepper = Stepper(page)
        expect(page.get_by_text("only a picture")).to_be_hidden()
        stepper.click(bounds, *datasets.blobs()[20])
        expect(stepper.note).to_contain_text("82.9")
        stepper.press("Next")
        for key in ("b", "ArrowRight"):
            page.keyboard.press(key)
        stepper.wait_for_step(2)
        expect(stepper.note).to_contain_text("is in cluster 2")
        page.keyboard.press("Home")
        stepper.wait_for_step(0)
        stepper.drag(bounds, (-4, -8), (-2, 4))
        expect(stepper.root).to_contain_text("Best so far with K = 3: 1,903")
        stepper.get_setting("Data").select_option("rings")
        expect(stepper.caption).to_contain_text("2 centroids")
        assert page.evaluate("Jupyter.notebook.ncells()") == len(CELLS)
