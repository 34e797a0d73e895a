"""Time and memory as a class grows, and the time of a run that finds nothing to do."""

import random
import resource
import subprocess
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import psutil
from nbformat import NotebookNode

from kmeans_lab.instructor.autograde import batch
from kmeans_lab.instructor.course import load_assignment, open_course
from kmeans_lab.instructor.notebook.cells import get_grade_id
from kmeans_lab.instructor.release.create import create_course
from tests.benchmarks import measure_elapsed_seconds, print_heading, print_row
from tests.benchmarks.commands import CLI_PATH
from tests.benchmarks.grading import generate_submissions
from tests.benchmarks.marking import generate_mixed_answers
from tests.instructor.helpers import SubmissionBuilder, build_zip, run_cli, write_files

GRADE = [CLI_PATH, "grade", "course", "blobs", "class.zip"]
REPORT = [CLI_PATH, "report", "course", "blobs"]
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


def write_course_with_canvas_export(directory, count):
    """Write a course, with a download and a roster from Canvas."""
    create_course(directory / "course")
    notebooks = generate_submissions(open_course(directory / "course"), "blobs", count)
    download, roster = {}, ["Student,ID,blobs (8)", "Points Possible,,20"]
    for number, (_, work) in enumerate(notebooks, 1000):
        download[f"student{number}_{number}_9{number}_blobs.ipynb"] = work
        roster.append(f"Student {number},{number},")
    write_files(
        directory, {"class.zip": build_zip(download), "roster.csv": "\n".join(roster).encode()}
    )


def measure_first_run(directory):
    """Return the seconds that grading takes, and the peak memory of all its processes in MB."""
    started, peak = time.perf_counter(), 0
    grader = psutil.Popen([*GRADE, "--roster", "roster.csv"], cwd=directory, **QUIET)
    while grader.poll() is None:
        with suppress(psutil.Error):
            processes = [grader, *grader.children(recursive=True)]
            peak = max(peak, sum(process.memory_full_info().pss for process in processes))
        time.sleep(0.5)
    assert grader.returncode == 0
    return time.perf_counter() - started, peak / 1e6


def measure_repeated_run(command, directory):
    return measure_elapsed_seconds(
        lambda: subprocess.run(command, cwd=directory, check=True, **QUIET), repeats=3
    )


def grade_class_from_template(directory, count):
    """Grade a class by running one notebook, and giving its outputs to every student's answers."""
    write_course_with_canvas_export(directory, count)
    course, generator = open_course(directory / "course"), random.Random(0)
    results = batch.grade_notebook(
        load_assignment(course, "blobs"), bytes(SubmissionBuilder(course))
    )
    numbers = iter(range(count))

    def copy_results(*_):
        answers = generate_mixed_answers(generator, next(numbers))
        cells = [
            NotebookNode(cell, source=answers.get(get_grade_id(cell), cell.source))
            for cell in results.notebook.cells
        ]
        return replace(results, notebook=NotebookNode(results.notebook, cells=cells))

    with patch.object(batch, "grade_notebook", copy_results):
        roster = ["--roster", directory / "roster.csv"]
        run_cli("grade", course.root, "blobs", directory / "class.zip", *roster)


def measure_adjustment_report_time(directory, score=1.5):
    """Return the elapsed and the CPU seconds of `report` after one row of adjustments.csv."""
    rows = f"student,assignment,field,value,reason\nstudent1000_1000,blobs,three_for_four,{score},A"
    write_files(directory, {"course/adjustments.csv": rows.encode()})
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    elapsed = measure_elapsed_seconds(
        lambda: subprocess.run(REPORT, cwd=directory, check=True, **QUIET)
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return elapsed, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main(graded_count=40, copied_counts=(300, 1000)):
    print_heading("Blobs submissions", "First `grade`, s", "Peak MB, all processes")
    with TemporaryDirectory() as temporary:
        write_course_with_canvas_export(Path(temporary), graded_count)
        print_row(graded_count, *measure_first_run(Path(temporary)))
    print_heading(
        "Blobs submissions",
        "`grade` with nothing to do, s",
        "`report` after one adjustment, s",
        "Its CPU time, s",
    )
    for count in copied_counts:
        with TemporaryDirectory() as temporary:
            grade_class_from_template(directory := Path(temporary), count)
            unchanged_seconds = measure_repeated_run(GRADE, directory)
            print_row(count, unchanged_seconds, *measure_adjustment_report_time(directory))
