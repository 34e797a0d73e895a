"""Drive a real JupyterLab in headless Chromium, with every outside request blocked."""

import ast
import io
import json
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from urllib.parse import urlparse

import nbformat
import numpy as np
from PIL import Image
from playwright.sync_api import expect, sync_playwright

CHROMIUM = next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
)
expect.set_options(timeout=60_000)


SCRIPT_ERRORS = []
"""The uncaught JavaScript errors of all pages since the last `assert_no_script_errors`."""


def assert_no_script_errors():
    errors, SCRIPT_ERRORS[:] = SCRIPT_ERRORS[:], []
    assert not errors, "Uncaught JavaScript errors:\n" + "\n".join(errors)


def record_script_errors(context):
    """Append the uncaught errors of every page in a browser `context` to SCRIPT_ERRORS."""
    context.on(
        "weberror", lambda event: SCRIPT_ERRORS.append(event.error.stack or str(event.error))
    )


def wait_until(condition):
    """Poll `condition`. The timeout only ends a hung test, and does not measure speed."""
    deadline = time.monotonic() + 180
    while not condition():
        assert time.monotonic() < deadline, "The condition was still false after 180 s."
        time.sleep(0.05)


def is_port_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def find_free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def launch_chromium():
    """Launch a browser, and fail on exit if any of its pages had an uncaught script error."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu"])
        browser.on("context", record_script_errors)
        yield browser
    assert_no_script_errors()


@contextmanager
def open_offline_page(browser, **options):
    """Yield a page that can reach only localhost. `page.blocked` lists the blocked URLs."""
    with browser.new_context(**{"viewport": {"width": 1280, "height": 720}, **options}) as context:
        page = context.new_page()
        page.blocked = []
        page.set_default_timeout(60_000)
        context.route(
            lambda url: urlparse(url).hostname not in ("127.0.0.1", None),
            lambda route: (page.blocked.append(route.request.url), route.abort()),
        )
        yield page
    assert_no_script_errors()


@contextmanager
def run_server(directory, home, command=(sys.executable, "-m", "jupyterlab")):
    """Start JupyterLab with isolated settings in `home`, and yield its address and token."""
    names = ("JUPYTER_CONFIG_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    env = {**os.environ, **{name: str(home / name) for name in names}}
    (home / "JUPYTER_CONFIG_DIR").mkdir(parents=True)
    settings = {
        "ServerApp": {"ip": "127.0.0.1", "port": 0, "allow_root": True},
        "LabApp": {
            "open_browser": False,
            "expose_app_in_browser": True,
            "news_url": None,
            "check_for_updates_class": "jupyterlab.NeverCheckForUpdate",
            "extension_manager": "readonly",
        },
    }
    # Notebook 6 does not take 0 for "any free port".
    classic = {
        "NotebookApp": {**settings["ServerApp"], "port": find_free_port(), "open_browser": False}
    }
    for app, config in (("server", settings), ("lab", settings), ("notebook", classic)):
        (home / f"JUPYTER_CONFIG_DIR/jupyter_{app}_config.json").write_text(json.dumps(config))
    notification_directory = (
        home / "JUPYTER_CONFIG_DIR/lab/user-settings/@jupyterlab/apputils-extension"
    )
    notification_directory.mkdir(parents=True)
    (notification_directory / "notification.jupyterlab-settings").write_text(
        '{"fetchNews": "false"}'
    )
    with (home / "log").open("w") as log:
        process = subprocess.Popen(command, cwd=directory, env=env, stdout=log, stderr=log)
    try:
        started = "JUPYTER_RUNTIME_DIR/*server-*-open.html"
        wait_until(lambda: process.poll() is not None or list(home.glob(started)))
        assert process.poll() is None, (home / "log").read_text()
        info = json.loads(next(home.glob("JUPYTER_RUNTIME_DIR/*server-*.json")).read_text())
        wait_until(lambda: is_port_listening(info["port"]))
        yield info["url"], info["token"]
    finally:
        process.terminate()
        process.wait()


class Notebook:
    """One open notebook with its own kernel."""

    numbers = count()
    PANEL = "window.jupyterapp.shell.currentWidget"

    def __init__(self, page, address, directory, cells=(), name=None):
        self.page = page
        name = name or f"notebook{next(self.numbers)}.ipynb"
        if cells:
            notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(c) for c in cells])
            notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
            nbformat.write(notebook, Path(directory) / name)
        workspace = f"w{next(self.numbers)}"
        page.goto(f"{address[0]}lab/workspaces/{workspace}/tree/{name}?token={address[1]}")
        self.wait_for_kernel()

    def wait_for_kernel(self):
        self.page.wait_for_function(
            "window.jupyterapp?.shell.currentWidget?.sessionContext?.session"
            "?.kernel?.status == 'idle'"
        )
        self.page.evaluate(
            "window.jupyterapp.restored.then(() => window.jupyterapp.shell.collapseLeft())"
        )
        self.page.locator("#jupyterlab-splash").wait_for(state="detached")

    def reload_page(self):
        self.page.reload()
        self.wait_for_kernel()

    def run_command(self, name, **args):
        self.page.evaluate(
            "async ([n, a]) => { await jupyterapp.commands.execute(n, a) }", [name, args]
        )

    def run_cell(self, index):
        self.page.evaluate(f"{self.PANEL}.content.activeCellIndex = {index}")
        self.run_command("notebook:run-cell")

    def execute(self, code, value="None"):
        """Run code in the kernel, and return the value of an expression."""
        reply = self.page.evaluate(
            f"""async ([code, value]) => (await {self.PANEL}.sessionContext.session.kernel
                .requestExecute({{code, user_expressions: {{value}}}}).done).content""",
            [code, value],
        )
        assert reply["status"] == "ok", reply
        assert reply["user_expressions"]["value"]["status"] == "ok", reply
        return ast.literal_eval(reply["user_expressions"]["value"]["data"]["text/plain"])

    def evaluate_expression(self, expression):
        return self.execute("", expression)

    def wait_for_expression(self, expression):
        wait_until(lambda: self.evaluate_expression(expression))

    def set_cell_source(self, code):
        self.page.evaluate(
            f"code => {self.PANEL}.content.widgets[0].model.sharedModel.setSource(code)", code
        )

    def show_stepper(self, code):
        """Replace the first cell with `code`, run it, and return the stepper that it shows."""
        self.set_cell_source(code)
        self.run_cell(0)
        return Stepper(self.page)

    def close(self):
        self.page.evaluate(f"{self.PANEL}.sessionContext.shutdown()")


class Stepper:
    """The page object of a stepper."""

    def __init__(self, page, index=0):
        self.page = page
        self.root = page.locator(".kmeans-stepper").nth(index)
        self.stage, self.caption, self.note, self.remarks = (
            self.root.locator(f".kmeans-{name}") for name in ("stage", "caption", "note", "remarks")
        )
        self.hint = self.root.locator(".kmeans-hint")
        self.canvas = self.stage.locator("canvas")
        self.canvas.wait_for()

    def wait_for_step(self, step):
        expect(self.stage).to_have_attribute("data-step", str(step))
        expect(self.stage).to_have_attribute("data-moving", "false")

    def press(self, name):
        self.root.get_by_role("button", name=name, exact=True).click()

    def get_setting(self, label):
        if not self.root.locator(".kmeans-settings").is_visible():
            self.press("More")
        return self.root.get_by_label(label, exact=True)

    def convert_position_to_canvas_pixel(self, bounds, x, y):
        """Return the canvas pixel of the data position (x, y)."""
        data = self.stage.evaluate("stage => ({...stage.dataset})")
        left, top, side = (float(data[name]) for name in ("left", "top", "side"))
        x_min, x_max, y_min, y_max = bounds
        return left + side * (x - x_min) / (x_max - x_min), top + side * (y_max - y) / (
            y_max - y_min
        )

    def convert_position_to_page_pixel(self, bounds, x, y):
        self.canvas.scroll_into_view_if_needed()
        corner, (px, py) = (
            self.canvas.bounding_box(),
            self.convert_position_to_canvas_pixel(bounds, x, y),
        )
        return corner["x"] + px, corner["y"] + py

    def click(self, bounds, x, y):
        self.page.mouse.click(*self.convert_position_to_page_pixel(bounds, x, y))

    def drag(self, bounds, start, end):
        self.page.mouse.move(*self.convert_position_to_page_pixel(bounds, *start))
        self.page.mouse.down()
        self.page.mouse.move(*self.convert_position_to_page_pixel(bounds, *end), steps=8)
        self.page.mouse.up()

    def capture_pixels(self):
        return np.asarray(Image.open(io.BytesIO(self.canvas.screenshot())).convert("RGB")).astype(
            int
        )
