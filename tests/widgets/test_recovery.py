"""The three widgets in a real JupyterLab, with the timeouts that expire on a busy machine."""

import pytest
from playwright.sync_api import expect

from tests.jupyterlab_driver import Stepper

pytestmark = pytest.mark.slow

IMPORTS = "from kmeans_lab import *; from kmeans_lab.slideshow import Slideshow"
# Block the main thread for longer than anywidget's timeout, whenever it starts to load `_esm`.
BLOCK_DURING_IMPORT = """() => {
    const {timeout} = AbortSignal;
    window.timeoutCount = 0;
    window.restoreTimeout = () => void (AbortSignal.timeout = timeout);
    AbortSignal.timeout = (milliseconds) => {
        const signal = timeout.call(AbortSignal, milliseconds), start = Date.now();
        while (Date.now() < start + milliseconds + 200);
        timeoutCount++;
        return signal;
    };
}"""
# Delay each sleep of the widget manager's `get_model` until `wakeUp` is called.
DELAY_MODEL_POLLING = """{
    const {setTimeout} = window, sleepers = [];
    window.wakeUp = () => {
        window.setTimeout = setTimeout;
        setTimeout(() => sleepers.forEach((resolve) => resolve()), 2000);
    };
    window.setTimeout = (callback, ...rest) => new Error().stack.includes("get_model")
        ? sleepers.push(callback) : setTimeout(callback, ...rest);
}"""


def assert_stepper_responds(page):
    stepper = Stepper(page)
    stepper.get_setting("Data").select_option("rings")
    expect(stepper.root).to_contain_text("rings")
    expect(stepper.caption).to_contain_text("2 centroids")


def assert_practice_responds(page):
    page.get_by_role("button", name="Show the solution").click()
    page.locator(".kmeans-practice.ended").wait_for()


def assert_present_button_responds(page):
    page.get_by_role("button", name="Present").click()
    expect(page.locator(".kmeans-slideshow")).to_contain_text("title")
    page.keyboard.press("Escape")
    expect(page.locator(".kmeans-slideshow")).to_have_count(0)


@pytest.fixture(
    params=[
        ("KMeansStepper('blobs')", assert_stepper_responds),
        ("Practice(0)", assert_practice_responds),
        ("print('title'); Slideshow()", assert_present_button_responds),
    ],
    ids=["stepper", "practice", "present"],
)
def widget(request, offline_notebook):
    """Put one widget in the first cell, and return a function that checks that it responds."""
    source, operate = request.param
    offline_notebook.execute(IMPORTS)
    offline_notebook.set_cell_source(source)

    def assert_widget_responds():
        operate(offline_notebook.page)
        expect(offline_notebook.page.locator("[data-kmeans-model]")).to_be_hidden()

    return assert_widget_responds


def test_widget_responds_after_anywidget_initialization_timeout(offline_notebook, widget):
    page = offline_notebook.page
    page.evaluate(BLOCK_DURING_IMPORT)
    offline_notebook.run_cell(0)
    widget()
    assert page.evaluate("restoreTimeout(), timeoutCount") == 1


def test_widget_responds_after_model_lookup_timeout_on_reload(offline_notebook, widget):
    page = offline_notebook.page
    offline_notebook.run_cell(0)
    offline_notebook.run_command("docmanager:save")
    with page.add_init_script(DELAY_MODEL_POLLING):
        offline_notebook.reload_page()
    page.wait_for_function("globalThis[Symbol.for('kmeans_lab.widgets:managers')]")
    with page.expect_console_message(lambda message: "model not found" in message.text):
        page.evaluate("wakeUp()")
    widget()


def test_repeated_runs_of_a_cell_leave_one_anywidget_model(offline_notebook):
    offline_notebook.execute(IMPORTS + "; import ipywidgets; ipywidgets.Widget.close_all()")
    for _ in range(3):
        offline_notebook.show_stepper("KMeansStepper('tie')")
    models = "ipywidgets.widgets.widget._instances.values()"
    assert offline_notebook.evaluate_expression(f"sum(hasattr(m, '_esm') for m in {models})") == 1
