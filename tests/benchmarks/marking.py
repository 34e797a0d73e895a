"""Comparing and marking a class of 1,000."""

import random
import statistics
from pathlib import Path
from tempfile import TemporaryDirectory

from kmeans_lab.instructor.course import open_course
from kmeans_lab.instructor.course.assignment import load_assignment
from kmeans_lab.instructor.manual_grading.merge import merge_marks
from kmeans_lab.instructor.manual_grading.pages import write_grading_pages
from kmeans_lab.instructor.similarity import find_similar_submissions
from tests import jupyterlab_driver
from tests.benchmarks import measure_elapsed_seconds, print_heading, print_row
from tests.instructor.helpers import SubmissionBuilder, run_cli, write_files
from tests.instructor.manual_grading.graders import GradingPage, add_students
from tests.instructor.submissions import INDEPENDENT

COUNT = 1000
TIME_KEYS = """keys => keys.map(key => {
    const started = performance.now();
    document.body.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true}));
    document.body.offsetHeight;  // Waits for the layout.
    return performance.now() - started;
})"""


def generate_mixed_answers(generator, number):
    """Take each answer from another of the 100. No two texts are equal, so no cache helps."""
    known = list(INDEPENDENT.values())
    answers = {key: f"{generator.choice(known)[key]}\n# {number}" for key in known[0]}
    sentences = [generator.choice(known)["three_for_four"].split(". ")[0] for _ in range(4)]
    return answers | {"three_for_four": f"{'. '.join(sentences)} ({number})."}


def main():
    print_heading(f"{COUNT:,} blobs submissions", "Seconds")
    with TemporaryDirectory() as temporary:
        directory, generator = Path(temporary), random.Random(0)
        run_cli("init", directory / "course")
        course = open_course(directory / "course")
        run_cli(
            "grade",
            course.root,
            "blobs",
            write_files(directory / "in", {"first.ipynb": SubmissionBuilder(course)}),
        )
        answers = {f"student{n}": generate_mixed_answers(generator, n) for n in range(1, COUNT)}
        add_students(course, "first", answers)
        assignment = load_assignment(course, "blobs")
        print_row(
            "Compare them all",
            measure_elapsed_seconds(lambda: find_similar_submissions(assignment)),
        )
        print_row(
            "Again, with nothing changed",
            measure_elapsed_seconds(lambda: find_similar_submissions(assignment)),
        )
        print_row(
            "Write the marking page",
            measure_elapsed_seconds(lambda: write_grading_pages(assignment)),
        )
        with (
            jupyterlab_driver.launch_chromium() as browser,
            jupyterlab_driver.open_offline_page(browser) as page,
        ):
            print_row("Open the page", measure_elapsed_seconds(lambda: GradingPage(page, course)))
            grader = GradingPage(page, course)
            times = page.evaluate(TIME_KEYS, ["1", "Enter"] * COUNT)
            assert grader.get_text("status").startswith(f"{COUNT} of {COUNT} marked")
            print_row("A key, median of the last 100", statistics.median(times[-100:]) / 1000)
            print_row(
                "Change an item's worth for all",
                measure_elapsed_seconds(lambda: grader.set_item_points(1, 0.5)),
            )
            file = grader.save_marks(directory / "marks.json")
        print_row(
            "Merge the marks", measure_elapsed_seconds(lambda: merge_marks(assignment, [file]))
        )
