"""Count the Run Alls and reloads of the lecture that show every slide with no script error.

Run `python -m tests.benchmarks.reliability [ROUND_COUNT] [--busy-loops 12]`.
"""

import argparse
import os
import subprocess
import sys
import time
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import Error

from kmeans_lab.instructor.notebook.reader import read_notebook
from kmeans_lab.instructor.release.create import create_demo
from tests.benchmarks import print_heading, print_row
from tests.jupyterlab_driver import (
    SCRIPT_ERRORS,
    Notebook,
    launch_chromium,
    open_offline_page,
    run_server,
)
from tests.slideshow.pages import read_screen

TIMEOUT_MS = 600_000
MAX_ROUND_SECONDS = 1_200
WIDGETS = ".kmeans-stepper, .kmeans-present"
# It ends at its deadline, or as soon as its parent has.
BUSY_LOOP = """
import os, sys, time
parent, deadline = int(sys.argv[1]), time.monotonic() + float(sys.argv[2])
while os.getppid() == parent and time.monotonic() < deadline:
    sum(range(100_000))
"""


@contextmanager
def run_busy_loops(count, max_seconds):
    """Start `count` loops. Each has its own session, or autogroup scheduling would shield us."""
    command = [sys.executable, "-c", BUSY_LOOP, str(os.getpid()), str(max_seconds)]
    processes = [subprocess.Popen(command, start_new_session=True) for _ in range(count)]
    try:
        yield
    finally:
        for process in processes:
            process.kill()
            process.wait()


def run_all_cells(notebook):
    """Run the notebook, and wait until the previous run's widgets are gone."""
    page = notebook.page
    page.locator(WIDGETS).evaluate_all("all => all.forEach((old) => old.dataset.stale = '')")
    notebook.run_command("notebook:run-all-cells")
    page.wait_for_function("!document.querySelector('[data-stale]')")


def reload_page(notebook):
    notebook.run_command("docmanager:save")
    notebook.reload_page()


def find_failures(page, slide_count, stepper_count):
    """Present the notebook, and return a description of everything that is missing."""
    page.wait_for_function(
        "count => document.querySelectorAll('.kmeans-stepper').length === count",
        arg=stepper_count,
    )
    page.get_by_role("button", name="Present").click()
    failures, drawn_count = [], 0
    for number in range(1, slide_count + 1):
        if f"{number} / {slide_count}" not in read_screen(page):
            failures.append(f"Slide {number} has another number.")
        failures += filter(None, page.locator(".kmeans-slideshow > aside").all_inner_texts())
        drawn_count += page.locator(".kmeans-slide .kmeans-stage canvas").count()
        page.keyboard.press("ArrowDown")
    page.keyboard.press("Escape")
    page.locator(".kmeans-slideshow").wait_for(state="detached")
    if drawn_count != stepper_count:
        failures.append(f"{drawn_count} of {stepper_count} steppers drew.")
    return failures


def main(round_count=10, busy_loop_count=0, cpu_slowdown=1):
    print_heading("Round", "Action", "Load average", "Seconds", "Failures", "Script errors")
    with TemporaryDirectory() as directory, launch_chromium() as browser:
        path = create_demo(Path(directory) / "demo")
        cells = read_notebook(path).cells
        slide_count = sum(cell.cell_type == "markdown" for cell in cells)
        stepper_count = sum("KMeansStepper(" in cell.source for cell in cells)
        with (
            run_server(path.parent, Path(directory) / "home") as address,
            open_offline_page(browser, reduced_motion="reduce") as page,
        ):
            page.on("dialog", lambda dialog: dialog.accept())
            notebook = Notebook(page, address, path.parent, name=path.name)
            page.set_default_timeout(TIMEOUT_MS)
            session = page.context.new_cdp_session(page)
            session.send("Emulation.setCPUThrottlingRate", {"rate": cpu_slowdown})
            with run_busy_loops(busy_loop_count, round_count * MAX_ROUND_SECONDS):
                for number, action in product(range(round_count), (run_all_cells, reload_page)):
                    start_time = time.monotonic()
                    try:
                        action(notebook)
                        failures = find_failures(page, slide_count, stepper_count)
                    except (Error, AssertionError) as error:
                        outputs = page.locator(".jp-OutputArea-output").all_text_contents()
                        failures = [str(error), *{text[:60] for text in outputs}]
                    errors, SCRIPT_ERRORS[:] = [error[:300] for error in SCRIPT_ERRORS], []
                    measurements = os.getloadavg()[0], time.monotonic() - start_time
                    name = action.__name__
                    print_row(number + 1, name, *measurements, repr(failures), repr(errors))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("round_count", type=int, nargs="?", default=10)
    parser.add_argument("--busy-loops", dest="busy_loop_count", type=int, default=0)
    parser.add_argument("--cpu-slowdown", type=float, default=1, help="Throttle only the page.")
    main(**vars(parser.parse_args()))
