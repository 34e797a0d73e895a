import subprocess
import sys

import pytest

from kmeans_lab.instructor.course import open_course
from kmeans_lab.instructor.course.config import update_settings
from kmeans_lab.instructor.release.create import create_course
from tests.instructor.helpers import SubmissionBuilder, read_grades, run_cli, write_files

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("rides", ["real", "simulated"])
def test_nbgrader_autograde_scores_solution_full_and_blank_zero(rides, course, request, tmp_path):
    if not course.sandbox:
        pytest.skip("There is no sandbox here.")
    create_course(
        tmp_path / rides,
        str(request.getfixturevalue("real_rides_file")) if rides == "real" else rides,
    )
    course = open_course(tmp_path / rides)
    for student, step in (("solution", "source"), ("untouched", "release")):
        notebook = (course.get_directory(step, "taxi") / "taxi.ipynb").read_bytes()
        write_files(course.get_directory("submitted", "taxi", student), {"taxi.ipynb": notebook})
    subprocess.run(
        [sys.executable, "-m", "nbgrader", "autograde", "taxi"], cwd=course.root, check=True
    )
    with course.open_gradebook() as gradebook:
        solution, untouched = (
            gradebook.find_submission("taxi", name) for name in ("solution", "untouched")
        )
        assert (solution.score, solution.max_code_score, untouched.score) == (41, 41, 0)


def test_unattempted_tasks_do_not_fail_subsequent_tests(course, tmp_path):
    update_settings(course.root, cell_seconds=60)
    work = (
        SubmissionBuilder(course, "taxi")
        .set_source("run_kmeans", "")
        .set_source("two_way_split", "")
    )
    work.set_source("three_way_split", "")
    run_cli("grade", course.root, "taxi", write_files(tmp_path / "in", {"ann.ipynb": work}))
    lost = {key for key, score in read_grades(course, "taxi")["ann"].items() if score == "0"}
    own = ("run_kmeans", "run_kmeans_edges", "two_way_split", "three_way_split")
    assert lost == {f"test_{key}" for key in own}
