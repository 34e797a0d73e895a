import os
import signal
import subprocess
import sys

import nbformat
import psutil
import pytest

from kmeans_lab.instructor.course import open_course, storage
from kmeans_lab.instructor.course.config import update_settings
from kmeans_lab.instructor.kernel import sandbox
from tests.instructor.helpers import (
    SubmissionBuilder,
    read_all_files,
    read_grades,
    run_cli,
    set_manual_grade,
    write_files,
)
from tests.jupyterlab_driver import wait_until

pytestmark = pytest.mark.slow


def read_statuses_and_scores(course):
    return {student: (row["status"], row["score"]) for student, row in read_grades(course).items()}


def is_process_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_grade_reruns_changed_submissions_and_preserves_manual_scores(course, tmp_path):
    names = ["same", "code", "prose", "corrupt"]
    directory = write_files(
        tmp_path / "in", {f"{name}.ipynb": SubmissionBuilder(course) for name in names}
    )
    grade = ("grade", course.root, "blobs", directory)
    assert "Graded 4 of 4" in run_cli(*grade)
    for name in names:
        set_manual_grade(course, name, 1.5)
    assert "Graded 0 of 4" in run_cli(*grade)
    changed = {
        "code.ipynb": SubmissionBuilder(course).set_source("run_kmeans", ""),
        "prose.ipynb": SubmissionBuilder(course).set_source("three_for_four", "No idea."),
        "corrupt.ipynb": b"",
    }
    write_files(directory, changed)
    assert "Graded 2 of 4" in run_cli(*grade)
    assert read_statuses_and_scores(course) == {
        "same": ("graded", "19.5"),
        "code": ("graded", "14.5"),
        "prose": ("review", "19.5"),
        "corrupt": ("review", "19.5"),
    }
    assert "Well put." in (
        course.get_directory("feedback", "blobs", "code") / "blobs.html"
    ).read_text(encoding="utf-8")
    set_manual_grade(course, "prose", 0)

    notebook = nbformat.read(path := course.get_directory("source", "blobs") / "blobs.ipynb", 4)
    test = next(cell for cell in notebook.cells if cell.id == "blobs-test_run_kmeans")
    test.source += "\n### BEGIN HIDDEN TESTS\nassert run_kmeans.__doc__\n### END HIDDEN TESTS"
    nbformat.write(notebook, path)
    assert "Run kmeans-lab release" in run_cli(*grade, fails=True)
    run_cli("release", course.root)
    run_cli("report", course.root, "blobs")
    assert read_statuses_and_scores(course)["same"] == ("review", "")
    assert "Graded 4 of 4" in run_cli(*grade)
    assert read_statuses_and_scores(course)["same"] == ("graded", "19.5")
    assert read_statuses_and_scores(course)["prose"] == ("graded", "18")


@pytest.mark.skipif(os.name != "posix", reason="Needs signals.")
@pytest.mark.parametrize("signal_name", ["SIGINT", "SIGKILL"])
def test_interrupted_grade_leaves_no_process_and_resumes(course, tmp_path, signal_name):
    # Notebook b blocks while its working directory is under "stall", as in the first run.
    (stall := tmp_path / "stall").mkdir()
    update_settings(course.root, cell_seconds=900)
    wait = "import pathlib, time\nwhile pathlib.Path.cwd().parent.name == 'stall': time.sleep(1)"
    notebooks = {
        "a.ipynb": SubmissionBuilder(course),
        "b.ipynb": SubmissionBuilder(course).insert_cell_after("setup", wait),
    }
    directory = write_files(tmp_path / "in", notebooks)
    code = (
        "import signal; signal.signal(2, signal.default_int_handler);"
        "from kmeans_lab.instructor.cli import app; app()"
    )
    grader = psutil.Popen(
        [sys.executable, "-c", code, "grade", course.root, "blobs", directory],
        stderr=subprocess.DEVNULL,
        env={**os.environ, "TMPDIR": str(stall)},
    )
    wait_until(lambda: list(course.root.glob("autograded/a/blobs/*.ipynb")))
    children = grader.children(recursive=True)
    grader.send_signal(getattr(signal, signal_name))
    assert children
    wait_until(lambda: not any(map(is_process_running, [grader, *children])))
    assert "Graded 1 of 2" in run_cli("grade", course.root, "blobs", directory)
    assert set(read_statuses_and_scores(course).values()) == {("graded", "18")}


def test_grade_requires_no_sandbox_option_without_sandbox(course, tmp_path, monkeypatch):
    monkeypatch.setattr(sandbox, "_has_landlock", lambda: False)
    monkeypatch.delattr("socket.send_fds", raising=False)
    update_settings(course.root, sandbox=True)
    submitted = write_files(
        course.get_directory("submitted"),
        {
            "ann/blobs/mine.ipynb": SubmissionBuilder(course).insert_cell_after(
                "start", "import os; os._exit(1)"
            )
        },
    )
    before = read_all_files(submitted)
    assert "--no-sandbox" in run_cli("grade", course.root, "blobs", submitted, fails=True)
    run_cli("grade", course.root, "blobs", submitted, "--no-sandbox", "--remember")
    assert (
        read_statuses_and_scores(course) == {"ann": ("graded", "18")}
        and not open_course(course.root).sandbox
    )
    assert read_all_files(submitted) == before


def test_upgrade_preserves_scores_until_next_grade(course, tmp_path, monkeypatch):
    grade = (
        "grade",
        course.root,
        "blobs",
        write_files(tmp_path / "in", {"ann.ipynb": SubmissionBuilder(course)}),
    )
    run_cli(*grade)
    monkeypatch.setattr(storage, "compute_package_checksum", lambda: "newer")
    run_cli("report", course.root, "blobs")
    assert read_statuses_and_scores(course) == {"ann": ("graded", "18")}
    assert "Graded 1 of 1" in run_cli(*grade)


def test_late_penalty_is_recomputed_when_manual_scores_or_due_date_change(course, tmp_path):
    with (course.root / "nbgrader_config.py").open("a") as config:
        config.write("c.LateSubmissionPlugin.penalty_method = 'zero'")
    files = {
        "ann/a.ipynb": SubmissionBuilder(course),
        "ann/timestamp.txt": b"2026-03-02 10:00:00 UTC",
    }
    run_cli("grade", course.root, "blobs", write_files(tmp_path / "in", files))
    set_manual_grade(course, "ann", 2)
    for due, score in (("2026-03-01", "0"), ("2026-03-03", "20")):
        with course.open_gradebook() as gradebook:
            gradebook.update_or_create_assignment("blobs", duedate=due)
        run_cli("report", course.root, "blobs")
        assert read_statuses_and_scores(course) == {"ann": ("graded", score)}
