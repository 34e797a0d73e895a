"""Timings, side by side with what people would use instead. Run `python -m tests.benchmarks`."""

import os
import statistics
import time

from kmeans_lab import datasets

RIDES_FILE = os.environ.get("KMEANS_LAB_RIDES")


def load_rides():
    """The real rides if KMEANS_LAB_RIDES names them, and simulated ones otherwise."""
    return datasets.taxi_rides(RIDES_FILE).to_numpy()


def measure_elapsed_seconds(action, repeats=1):
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        action()
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def print_row(*cells):
    print(
        "|",
        " | ".join(
            f"{c:.3g}"
            if isinstance(c, float) and c < 1000
            else f"{c:,.0f}"
            if isinstance(c, int | float)
            else c
            for c in cells
        ),
        "|",
        flush=True,
    )


def print_heading(*cells):
    print()
    print_row(*cells)
    print("|---" * len(cells) + "|")
