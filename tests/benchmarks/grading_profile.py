"""The CPU time of grading one notebook, by what it is spent on."""

import time
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from kmeans_lab.instructor.autograde import grade_notebook
from kmeans_lab.instructor.course import load_assignment, open_course
from kmeans_lab.instructor.kernel import KernelPool
from kmeans_lab.instructor.kernel.process import KernelProcess
from kmeans_lab.instructor.release.create import create_course
from tests.benchmarks import RIDES_FILE, print_heading, print_row
from tests.benchmarks.grading import SUBMISSION_BUILDERS

FUNCTIONS, CALLS, CELLS, CHARTS, GRADER = COLUMNS = (
    "Students' functions, s",
    "Overhead of their calls, s",
    "Cells, s",
    "Charts, s",
    "Grader, s",
)
CHART_METHODS = ("render_chart", "render_comparison", "extract_marks")


def profile_notebooks(assignment, notebooks, pool):
    """Return the CPU seconds of grading `notebooks`, by column."""
    seconds, send_request = Counter(), KernelProcess.send_request
    previous_seconds = {}

    def send_timed_request(kernel, timeout, method, *args):
        if kernel not in previous_seconds:
            previous_seconds[kernel] = sum(kernel._process.cpu_times()[:2])
        reply = send_request(kernel, timeout, method, *args)
        total = sum(kernel._process.cpu_times()[:2])
        column = CHARTS if method in CHART_METHODS else CELLS
        if method == "call_function":
            column = CALLS
            seconds[FUNCTIONS] += reply.get("seconds", 0)
            seconds[CALLS] -= reply.get("seconds", 0)
        seconds[column] += total - previous_seconds[kernel]
        previous_seconds[kernel] = total
        return reply

    start_time = time.process_time()
    with patch.object(KernelProcess, "send_request", send_timed_request):
        for notebook in notebooks:
            grade_notebook(assignment, bytes(notebook), {}, pool)
    seconds[GRADER] = time.process_time() - start_time
    return seconds


def main(counts=(("blobs", 40), ("taxi", 6), ("palette", 8))):
    print_heading("Assignment", "Notebooks", *COLUMNS)
    with TemporaryDirectory() as temporary:
        root = Path(temporary) / "course"
        create_course(root, RIDES_FILE or "simulated", [name for name, _ in counts])
        course = open_course(root)
        with KernelPool(course) as pool:
            for name, count in counts:
                assignment = load_assignment(course, name)
                *notebooks, warm_up = (
                    SUBMISSION_BUILDERS[name](course, number) for number in range(count + 1)
                )
                grade_notebook(assignment, bytes(warm_up), {}, pool)
                seconds = profile_notebooks(assignment, notebooks, pool)
                print_row(name, count, *(seconds[column] / count for column in COLUMNS))
