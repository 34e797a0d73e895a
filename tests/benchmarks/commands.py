"""Imports, commands, checks, notebooks and large files."""

import contextlib
import io
import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat
import numpy as np
from nbclient import NotebookClient

from kmeans_lab import check
from kmeans_lab.checks.catalog import get_builtin_exercises
from kmeans_lab.instructor import reference
from kmeans_lab.instructor.release.create import create_demo
from kmeans_lab.instructor.release.sources import ASSIGNMENTS, load_sampled_rides
from solutions.make import execute_solution
from tests.benchmarks import (
    RIDES_FILE,
    load_rides,
    measure_elapsed_seconds,
    print_heading,
    print_row,
)
from tests.jupyterlab_driver import run_server

CLI_PATH = Path(sys.executable).with_name("kmeans-lab")
SHOW = """
import sys, time, tracemalloc, kmeans_lab
kmeans_lab.KMeansStepper([1, 2, 3])
def show():
    return kmeans_lab.KMeansStepper(kmeans_lab.datasets.read_points(sys.argv[1]), 10)
started = time.perf_counter(); show(); print(time.perf_counter() - started)
tracemalloc.start(); show(); print(tracemalloc.get_traced_memory()[1] / 1e6)
"""


def time_command(*command, repeats=1, **options):
    return measure_elapsed_seconds(
        lambda: subprocess.run(command, check=True, capture_output=True, **options), repeats
    )


def start_and_stop_demo(directory):
    with run_server(directory, directory / "home", [CLI_PATH, "demo", "--no-browser"]):
        pass


def run_notebook(path):
    NotebookClient(nbformat.read(path, 4), store_widget_state=False).execute(cwd=path.parent)


def main():
    print_heading("What", "Seconds")
    for module in ("numpy", "kmeans_lab"):
        print_row(
            f"`import {module}`", time_command(sys.executable, "-c", f"import {module}", repeats=15)
        )
    for name in get_builtin_exercises():
        with contextlib.redirect_stdout(io.StringIO()):
            taken = measure_elapsed_seconds(lambda: check(getattr(reference, name)))  # noqa: B023
        print_row(f"`check({name})`, first call", taken)
    with TemporaryDirectory() as name:
        directory = Path(name)
        print_row("`kmeans-lab --help`", time_command(CLI_PATH, "--help", repeats=5))
        course = directory / "course"
        print_row(
            "`kmeans-lab init`",
            time_command(CLI_PATH, "init", course, "--rides", RIDES_FILE or "simulated"),
        )
        print_row(
            "`kmeans-lab release`, with nothing changed", time_command(CLI_PATH, "release", course)
        )
        with (course / "kmeans_lab.toml").open("a") as settings:
            settings.write("# Any change here has both assignments validated again.\n")
        print_row(
            "`kmeans-lab release`, validating both assignments",
            time_command(CLI_PATH, "release", course),
        )
        print_row("`kmeans-lab gradescope`", time_command(CLI_PATH, "gradescope", course, "taxi"))
        print_row(
            "`kmeans-lab demo`, started and stopped",
            measure_elapsed_seconds(lambda: start_and_stop_demo(directory)),
        )
        print_row("`kmeans-lab slides`", time_command(CLI_PATH, "slides", cwd=directory))
        lecture = create_demo(directory / "talk", RIDES_FILE or "simulated")
        print_row("Running the lecture", measure_elapsed_seconds(lambda: run_notebook(lecture)))
        pinned = load_sampled_rides(RIDES_FILE or "simulated")
        for assignment in ASSIGNMENTS:
            print_row(
                f"Running the {assignment} solution",
                measure_elapsed_seconds(partial(execute_solution, assignment, pinned)),
            )
        print_heading("Rows read and stepped through", "Seconds", "Peak MB")
        for n in (100_000, 1_000_000):
            points = np.resize(load_rides(), (n, 2)) + np.random.default_rng(0).normal(
                0, 0.02, (n, 2)
            )
            np.savetxt(directory / "rows.csv", points, "%.3f", ",", header="x,y", comments="")
            print_row(
                n,
                *map(
                    float,
                    subprocess.check_output(
                        [sys.executable, "-c", SHOW, directory / "rows.csv"]
                    ).split(),
                ),
            )
