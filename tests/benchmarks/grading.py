"""Classes of distinct submissions, against nbgrader with its default settings."""

import re
import shutil
import sys
import tomllib
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from kmeans_lab.instructor.course import open_course
from kmeans_lab.instructor.release.create import create_course
from tests.benchmarks import RIDES_FILE, print_heading, print_row
from tests.benchmarks.commands import CLI_PATH, time_command
from tests.instructor.helpers import SubmissionBuilder, write_files
from tests.instructor.submissions import INDEPENDENT

OPTIONAL_CORPUS = Path(__file__).parents[1] / "corpus/optional"
INCORRECT_FRACTION = 0.2
CLASS_SIZES = {"blobs": 40, "taxi": 20, "palette": 8, "wine": 8}
TAXI_MISTAKES = [
    ("best_k", "min(", "max("),
    ("test_risk", "(test,", "(train,"),
    ("mean_distance", ".mean())", ".sum())"),
]


def build_blobs_submission(course, number):
    """The model-written class, mistakes and all. No two charts are the same."""
    work = SubmissionBuilder(course)
    for key, answer in list(INDEPENDENT.values())[number % len(INDEPENDENT)].items():
        work.set_source(key, answer)
    return work.set_source(
        "first_chart", work["first_chart"].source.replace(*_get_resize_edit(number), 1)
    )


def build_taxi_submission(course, number):
    """Each has their own seeds, names and chart, and every other one makes a mistake."""
    work = SubmissionBuilder(course, "taxi").replace_text("cost_chart", *_get_resize_edit(number))
    if number % 2:
        work.replace_text(*TAXI_MISTAKES[number // 2 % len(TAXI_MISTAKES)])
    for cell in work.cells:
        if cell.metadata.get("nbgrader", {}).get("solution"):
            seeded = re.sub(r"(seed=|random_state=|default_rng\()0", rf"\g<1>{number}", cell.source)
            cell.source = re.sub(
                r"\b(distances|members|parts|km_per_ride)\b", rf"\1_{number}", seeded
            )
    return work


def build_optional_submission(name, course, number):
    """Each function is drawn from the model-written answers."""
    work = SubmissionBuilder(course, name)
    rng = np.random.default_rng(number)
    for path in sorted((OPTIONAL_CORPUS / name).glob("*.toml")):
        is_correct = rng.random() > INCORRECT_FRACTION
        answers = tomllib.loads(path.read_text(encoding="utf-8"))["answer"]
        codes = [answer["code"] for answer in answers if answer["right"] == is_correct]
        work.set_source(path.stem, codes[rng.integers(len(codes))])
    if name == "wine":
        work.replace_text("elbow_chart", *_get_resize_edit(number))
    return work


def _get_resize_edit(number):
    return ".encode(", f".properties(width={300 + number}).encode("


SUBMISSION_BUILDERS = {
    "blobs": build_blobs_submission,
    "taxi": build_taxi_submission,
    "palette": partial(build_optional_submission, "palette"),
    "wine": partial(build_optional_submission, "wine"),
}


def generate_submissions(course, name, count):
    for number in range(count):
        yield f"student{number}/{name}/{name}.ipynb", SUBMISSION_BUILDERS[name](course, number)


def read_scores(course, name):
    with course.open_gradebook() as gradebook:
        return {work.student_id: work.score for work in gradebook.assignment_submissions(name)}


def main():
    print_heading(
        "Assignment",
        "Notebooks",
        "`grade`, s",
        "nbgrader, s",
        "Ratio",
        "Same score",
        "Higher",
        "Lower",
    )
    with TemporaryDirectory() as temporary:
        directory = Path(temporary)
        create_course(directory / "course", RIDES_FILE or "simulated", list(SUBMISSION_BUILDERS))
        shutil.copytree(directory / "course", directory / "default")
        (directory / "default/nbgrader_config.py").write_text(
            "c.CourseDirectory.course_id = 'course'"
        )
        course, default = open_course(directory / "course"), open_course(directory / "default")
        for name, count in CLASS_SIZES.items():
            files = dict(generate_submissions(course, name, count))
            grade_seconds = time_command(
                CLI_PATH, "grade", course.root, name, write_files(directory / name, files)
            )
            write_files(default.get_directory("submitted"), files)
            nbgrader_seconds = time_command(
                sys.executable, "-m", "nbgrader", "autograde", name, cwd=default.root
            )
            nbgrader_scores = read_scores(default, name)
            gains = np.sign(
                [
                    score - nbgrader_scores[student]
                    for student, score in read_scores(course, name).items()
                ]
            )
            counts = [int(np.sum(gains == sign)) for sign in (0, 1, -1)]
            print_row(
                name,
                count,
                grade_seconds,
                nbgrader_seconds,
                nbgrader_seconds / grade_seconds,
                *counts,
            )
