"""How long it takes to make pencil problems and a quiz."""

import statistics
import subprocess
import sys
import tempfile
from functools import partial

from kmeans_lab import hand_problem
from tests.benchmarks import measure_elapsed_seconds, print_heading, print_row

SIZES = [(6, 2, 200), (9, 3, 20), (12, 2, 20), (12, 4, 20), (20, 2, 10), (20, 6, 10)]


def main():
    print_heading("hand_problem", "Seeds", "Median, s", "Slowest, s")
    for n_points, n_clusters, n_seeds in SIZES:
        times = [
            measure_elapsed_seconds(partial(hand_problem, seed, n_points, n_clusters))
            for seed in range(n_seeds)
        ]
        size = f"{n_points} points, {n_clusters} clusters"
        print_row(size, n_seeds, statistics.median(times), max(times))

    print_heading("kmeans-lab quiz", "Seconds")
    program = [sys.executable, "-c", "from kmeans_lab.instructor.cli import app; app()"]
    for copies in (30, 300):
        with tempfile.TemporaryDirectory() as output_directory:
            command = [*program, "quiz", output_directory, "--copies", str(copies), "--seed", "0"]
            elapsed_seconds = measure_elapsed_seconds(
                partial(subprocess.run, command, check=True, capture_output=True)
            )
        print_row(f"{copies} copies", elapsed_seconds)
